package main

import (
	. "github.com/mmcloughlin/avo/build"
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
