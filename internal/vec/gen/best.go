package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func bestTwo() {
	firstClasses := GLOBL("firstClasses", RODATA|NOPTR)
	for class := range 4 {
		DATA(8*class, U64(class))
	}
	function("bestTwo", "leaders *float64, scores *float32, starts *uint8, n, width int")
	leaders, scores, starts := pointer("leaders"), pointer("scores"), pointer("starts")
	eachRow([]Mem{scores}, nil, func(s shape) {
		top, next, turns, start := YMM(), YMM(), YMM(), YMM()
		VMOVUPD(widePattern(math.Float64bits(math.Inf(-1))), top)
		VMOVUPD(top, next)
		VPBROADCASTB(starts, start)
		VMOVDQU(firstClasses, turns)
		VPSUBQ(start, turns, turns)
		// admit lets each lane's key compete with that lane's two leaders.
		admit := func(key Op) {
			loser := YMM()
			VMINPD(key, top, loser)
			VMAXPD(key, top, top)
			VMAXPD(loser, next, next)
		}
		s.across([]int{4}, func(c column, _ int) {
			key, mark := YMM(), YMM()
			VMOVUPS(c(scores, 4), key.AsX())
			VSUBPS(number(0x1p-100), key.AsX(), key.AsX())
			VCVTPS2PD(key.AsX(), key)
			VPCMPGTQ(widePattern(0), key, mark)
			VPXOR(turns, mark, mark)
			VPAND(widePattern(0xff), mark, mark)
			VPOR(mark, key, key)
			VPADDQ(widePattern(4), turns, turns)
			admit(key)
		})
		for _, order := range []U8{0x4e, 0xb1} {
			otherTop, otherNext := YMM(), YMM()
			VPERMPD(order, top, otherTop)
			VPERMPD(order, next, otherNext)
			VMAXPD(otherNext, next, next)
			admit(otherTop)
		}
		VMOVQ(top.AsX(), leaders)
		VMOVQ(next.AsX(), leaders.Offset(8))
		ADDQ(U8(16), leaders.Base)
		INCQ(starts.Base)
	})
}
