package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// interleave is the number of streams that sixteen registers have room for.
const interleave = 4

// exp2Ratio uses up x.
func exp2Ratio(x vectors) (p, q vectors) {
	whole, even, odd := registers(len(x)), registers(len(x)), registers(len(x))
	x.by(VMAXPS, number(-60)).by(VMINPS, number(100))
	whole.from(x, VADDPS, number(3<<22))
	r := x.with(VSUBPS, even.from(whole, VSUBPS, number(3<<22)))
	square := even.set(r, VMULPS, r)
	odd.from(square, VMULPS, number(math.Ln2/12)).by(VADDPS, number(5/math.Ln2)).with(VMULPS, r)
	even.by(VADDPS, number(10/(math.Ln2*math.Ln2)))
	p = x.set(even, VADDPS, odd).with(VPADDD, whole.by(VPSLLD, U8(23)))
	return p, even.with(VSUBPS, odd)
}

// logRatio uses up p and q.
func logRatio(p, q vectors) vectors {
	const c = 2 * unit / math.Ln2
	shift, s := registers(len(p)), registers(len(p))
	shift.set(p, VPSUBD, q).by(VPADDD, pattern(1<<22)).by(and, pattern(0xff800000))
	q.with(VPADDD, shift)
	s.set(p, VSUBPS, q).with(VDIVPS, p.with(VADDPS, q))
	whole := shift.load(VCVTDQ2PS, shift).with(VADDPS, shift)
	square := q.set(s, VMULPS, s)
	series := p.from(square, VMULPS, number(c/7)).by(VADDPS, number(c/5))
	series.with(VMULPS, square).by(VADDPS, number(c/3))
	return series.with(VMULPS, square).by(VADDPS, number(c)).with(VMULPS, s).with(VADDPS, whole)
}

// spill keeps eight copies of a number on the stack, to save a register.
func spill(source Op) Mem {
	slot, y := AllocLocal(32), YMM()
	VBROADCASTSS(source, y)
	VMOVUPS(y, slot)
	return slot
}

func exp2() {
	function("exp2", "x *float32, n int")
	x, n, i := pointer("x"), argument("n"), zero()
	for _, k := range []int{interleave, 1} {
		loop(i, n, 8*k, func() {
			p, q := exp2Ratio(registers(k).load(VMOVUPS, streams(k, x.Idx(i, 4))))
			p.with(VDIVPS, q).store(x.Idx(i, 4))
		})
	}
	finish()
}

func log2() {
	function("log2", "dst, x *float32, n int, gain, floor float32")
	dst, x, n, i := pointer("dst"), pointer("x"), argument("n"), zero()
	gain, floor := spill(Load(Param("gain"), XMM())), spill(Load(Param("floor"), XMM()))
	for _, k := range []int{interleave, 1} {
		loop(i, n, 8*k, func() {
			for line := 0; line < 32*k; line += 64 {
				PREFETCHT0(dst.Idx(i, 4).Offset(2*ahead + line))
			}
			p := registers(k).load(VMOVUPS, streams(k, x.Idx(i, 4))).by(VMULPS, gain).by(VADDPS, floor)
			logRatio(p, registers(k).load(VMOVUPS, every(k, number(1)))).store(dst.Idx(i, 4))
		})
	}
	finish()
}
