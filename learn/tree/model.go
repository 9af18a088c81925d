package tree

import (
	"maps"
	"slices"
	"unsafe"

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
	depth  int
}

// leaves finds the leaf of every row in a tile. Eight rows go down together, so
// that their loads overlap. Nothing is bounds-checked: a tree is either grown
// here or checked as it is loaded.
func (t *tree) leaves(tile []uint8, rows int, out *[tileRows]uint32) {
	nodes := unsafe.Pointer(unsafe.SliceData(t.nodes))
	for row := 0; row < rows; row += 8 {
		var a, b, c, d, e, f, g, h uint32
		if t.depth > 0 {
			at, last := unsafe.Pointer(&tile[row]), uint32(0)
			for depth := range t.depth {
				a, b, c, d = step(nodes, a, at, 0), step(nodes, b, at, 1), step(nodes, c, at, 2), step(nodes, d, at, 3)
				e, f, g, h = step(nodes, e, at, 4), step(nodes, f, at, 5), step(nodes, g, at, 6), step(nodes, h, at, 7)
				if depth > 6 { // shallow trees are spared a branch that is hard to predict
					sum := a + b + c + d + e + f + g + h
					if sum == last {
						break
					}
					last = sum
				}
			}
		}
		to := (*[8]uint32)(out[row:])
		to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = a, b, c, d, e, f, g, h
	}
}

func step(nodes unsafe.Pointer, i uint32, rows unsafe.Pointer, row uintptr) uint32 {
	n := (*node)(unsafe.Add(nodes, uintptr(i)*unsafe.Sizeof(node{})))
	bin := *(*uint8)(unsafe.Add(rows, uintptr(n.offset)+row))
	return n.left + count(n.right&(1<<(bin%bins)) != 0)
}

// addTo adds the tree's outputs for the rows of a tile to their sums.
func (t *tree) addTo(sums []float64, tile []uint8, outputs int) {
	var leaves [tileRows]uint32
	t.leaves(tile, len(sums)/outputs, &leaves)
	if outputs == 1 {
		for row, leaf := range leaves[:len(sums)] {
			sums[row] += float64(t.values[leaf])
		}
		return
	}
	for row, leaf := range leaves[:len(sums)/outputs] {
		sum := sums[row*outputs:][:outputs]
		for output, value := range t.values[int(leaf)*outputs:][:outputs] {
			sum[output] += float64(value)
		}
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
	used    []int     // the columns that some node reads
}

// add appends a tree and the gains of its splits.
func (m *Model) add(t tree, gains []float64) {
	m.trees = append(m.trees, t)
	for column, gain := range gains {
		m.gains[column] += gain
	}
}

func newModel(data *binned, base []float64) *Model {
	return &Model{classes: data.Classes, columns: data.columns, base: base, gains: make([]float64, data.Width)}
}

// finish lists the columns in use, which alone are binned for a prediction.
func (m *Model) finish() *Model {
	used := make([]bool, len(m.columns))
	for _, t := range m.trees {
		for _, n := range t.nodes {
			if n.right != 0 {
				used[n.offset/tileRows] = true
			}
		}
	}
	for column := range used {
		if used[column] {
			m.used = append(m.used, column)
		}
	}
	return m
}

// Shape returns the dense columns that the model reads, and its classes.
func (m *Model) Shape() (width, classes int) { return len(m.columns), m.classes }

// Trees returns the size of the ensemble.
func (m *Model) Trees() int { return len(m.trees) }

// Predict writes one probability for each class and row. It is fastest on a
// thousand rows or more at a time.
func (m *Model) Predict(rows sample.Matrix, p []float32) {
	// A tree stays in the cache while it serves all tiles of a block.
	const blockRows = 16 * tileRows
	outputs, size := sample.Outputs(m.classes), len(m.columns)*tileRows
	tiles := make([]uint8, (min(rows.Rows, blockRows)+tileRows-1)/tileRows*size)
	sums := make([]float64, min(rows.Rows, blockRows)*outputs)
	for first := 0; first < rows.Rows; first += blockRows {
		n := min(blockRows, rows.Rows-first)
		for lo := 0; lo < n; lo += tileRows {
			fillTile(tiles[lo/tileRows*size:], rows.Slice(first+lo, first+min(lo+tileRows, n)), m.columns, m.used)
		}
		clear(sums)
		for i := range m.trees {
			for lo := 0; lo < n; lo += tileRows {
				m.trees[i].addTo(sums[lo*outputs:min(lo+tileRows, n)*outputs], tiles[lo/tileRows*size:], outputs)
			}
		}
		for row := range n {
			sum, out := sums[row*outputs:][:outputs], p[(first+row)*m.classes:][:m.classes]
			if m.base == nil {
				average(sum, len(m.trees), out)
				continue
			}
			for output, base := range m.base {
				sum[output] += base
			}
			sample.Softmax(sum, out)
		}
	}
}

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
	tile, shares := make([]uint8, len(m.columns)*tileRows), map[int]float64{}
	fillTile(tile, rows.Slice(row, row+1), m.columns, m.used)
	for _, t := range m.trees {
		before := score(t.values[:outputs])
		e.Base += before
		for n := t.nodes[0]; n.right != 0; {
			next := int(n.left) + int(n.right>>tile[n.offset]&1)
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
