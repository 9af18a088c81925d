package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// group is 4, 2 or 1 symbols: their mask, and their bits when packed and when apart.
type group struct{ mask, packed, apart Op }

func groupSizes(size Register, masks Mem) (groups [3]group) {
	for i := range groups {
		mask, packed, bits := YMM(), XMM(), GP64()
		VPBROADCASTQ(masks.Offset(8*i), mask)
		IMUL3Q(U8(4>>i), size, bits)
		VMOVQ(bits, packed)
		groups[i] = group{mask, packed, U8(32 >> i)}
	}
	return groups
}

// unpack and pack work on four words of eight symbols at a time.
func unpack() {
	function("unpack", "dst *uint8, packed *byte, n, size int, masks *uint64")
	dst, packed, size, i := pointer("dst"), pointer("packed"), argument("size"), zero()
	groups := groupSizes(size, pointer("masks"))
	loop(i, argument("n"), 32, func() {
		x, y := vectors{YMM()}, vectors{YMM()}
		for word := range 4 {
			if word == 0 {
				VPBROADCASTQ(packed, x[0])
			} else {
				VPBROADCASTQ(packed, y[0])
				VPBLENDD(U8(3<<(2*word)), y[0], x[0], x[0])
			}
			ADDQ(size, packed.Base)
		}
		for _, g := range groups {
			y.from(x, VPSRLQ, g.packed).by(and, g.mask).by(VPSLLQ, g.apart)
			x.by(and, g.mask).with(or, y)
		}
		x.store(dst.Idx(i, 1))
	})
	finish()
}

func pack() {
	function("pack", "packed *byte, symbols *uint8, n, size int, masks *uint64")
	packed, symbols, size, i := pointer("packed"), pointer("symbols"), argument("size"), zero()
	groups := groupSizes(size, pointer("masks"))
	loop(i, argument("n"), 32, func() {
		words, high := YMM(), XMM()
		x, y := vectors{words}.load(VMOVUPS, vectors{symbols.Idx(i, 1)}), vectors{YMM()}
		for _, g := range slices.Backward(groups[:]) {
			y.from(x, VPSRLQ, g.apart).by(and, g.mask).by(VPSLLQ, g.packed)
			x.by(and, g.mask).with(or, y)
		}
		VEXTRACTI128(U8(1), words, high)
		for _, half := range []Op{words.AsX(), high} {
			VMOVQ(half, packed)
			VMOVHPS(half, packed.Idx(size, 1))
			LEAQ(packed.Idx(size, 2), packed.Base)
		}
	})
	finish()
}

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
