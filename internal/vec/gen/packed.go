package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// decode handles symbols of up to four bits: eight of them lie in one 32-bit
// load, and their sixteen values in two registers.
func decode() {
	function("decode", "dst *float32, packed *byte, groups, size int, values *float32")
	dst, packed, groups, size, values := pointer("dst"), pointer("packed"), argument("groups"), argument("size"), pointer("values")
	ramp := GLOBL("ramp", RODATA|NOPTR)
	for lane := range 8 {
		DATA(4*lane, U32(lane))
	}
	sizes, shifts, mask, low, high, x := YMM(), YMM(), YMM(), YMM(), YMM(), XMM()
	VMOVQ(size, x)
	VPBROADCASTD(x, sizes)
	VPMULLD(ramp, sizes, shifts)
	VMOVDQU(pattern(1), mask)
	VPSLLVD(sizes, mask, mask)
	VPSUBD(pattern(1), mask, mask)
	VMOVUPS(values, low)
	VMOVUPS(values.Offset(32), high)
	loop(zero(), groups, 1, func() {
		symbols, a, b := YMM(), YMM(), YMM()
		VPBROADCASTD(packed, symbols)
		VPSRLVD(shifts, symbols, symbols)
		VPAND(mask, symbols, symbols)
		VPERMPS(low, symbols, a)
		VPERMPS(high, symbols, b)
		VPSLLD(U8(28), symbols, symbols)
		VBLENDVPS(symbols, b, a, a)
		VMOVUPS(a, dst)
		ADDQ(size, packed.Base)
		ADDQ(U8(32), dst.Base)
	})
	finish()
}

func quantize() {
	function("quantize", "symbols *uint8, in *float32, at *uint16, n int, senders, cuts *float32")
	symbols, in, at, senders, cuts := pointer("symbols"), pointer("in"), pointer("at"), pointer("senders"), pointer("cuts")
	origin, perBit, count := spill(cuts), spill(cuts.Offset(4)), spill(cuts.Offset(8))
	n, i := argument("n"), zero()
	step := func() {
		y, high := cavity(senders, at.Idx(i, 2), in.Idx(i, 4)), XMM()
		vectors{y}.by(VSUBPS, origin).by(VMULPS, perBit).by(VMAXPS, number(0)).by(VMINPS, count)
		VROUNDPS(U8(0x0a), y, y) // up
		VCVTTPS2DQ(y, y)
		VEXTRACTI128(U8(1), y, high)
		VPACKSSDW(high, y.AsX(), high)
		VPACKUSWB(high, high, high)
		VMOVQ(high, symbols.Idx(i, 1))
	}
	loop(i, n, 8, step)
	// The last eight symbols overlap those before them.
	LEAQ(Mem{Base: n, Disp: -8}, i)
	step()
	finish()
}
