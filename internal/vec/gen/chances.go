package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// rowChances emits Odds, Normalise and, unless matrix is nil, Mix, for n vectors of one
// row or two. It takes two passes, since one long chain of steps would leave the processor waiting.
func rowChances() {
	function("rowChances", "out, in *float32, at *uint16, n, width int, fields, weights, matrix *float32")
	out, in, at, fields, weights, matrix := pointer("out"), pointer("in"), pointer("at"), pointer("fields"), pointer("weights"), pointer("matrix")
	n, width := argument("n"), argument("width")
	pass := func(body func(k int, out Mem)) {
		i, place := zero(), Mem{Base: GP64()}
		MOVQ(out.Base, place.Base)
		for _, k := range []int{interleave, 1} {
			loop(i, n, k, func() {
				body(k, place)
				ADDQ(I32(32*k), place.Base)
			})
		}
	}
	for _, fixed := range []int{4, 8} {
		for _, dense := range []bool{false, true} {
			next := newLabel()
			CMPQ(width, I32(fixed))
			JNE(LabelRef(next))
			if TESTQ(matrix.Base, matrix.Base); dense {
				JZ(LabelRef(next))
			} else {
				JNZ(LabelRef(next))
			}
			pass(func(k int, out Mem) {
				for line := 0; line < 32*k; line += 64 {
					PREFETCHT0(in.Offset(ahead + line))
				}
				p, q := exp2Ratio(rowCavities(k, fixed, at, in, fields, weights))
				p.with(VDIVPS, q).store(out)
				ADDQ(I32(32*k), in.Base)
				ADDQ(I32(2*k*8/fixed), at.Base)
			})
			pass(func(k int, out Mem) {
				x := registers(k).load(VMOVUPS, streams(k, out))
				if x.with(VDIVPS, rowTotals(x, fixed)); dense {
					x = mixRows(x, fixed, matrix, out)
				}
				x.store(out)
			})
			Label(next)
		}
	}
	finish()
}

// rowCavities returns k vectors of fields less their weighted messages.
func rowCavities(k, width int, at, in, fields, weights Mem) vectors {
	x, shift := registers(k), U8(3+width/4)
	for s := range x {
		weight, node := YMM(), position(at.Offset(2*s*8/width))
		VBROADCASTSS(weights.Idx(node, 4), weight)
		if SHLQ(shift, node); width == 8 {
			VMOVUPS(fields.Idx(node, 1), x[s])
		} else {
			VBROADCASTF128(fields.Idx(node, 1), x[s])
			second, other := position(at.Offset(4*s+2)), YMM()
			VBROADCASTSS(weights.Idx(second, 4), other)
			VBLENDPS(U8(0xf0), other, weight, weight)
			SHLQ(shift, second)
			VINSERTF128(U8(1), fields.Idx(second, 1), x[s], x[s])
		}
		VMULPS(in.Offset(32*s), weight, weight)
		VSUBPS(weight, x[s], x[s])
	}
	return x
}

// rowTotals returns the total of each lane's row.
func rowTotals(x vectors, width int) vectors {
	totals, swapped := registers(len(x)), registers(len(x))
	if width == 8 {
		x = totals.set(x, VADDPS, swapped.from(x, VPERMPD, U8(0x4e)))
	}
	for _, order := range []U8{0x4e, 0xb1} {
		x = totals.set(x, VADDPS, swapped.from(x, VPERMILPS, order))
	}
	return totals
}

// mixRows uses up x.
func mixRows(x vectors, width int, matrix, scratch Mem) vectors {
	totals := registers(len(x))
	if width == 8 {
		x.store(scratch)
	}
	for b := range width {
		var entries Register = YMM()
		if width == 8 {
			VMOVUPS(matrix.Offset(32*b), entries)
		} else {
			VBROADCASTF128(matrix.Offset(16*b), entries)
		}
		for s, total := range totals {
			product := total
			if b > 0 {
				product = YMM()
			}
			if width == 8 {
				VBROADCASTSS(scratch.Offset(32*s+4*b), product)
			} else {
				VPERMILPS(U8(0x55*b), x[s], product)
			}
			if VMULPS(entries, product, product); b > 0 {
				VADDPS(product, total, total)
			}
		}
	}
	return totals
}
