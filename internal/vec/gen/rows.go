package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// shape is the width of the rows: a constant where it is common, so that the
// loops over a row unroll, and otherwise a register.
type shape struct {
	fixed int
	width Register
}

// eachRow emits a loop over n rows for every shape. The pointers that are
// given advance by a row, and at, if any, by a position.
func eachRow(rows []Mem, at *Mem, body func(shape)) {
	n, width, done := argument("n"), argument("width"), newLabel()
	for _, fixed := range []int{4, 8, 0} {
		top, next := newLabel(), newLabel()
		if fixed != 0 {
			CMPQ(width, I32(fixed))
			JNE(LabelRef(next))
		}
		Label(top)
		body(shape{fixed, width})
		for _, row := range rows {
			LEAQ(row.Idx(width, 4), row.Base)
		}
		if at != nil {
			ADDQ(U8(2), at.Base)
		}
		DECQ(n)
		JNZ(LabelRef(top))
		if fixed != 0 {
			JMP(LabelRef(done))
			Label(next)
		}
	}
	Label(done)
	finish()
}

// column addresses an element of the given size in a row.
type column func(row Mem, size int) Mem

// across emits body for each group of lanes in a row, with the largest of the
// steps that still fits.
func (s shape) across(steps []int, body func(c column, lanes int)) {
	if s.fixed == 0 {
		i := zero()
		for _, step := range steps {
			loop(i, s.width, step, func() {
				body(func(row Mem, size int) Mem { return row.Idx(i, uint8(size)) }, step)
			})
		}
		return
	}
	i := 0
	for _, step := range steps {
		for ; i+step <= s.fixed; i += step {
			body(func(row Mem, size int) Mem { return row.Offset(i * size) }, step)
		}
	}
}

// part is as much of a register as the lanes need.
func part(y VecVirtual, lanes int) Register {
	if lanes == 4 {
		return y.AsX()
	}
	return y
}

// rowAt returns a node's row in a table of elements of the given size.
func (s shape) rowAt(table Mem, node Register, size uint8) Mem {
	row := GP64()
	MOVQ(node, row)
	IMULQ(s.width, row)
	LEAQ(table.Idx(row, size), row)
	return Mem{Base: row}
}

func addRows() {
	function("addRows", "sums *int64, at *uint16, in *float32, n, width int")
	sums, at, in := pointer("sums"), pointer("at"), pointer("in")
	eachRow([]Mem{in}, &at, func(s shape) {
		PREFETCHT0(in.Offset(ahead))
		sum := s.rowAt(sums, position(at), 8)
		s.across([]int{4}, func(c column, _ int) {
			y := YMM()
			VCVTTPS2DQ(c(in, 4), y.AsX())
			VPMOVSXDQ(y.AsX(), y)
			VPADDQ(c(sum, 8), y, y)
			VMOVDQU(y, c(sum, 8))
		})
	})
}

// doubles converts four int64. Each half of one is put under an exponent that
// gives its bits their true worth, and the exponents' own values are taken off.
func doubles(integers Mem) VecVirtual {
	high, low := YMM(), YMM()
	VMOVDQU(integers, low)
	VPSRLQ(U8(32), low, high)
	VPXOR(widePattern(math.Float64bits(0x1p84+0x1p63)), high, high)
	VSUBPD(widePattern(math.Float64bits(0x1p84+0x1p63+0x1p52)), high, high)
	VPBLENDD(U8(0xaa), widePattern(math.Float64bits(0x1p52)), low, low)
	VADDPD(high, low, low)
	return low
}

