package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func prefetch() {
	function("prefetch", "first *byte, n int")
	first, n, i := pointer("first"), argument("n"), zero()
	loop(i, n, 64, func() { PREFETCHT0(first.Idx(i, 1)) })
	PREFETCHT0(first.Idx(i, 1))
	RET()
}

func sum() {
	function("sum", "dst, a, b *float32, n int")
	dst, a, b, n, i := pointer("dst"), pointer("a"), pointer("b"), argument("n"), zero()
	loop(i, n, 8, func() {
		registers(1).load(VMOVUPS, streams(1, a.Idx(i, 4))).by(VADDPS, b.Idx(i, 4)).store(dst.Idx(i, 4))
	})
	finish()
}

// folding emits a function that folds two streams into one vector, which starts at zero.
func folding(name, signature string, fold func(total VecVirtual, a, b Mem)) {
	function(name, signature)
	lanes, a, b, n, i, total := pointer("lanes"), pointer("a"), pointer("b"), argument("n"), zero(), YMM()
	VPXOR(total, total, total)
	loop(i, n, 8, func() { fold(total, a.Idx(i, 4), b.Idx(i, 4)) })
	VMOVUPS(total, lanes)
	finish()
}

func distance() {
	folding("distance", "lanes, a, b *float32, n int", func(most VecVirtual, a, b Mem) {
		x := registers(1).load(VMOVUPS, vectors{a}).by(VSUBPS, b).by(and, pattern(math.MaxInt32))
		VPMAXUD(x[0], most, most)
	})
}

func dot() {
	folding("dot", "lanes *uint64, a, b *uint32, n int", func(sum VecVirtual, a, b Mem) {
		x := registers(2).load(VMOVUPS, vectors{a, b})
		odd := registers(2).from(x, VPSRLQ, U8(32))
		for _, pair := range []vectors{x, odd} {
			VPMULUDQ(pair[0], pair[1], pair[0])
			VPADDQ(pair[0], sum, sum)
		}
	})
}

func subtract() {
	function("subtract", "x *float32, counts *uint32, n int, row *float32")
	x, counts, n, i, factor := pointer("x"), pointer("counts"), argument("n"), zero(), YMM()
	VBROADCASTSS(pointer("row"), factor)
	loop(i, n, 8, func() {
		multiples := registers(1).load(VCVTDQ2PS, vectors{counts.Idx(i, 4)}).by(VMULPS, factor)
		registers(1).load(VMOVUPS, vectors{x.Idx(i, 4)}).with(VSUBPS, multiples).store(x.Idx(i, 4))
	})
	finish()
}

func subtractRows() {
	function("subtractRows", "x *float32, counts *uint32, n, width int, row *float32")
	x, counts, row := pointer("x"), pointer("counts"), pointer("row")
	eachRow([]Mem{x}, nil, func(s shape) {
		count := YMM()
		VBROADCASTSS(counts, count)
		VCVTDQ2PS(count, count)
		s.across([]int{8, 4}, func(c column, lanes int) {
			multiple, y := part(YMM(), lanes), part(YMM(), lanes)
			VMULPS(c(row, 4), part(count, lanes), multiple)
			VMOVUPS(c(x, 4), y)
			VSUBPS(multiple, y, y)
			VMOVUPS(y, c(x, 4))
		})
		ADDQ(U8(4), counts.Base)
	})
}
