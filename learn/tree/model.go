package tree

import (
	"maps"
	"slices"

	"kith.example/kith.git/learn/sample"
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

// Explain follows each row down every tree, and credits each change of value to
// the column that was split.
func (m *Model) Explain(rows sample.Matrix, classes []int32) sample.Explanation {
	e := sample.NewExplanation(rows, m.base != nil)
	// Each tree takes all rows in turn, so that its nodes stay in the cache.
	tiles := make([]uint8, (rows.Rows+tileRows-1)/tileRows*tileRows*rows.Width)
	for first := 0; first < rows.Rows; first += tileRows {
		for i := range m.columns {
			m.columns[i].fill(tiles[first*rows.Width+i*tileRows:][:min(tileRows, rows.Rows-first)], rows.Values[first*rows.Width+i:], rows.Width)
		}
	}
	var scores []float32
	for i := range m.trees {
		t := &m.trees[i]
		scores = m.scores(scores[:0], t)
		for first := 0; first < rows.Rows; first += tileRows {
			last := min(first+tileRows, rows.Rows)
			t.credit(e.Slice(first, last), tiles[first*rows.Width:], scores, classes[first:last])
		}
	}
	return e
}

// scores appends, class after class, what each node of a tree adds to its score.
func (m *Model) scores(to []float32, t *tree) []float32 {
	outputs := sample.Outputs(m.classes)
	for class := range m.classes {
		for values := range slices.Chunk(t.values, outputs) {
			switch {
			case m.base != nil:
				to = append(to, float32(sample.LogOdds(values, class)))
			case outputs == 1:
				to = append(to, values[0]*float32(2*class-1)/float32(len(m.trees)))
			default:
				to = append(to, values[class]/float32(len(m.trees)))
			}
		}
	}
	return to
}

// credit sends the rows of a tile down together, dropping those that reach a leaf.
func (t *tree) credit(shares sample.Matrix, tile []uint8, scores []float32, classes []int32) {
	type place struct{ row, node uint32 }
	var places [tileRows]place
	for row := range classes {
		places[row].row = uint32(row)
	}
	for moving := uint32(len(classes)) * count(t.depth > 0); moving > 0; {
		still := uint32(0)
		for _, at := range places[:moving] {
			n, own := &t.nodes[at.node], scores[int(classes[at.row])*len(t.nodes):]
			next := n.left + uint32(n.right>>(tile[n.offset+at.row]%bins)&1)
			shares.Values[int(at.row)*shares.Width+int(n.offset/tileRows)] += own[next] - own[at.node]
			places[still%tileRows] = place{at.row, next}
			still += count(t.nodes[next].right != 0)
		}
		moving = still
	}
}

// Importance returns each column's share in the gain of all splits.
func (m *Model) Importance() []sample.Share {
	return sample.Fractions(maps.Collect(slices.All(m.gains)))
}
