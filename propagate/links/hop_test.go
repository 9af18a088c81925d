package links

import (
	"math"
	"math/rand/v2"
	"testing"

	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// naiveHop returns the sum of the values on a side of each node, and of their weights.
func naiveHop(p plain, side Side, weighted bool, least float64, value func(node int) float32) (sums, weights []float64) {
	sums, weights = make([]float64, p.nodes), make([]float64, p.nodes)
	add := func(node, neighbour int, weight float64) {
		if !weighted {
			weight = 1
		}
		if x := float64(value(neighbour)); !math.IsNaN(x) {
			sums[node], weights[node] = sums[node]+weight*x, weights[node]+weight
		}
	}
	for arc, weight := range p.arcs {
		back, mutual := p.arcs[[2]int{arc[1], arc[0]}]
		if arc[0] == arc[1] || max(weight, back) < least {
			continue
		}
		if mutual && side&Mutual != 0 || !mutual && side&In != 0 {
			add(arc[1], arc[0], weight)
		}
		if !mutual && side&Out != 0 {
			add(arc[0], arc[1], weight)
		}
	}
	return sums, weights
}

func TestHopAgreesWithALoopOverArcs(t *testing.T) {
	p, rng := randomGraph(2500, 9000), rand.New(rand.NewPCG(3, 4))
	sizes := []float64{1, 1e30, 1e-30, 1e-3, 0, 7, 1}
	values := make([]float32, p.nodes*len(sizes))
	for i := range values {
		if values[i] = float32(sizes[i%len(sizes)] * (rng.Float64() - 0.3)); i%len(sizes) == 5 && rng.IntN(3) == 0 {
			values[i] = float32(math.NaN())
		}
	}
	graphs := p.openBoth(t)
	heavy := func(kind shard.Type) bool { return kind.Band() == shard.Heavy }
	for _, h := range []Hop{
		{Sides: []Side{Out, In, Mutual}},
		{Arcs{Weighted: true}, []Side{Backwards, BothWays, Out}},
		{Arcs{Weighted: true}, []Side{Forwards}},
		{Arcs{Only: heavy}, []Side{In}},
	} {
		for _, means := range []bool{false, true} {
			got := sameEverywhere(t, graphs, func(g *propagate.Graph) []float32 {
				result, err := h.run(t.Context(), g, columnOf(t, g, values), means)
				check(t, err)
				return valuesOf(t, g, result)
			})
			for i, side := range h.Sides {
				for lane, size := range sizes {
					least := 0.0
					if h.Only != nil {
						least = 32
					}
					sums, weights := naiveHop(p, side, h.Weighted, least, func(node int) float32 { return values[node*len(sizes)+lane] })
					for v, want := range sums {
						slack := 1e-6 * size * weights[v]
						if means {
							want, slack = want/weights[v], 1e-6*size
						}
						if x := got[(v*len(h.Sides)+i)*len(sizes)+lane]; !near(x, want, slack) {
							t.Fatalf("%+v, means %t: lane %d of node %d is %g on side %d, want %g", h, means, lane, v, x, side, want)
						}
					}
				}
			}
		}
	}
}
