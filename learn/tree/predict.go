package tree

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"

	"kith.example/kith.git/learn/sample"
)

// A prediction sends no row down a tree. It works on sets of rows, a bit for
// each, and so decides a node for 64 rows in a few instructions.
//
// Number a tree's leaves from left to right, and let S(j) be the rows that end
// in leaf j or beyond. A node that parts the leaves lo..j-1 from j..hi-1 has
//
//	S(j) = S(hi) ∪ (S(lo) ∩ the rows that its split sends right)
//
// where S(lo) and S(hi) are known from its ancestors. The Gray codes of j-1 and
// j differ in one bit, so flipping that bit for the rows of S(j), at every node,
// leaves each row with the Gray code of its leaf.
const (
	blockRows = 512
	planes    = 16 // bits in the code of a leaf
	slots     = 32 // sets held at once: all rows, none, and one for each level
)

// rowSet has a bit for each row of a block, in the order that transpose undoes.
type rowSet [blockRows / 64]uint64

// compiled is a model in the form that predicts.
type compiled struct {
	tests    []test // the distinct splits, sorted
	programs []program
}

type test struct {
	column int
	right  uint64
}

// program is a tree: a step for each inner node, and the leaves' outputs by code.
type program struct {
	steps  []step
	values []float32
}

type step struct {
	test               uint32
	lo, hi, out, plane uint8
}

// compile prepares the model to predict.
func (m *Model) compile() *Model {
	index := map[test]uint32{}
	for _, t := range m.trees {
		for _, n := range t.nodes {
			if n.right != 0 {
				index[n.test()] = 0
			}
		}
	}
	m.tests = slices.SortedFunc(maps.Keys(index), func(a, b test) int {
		return cmp.Or(cmp.Compare(a.column, b.column), cmp.Compare(a.right, b.right))
	})
	for i, t := range m.tests {
		index[t] = uint32(i)
	}
	for _, t := range m.trees {
		m.programs = append(m.programs, t.compile(index, sample.Outputs(m.classes)))
	}
	return m
}

func (n node) test() test { return test{int(n.offset / tileRows), n.right} }

func (t *tree) compile(index map[test]uint32, outputs int) program {
	p := program{values: make([]float32, outputs<<bits.Len(uint(len(t.nodes)/2)))}
	var leaves uint
	var visit func(at uint32, lo, hi, out uint8)
	visit = func(at uint32, lo, hi, out uint8) {
		n := t.nodes[at]
		if n.right == 0 {
			copy(p.values[int(leaves^leaves>>1)*outputs:], t.values[int(at)*outputs:][:outputs])
			leaves++
			return
		}
		i := len(p.steps)
		p.steps = append(p.steps, step{test: index[n.test()], lo: lo, hi: hi, out: out})
		visit(n.left, lo, out, out+1)
		p.steps[i].plane = uint8(bits.TrailingZeros(leaves))
		visit(n.left+1, out, hi, out+1)
	}
	visit(0, 0, 1, 2)
	return p
}

// block is the memory in which up to blockRows rows are predicted.
type block struct {
	passed    []rowSet // the rows that each test sends right
	beyond    [slots]rowSet
	planes    [planes]rowSet
	low, high [blockRows]uint8 // the code of each row's leaf
	sums      []float32
}

