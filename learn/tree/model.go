package tree

import (
	"maps"
	"slices"

	"kith/learn/sample"
)

// node sends a row to node left+1 if its bin is in the set right, and else to
// node left. A leaf has an empty set and is its own left, so a row rests there.
type node struct {
	right  uint64
	offset uint32 // of the column in a tile
	left   uint32
}

type tree struct {
	nodes  []node
	values []float32 // the outputs of every node; inner nodes' serve Explain
	gains  []float32 // of every node's split; only in a tree just grown
	depth  int
}

// leaves finds the leaf of every row in a tile of the training set. The rows go
// down together, a level at a time, so that their loads overlap.
func (t *tree) leaves(tile []uint8) (at [tileRows]uint32) {
	for range t.depth {
		for row, i := range &at {
			n := &t.nodes[i]
			at[row] = n.left + count(n.right&(1<<(tile[int(n.offset)+row]%bins)) != 0)
		}
	}
	return at
}

// addLeaf adds the outputs of a node to sums.
func (t *tree) addLeaf(sums []float64, leaf uint32) {
	for output, value := range t.values[int(leaf)*len(sums):][:len(sums)] {
		sums[output] += float64(value)
	}
}

// Model is a trained ensemble. A forest averages its trees' probabilities, and
// a boosted model adds their logits to a base.
type Model struct {
	classes int
	columns []column
	base    []float64 // nil in a forest
	trees   []tree
	gains   []float64 // by column
	compiled
}

func newModel(data *binned, base []float64, trees []tree) *Model {
	m := &Model{classes: data.Classes, columns: data.columns, base: base, trees: trees, gains: make([]float64, data.Width)}
	for _, t := range trees {
		for i, n := range t.nodes {
			if n.right != 0 {
				m.gains[n.offset/tileRows] += float64(t.gains[i])
			}
		}
	}
	return m.compile()
}

// Shape returns the dense columns that the model reads, and its classes.
func (m *Model) Shape() (width, classes int) { return len(m.columns), m.classes }

// Trees returns the size of the ensemble.
func (m *Model) Trees() int { return len(m.trees) }

// average turns the summed outputs of a forest's trees into probabilities.
func average(sums []float64, trees int, p []float32) {
	if len(p) == 2 {
		mean := sums[0] / float64(trees)
		p[0], p[1] = float32(1-mean), float32(mean)
		return
	}
	for class, sum := range sums {
		p[class] = float32(sum / float64(trees))
	}
}

// Explain follows the row down every tree, and credits each change of value to
// the column that was split.
func (m *Model) Explain(rows sample.Matrix, row, class int) sample.Explanation {
	outputs := sample.Outputs(m.classes)
	score := func(values []float32) float64 { return sample.LogOdds(values, class) }
	e := sample.Explanation{LogOdds: m.base != nil}
	if e.LogOdds {
		e.Base = sample.LogOdds(m.base, class)
	} else {
		score = func(values []float32) float64 {
			if outputs == 1 {
				values = []float32{1 - values[0], values[0]}
			}
			return float64(values[class]) / float64(len(m.trees))
		}
	}
	binned, shares := make([]uint8, len(m.columns)), map[int]float64{}
	for column := range binned {
		m.columns[column].fill(binned[column:][:1], rows.Row(row)[column:], 0)
	}
	for _, t := range m.trees {
		before := score(t.values[:outputs])
		e.Base += before
		for n := t.nodes[0]; n.right != 0; {
			next := int(n.left) + int(n.right>>binned[n.offset/tileRows]&1)
			after := score(t.values[next*outputs:][:outputs])
			shares[int(n.offset/tileRows)] += after - before
			n, before = t.nodes[next], after
		}
	}
	e.Shares = sample.Shares(shares)
	return e
}

// Importance returns each column's share in the gain of all splits.
func (m *Model) Importance() []sample.Share {
	return sample.Fractions(maps.Collect(slices.All(m.gains)))
}
