package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func count() {
	function("count", "tally *uint8, at *uint16, in *byte, words int")
	tally, at, in, words, i := pointer("tally"), pointer("at"), pointer("in"), argument("words"), zero()
	loop(i, words, 1, func() {
		word, bit := GP64(), GP64()
		PREFETCHT0(at.Offset(ahead))
		PREFETCHT0(at.Offset(ahead + 64))
		MOVQ(in.Idx(i, 8), word)
		TESTQ(word, word)
		JZ(LabelRef("next"))
		Label("one")
		TZCNTQ(word, bit)
		node := position(at.Idx(bit, 2))
		ADDB(U8(1), tally.Idx(node, 1))
		JC(LabelRef("carry"))
		Label("counted")
		BLSRQ(word, word)
		JNZ(LabelRef("one"))
		JMP(LabelRef("next"))
		Label("carry")
		INCL(tally.Idx(node, 4).Offset(tileSize))
		JMP(LabelRef("counted"))
		Label("next")
		ADDQ(I32(128), at.Base)
	})
	finish()
}

func choose() {
	function("choose", "out, in *byte, at *uint16, n int, choices *uint8")
	out, in, at, choices, n, i := pointer("out"), pointer("in"), pointer("at"), pointer("choices"), argument("n"), zero()
	loop(i, n, 32, func() {
		PREFETCHT0(at.Idx(i, 2).Offset(ahead))
		low, high := YMM(), XMM()
		VPXOR(low, low, low)
		VPXOR(high, high, high)
		for lane := range 16 {
			VPINSRB(U8(lane), choices.Idx(position(at.Idx(i, 2).Offset(2*lane)), 1), low.AsX(), low.AsX())
			VPINSRB(U8(lane), choices.Idx(position(at.Idx(i, 2).Offset(2*lane+32)), 1), high, high)
		}
		VINSERTI128(U8(1), high, low, low)
		flags := func(bit int) Op {
			y, r := YMM(), GP32()
			VPSLLW(U8(7-bit), low, y)
			VPMOVMSKB(y, r)
			return r
		}
		afterZero, afterOne := flags(0), flags(4)
		XORL(afterZero, afterOne)
		ANDL(in, afterOne)
		XORL(afterZero, afterOne)
		MOVL(afterOne, out)
		ADDQ(U8(4), in.Base)
		ADDQ(U8(4), out.Base)
	})
	finish()
}
