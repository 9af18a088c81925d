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

// cubics loads the four coefficients at each of eight offsets, and transposes them.
func cubics(link, offsets Mem) (c [4]VecVirtual) {
	var rows [4]VecVirtual
	for lane := range rows {
		rows[lane], c[lane] = YMM(), YMM()
		VBROADCASTF128(link.Idx(position(offsets.Offset(4*lane)), 1), rows[lane])
		VINSERTF128(U8(1), link.Idx(position(offsets.Offset(4*lane+16)), 1), rows[lane], rows[lane])
	}
	for half, unpack := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
		a, b := c[2*half], c[2*half+1]
		other := YMM()
		unpack(rows[1], rows[0], b)
		unpack(rows[3], rows[2], other)
		VSHUFPS(U8(0x44), other, b, a)
		VSHUFPS(U8(0xee), other, b, b)
	}
	return c
}

func relay() {
	const reach, round = 63, (3<<22 + 512) / 8
	function("relay", "out, in *float32, at *uint16, n int, senders, link *float32")
	out, in, at, senders, link := pointer("out"), pointer("in"), pointer("at"), pointer("senders"), pointer("link")
	n, i, offsets := argument("n"), zero(), AllocLocal(32*interleave)
	step := func(k int) {
		x := make(vectors, k)
		for s := range x {
			if s%2 == 0 {
				PREFETCHT0(in.Idx(i, 4).Offset(ahead + 32*s))
				PREFETCHT0(out.Idx(i, 4).Offset(ahead + 32*s))
			}
			x[s] = cavity(senders, at.Idx(i, 2).Offset(16*s), in.Idx(i, 4).Offset(32*s))
		}
		nearest := registers(k).from(x.by(VMAXPS, number(-reach)).by(VMINPS, number(reach)), VADDPS, number(round))
		registers(k).from(nearest, VPSLLD, U8(4)).store(offsets)
		for s, r := range x.with(VSUBPS, nearest.by(VSUBPS, number(round))) {
			c := cubics(link, offsets.Offset(32*s))
			for order := 2; order >= 0; order-- {
				VMULPS(r, c[3], c[3])
				VADDPS(c[order], c[3], c[3])
			}
			VMOVUPS(c[3], out.Idx(i, 4).Offset(32*s))
		}
	}
	loop(i, n, 8*interleave, func() { step(interleave) })
	loop(i, n, 8, func() { step(1) })
	// The last eight messages overlap those before them.
	LEAQ(Mem{Base: n, Disp: -8}, i)
	step(1)
	finish()
}
