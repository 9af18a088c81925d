package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// position loads the index of a node within its tile.
func position(at Mem) GPVirtual {
	r := GP64()
	MOVWLZX(at, r.As32())
	return r
}

func accumulate() {
	function("accumulate", "sums *int64, at *uint16, in *float32, n int")
	sums, at, in, n, i := pointer("sums"), pointer("at"), pointer("in"), argument("n"), zero()
	loop(i, n, 8, func() {
		PREFETCHT0(in.Idx(i, 4).Offset(ahead))
		for lane := range 8 {
			message := GP64()
			VCVTTSS2SIQ(in.Idx(i, 4).Offset(4*lane), message)
			ADDQ(message, sums.Idx(position(at.Idx(i, 2).Offset(2*lane)), 8))
		}
	})
	finish()
}

// cavity returns Field - Weight*in for eight positions. Plain loads beat the
// gather instructions on most processors.
func cavity(senders, at, in Mem) VecVirtual {
	four := func(first int) VecVirtual {
		y := YMM()
		VBROADCASTSD(senders.Idx(position(at.Offset(2*first)), 8), y)
		for slot, lane := range []int{1, 4, 5} {
			next := YMM()
			VBROADCASTSD(senders.Idx(position(at.Offset(2*(first+lane))), 8), next)
			VBLENDPD(U8(2<<slot), next, y, y)
		}
		return y
	}
	a, b, field := four(0), four(2), YMM()
	VSHUFPS(U8(0x88), b, a, field)
	VSHUFPS(U8(0xdd), b, a, a)
	VMULPS(in, a, a)
	VSUBPS(a, field, field)
	return field
}

func relay() {
	function("relay", "out, in *float32, at *uint16, n int, senders, link *float32")
	out, in, at, senders := pointer("out"), pointer("in"), pointer("at"), pointer("senders")
	var link [4]Mem
	entries := pointer("link")
	for e := range link {
		link[e] = spill(entries.Offset(4 * e))
	}
	n, i := argument("n"), zero()
	step := func(k int) {
		x := make(vectors, k)
		for s := range x {
			if s%2 == 0 {
				PREFETCHT0(in.Idx(i, 4).Offset(ahead + 32*s))
				PREFETCHT0(out.Idx(i, 4).Offset(ahead + 32*s))
			}
			x[s] = cavity(senders, at.Idx(i, 2).Offset(16*s), in.Idx(i, 4).Offset(32*s))
		}
		p, q := exp2Ratio(x)
		one := registers(k).from(p, VMULPS, link[3]).with(VADDPS, registers(k).from(q, VMULPS, link[2]))
		other := p.by(VMULPS, link[1]).with(VADDPS, q.by(VMULPS, link[0]))
		logRatio(one, other).store(out.Idx(i, 4))
	}
	loop(i, n, 8*interleave, func() { step(interleave) })
	loop(i, n, 8, func() { step(1) })
	// The last eight messages overlap those before them.
	LEAQ(Mem{Base: n, Disp: -8}, i)
	step(1)
	finish()
}