func takeRows() {
	function("takeRows", "dst *float32, sums *int64, n, width int")
	dst, sums, zeros := pointer("dst"), pointer("sums"), YMM()
	VPXOR(zeros, zeros, zeros)
	eachRow([]Mem{dst}, nil, func(s shape) {
		top, other := YMM(), YMM()
		VMOVUPD(widePattern(math.Float64bits(-math.MaxFloat64)), top)
		s.across([]int{4}, func(c column, _ int) {
			x := doubles(c(sums, 8))
			VMOVUPD(x, c(sums, 8))
			VMAXPD(x, top, top)
		})
		for _, order := range []U8{0x4e, 0xb1} {
			VPERMPD(order, top, other)
			VMAXPD(other, top, top)
		}
		s.across([]int{4}, func(c column, _ int) {
			x := YMM()
			VMOVUPD(c(sums, 8), x)
			VMOVUPD(zeros, c(sums, 8))
			VSUBPD(top, x, x)
			VCVTPD2PSY(x, x.AsX())
			VMULPS(number(1./unit), x.AsX(), x.AsX())
			VMOVUPS(x.AsX(), c(dst, 4))
		})
		LEAQ(sums.Idx(s.width, 8), sums.Base)
	})
}

func odds() {
	function("odds", "dst, in *float32, at *uint16, n, width int, fields, weights *float32")
	dst, in, at, fields, weights := pointer("dst"), pointer("in"), pointer("at"), pointer("fields"), pointer("weights")
	eachRow([]Mem{dst, in}, &at, func(s shape) {
		PREFETCHT0(in.Offset(ahead))
		node, weight := position(at), YMM()
		VBROADCASTSS(weights.Idx(node, 4), weight)
		field := s.rowAt(fields, node, 4)
		s.across([]int{8, 4}, func(c column, lanes int) {
			x, y, load := YMM(), YMM(), func(m Mem, y VecVirtual) { VMOVUPS(m, y) }
			if lanes == 4 {
				load = func(m Mem, y VecVirtual) { VBROADCASTF128(m, y) }
			}
			load(c(in, 4), x)
			load(c(field, 4), y)
			p, q := exp2Ratio(vectors{y}.with(VSUBPS, vectors{x}.by(VMULPS, weight)))
			p.with(VDIVPS, q)
			VMOVUPS(part(y, lanes), c(dst, 4))
		})
	})
}

// rescale emits a function that folds each row to one number, starting from a
// neutral one, and applies that number to the row.
func rescale(name string, neutral float32, fold, apply func(...Op)) {
	function(name, "x *float32, n, width int")
	x, start := pointer("x"), number(neutral)
	eachRow([]Mem{x}, nil, func(s shape) {
		total, swapped := YMM(), XMM()
		VMOVUPS(start, total)
		s.across([]int{4}, func(c column, _ int) { fold(c(x, 4), total.AsX(), total.AsX()) })
		for _, order := range []U8{0x4e, 0xb1} {
			VSHUFPS(order, total.AsX(), total.AsX(), swapped)
			fold(swapped, total.AsX(), total.AsX())
		}
		VINSERTF128(U8(1), total.AsX(), total, total)
		s.across([]int{8, 4}, func(c column, lanes int) {
			y := part(YMM(), lanes)
			VMOVUPS(c(x, 4), y)
			apply(part(total, lanes), y, y)
			VMOVUPS(y, c(x, 4))
		})
	})
}

func mix() {
	function("mix", "dst, x *float32, n, width int, matrix *float32")
	dst, x, matrix := pointer("dst"), pointer("x"), pointer("matrix")
	eachRow([]Mem{dst, x}, nil, func(s shape) {
		s.across([]int{32, 8, 4}, func(a column, lanes int) {
			totals, entries := make([]Register, (lanes+7)/8), Mem{Base: GP64()}
			for t := range totals {
				totals[t] = part(YMM(), lanes)
				VXORPS(totals[t], totals[t], totals[t])
			}
			LEAQ(a(matrix, 4), entries.Base)
			s.across([]int{1}, func(b column, _ int) {
				share := part(YMM(), lanes)
				VBROADCASTSS(b(x, 4), share)
				for t, total := range totals {
					product := part(YMM(), lanes)
					VMULPS(entries.Offset(32*t), share, product)
					VADDPS(product, total, total)
				}
				LEAQ(entries.Idx(s.width, 4), entries.Base)
			})
			for t, total := range totals {
				VMOVUPS(total, a(dst, 4).Offset(32*t))
			}
		})
	})
}