// Predict writes one probability for each class and row. It is fastest on some
// thousands of rows at a time.
func (m *Model) Predict(rows sample.Matrix, p []float32) {
	outputs := sample.Outputs(m.classes)
	b := &block{passed: make([]rowSet, len(m.tests)), sums: make([]float32, blockRows*outputs)}
	for word := range b.beyond[0] {
		b.beyond[0][word] = ^uint64(0)
	}
	sum := make([]float64, outputs)
	for first := 0; first < rows.Rows; first += blockRows {
		part := rows.Slice(first, min(first+blockRows, rows.Rows))
		b.test(m, part)
		clear(b.sums)
		for i := range m.programs {
			b.run(&m.programs[i], outputs)
		}
		for row := range part.Rows {
			for output := range sum {
				sum[output] = float64(b.sums[row*outputs+output])
			}
			out := p[(first+row)*m.classes:][:m.classes]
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

// test fills b.passed. Each test starts from the one before, from which it
// mostly differs in a bin or two.
func (b *block) test(m *Model, rows sample.Matrix) {
	var (
		binned [blockRows]uint8
		inBin  [bins]rowSet
		passed rowSet
		last   = test{column: -1}
	)
	for i, t := range m.tests {
		if t.column != last.column {
			m.columns[t.column].fill(binned[:rows.Rows], rows.Values[t.column:], rows.Width)
			inBin, passed, last.right = [bins]rowSet{}, rowSet{}, 0
			for place := range uint(64) {
				bit := uint64(1) << (place%8*8 + place/8)
				for word := range uint(len(passed)) {
					inBin[binned[word*64+place]%bins][word] |= bit
				}
			}
		}
		for changed := t.right ^ last.right; changed != 0; changed &= changed - 1 {
			for word, rows := range &inBin[bits.TrailingZeros64(changed)] {
				passed[word] ^= rows
			}
		}
		b.passed[i], last = passed, t
	}
}

// run adds a tree's outputs to b.sums.
func (b *block) run(p *program, outputs int) {
	wide := len(p.steps) > 255
	clear(b.planes[:8<<count(wide)])
	for _, s := range p.steps {
		lo, hi, passed := &b.beyond[s.lo%slots], &b.beyond[s.hi%slots], &b.passed[s.test]
		out, plane := &b.beyond[s.out%slots], &b.planes[s.plane%planes]
		decide := func(word int) { // unrolled by hand, which the compiler does not do
			rows := hi[word] | lo[word]&passed[word]
			out[word] = rows
			plane[word] ^= rows
		}
		decide(0)
		decide(1)
		decide(2)
		decide(3)
		decide(4)
		decide(5)
		decide(6)
		decide(7)
	}
	transpose(&b.low, (*[8]rowSet)(b.planes[:8]))
	if wide {
		transpose(&b.high, (*[8]rowSet)(b.planes[8:]))
	} else {
		clear(b.high[:])
	}
	values := p.values
	if outputs == 1 {
		sums := (*[blockRows]float32)(b.sums)
		for row := range sums {
			sums[row] += values[int(b.high[row])<<8|int(b.low[row])]
		}
		return
	}
	for row := range blockRows {
		sums := b.sums[row*outputs:][:outputs]
		for output, value := range values[(int(b.high[row])<<8|int(b.low[row]))*outputs:][:outputs] {
			sums[output] += value
		}
	}
}

// transpose gathers each row's bits from eight sets into a byte.
func transpose(codes *[blockRows]uint8, sets *[8]rowSet) {
	swap := func(a, b uint64, shift uint, mask uint64) (uint64, uint64) {
		moved := (a>>shift ^ b) & mask
		return a ^ moved<<shift, b ^ moved
	}
	const ones, twos, fours = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
	for word := range len(rowSet{}) {
		a, b := swap(sets[0][word], sets[1][word], 1, ones)
		c, d := swap(sets[2][word], sets[3][word], 1, ones)
		e, f := swap(sets[4][word], sets[5][word], 1, ones)
		g, h := swap(sets[6][word], sets[7][word], 1, ones)
		a, c = swap(a, c, 2, twos)
		b, d = swap(b, d, 2, twos)
		e, g = swap(e, g, 2, twos)
		f, h = swap(f, h, 2, twos)
		out := (*[64]uint8)(codes[word*64:])
		put := func(i int, low, high uint64) {
			low, high = swap(low, high, 4, fours)
			binary.LittleEndian.PutUint64(out[8*i:], low)
			binary.LittleEndian.PutUint64(out[8*i+32:], high)
		}
		put(0, a, e)
		put(1, b, f)
		put(2, c, g)
		put(3, d, h)
	}
}
