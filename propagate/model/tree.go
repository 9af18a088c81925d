package model

import (
	"fmt"
	"math/bits"
)

// Tree returns the model of section 4.1, whose classes are the leaves of a
// binary tree of the given depth and are named by their paths, as in "c011".
// The chances that two classes are linked, and that they are confused, fall
// geometrically with their distance in the tree, at the rates (the paper's delta
// and gamma) that give the stated homophily and prior error.
func Tree(depth int, homophily, priorError float64) *Model {
	classes := make([]string, 1<<depth)
	for class := range classes {
		classes[class] = fmt.Sprintf("c%0*b", depth, class)
	}
	m := Symmetric(classes, homophily, priorError)
	m.Confusion, m.Links[0].Matrix = geometric(depth, 1-priorError), geometric(depth, homophily)
	return m
}

// geometric returns the matrix that has same on its diagonal and whose entries
// are in proportion to rate^distance.
func geometric(depth int, same float64) Matrix {
	// The rate is x/(1-x), so that bisecting x over (0,1) reaches every rate.
	// Since 2^(h-1) classes lie at distance h, the diagonal falls as x rises.
	chance := make([]float64, depth+1)
	for low, high := 0.0, 1.0; high-low > 1e-15; {
		x := float64((low + high) / 2)
		chance[0] = 1
		total := 1.0
		for h := 1; h <= depth; h++ {
			chance[h] = float64(chance[h-1] * (x / (1 - x)))
			total += float64(chance[h] * float64(int(1)<<(h-1)))
		}
		for h := range chance {
			chance[h] /= total
		}
		if chance[0] > same {
			low = x
		} else {
			high = x
		}
	}
	m := Diagonal(1<<depth, same)
	for a, row := range m {
		for b := range row {
			if a != b && same < 1 {
				row[b] = chance[bits.Len(uint(a^b))]
			}
		}
	}
	return m
}
