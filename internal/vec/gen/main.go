// Command gen writes the AVX2 forms of package vec. Each function mirrors its
// Go twin operation for operation.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	unit     = 1 << 24
	tileSize = 1 << 16
	// ahead is how many bytes before their use streams are prefetched.
	ahead = 2048
)

func main() {
	ConstraintExpr("!purego")
	prefetch()
	sum()
	distance()
	dot()
	subtract()
	subtractRows()
	exp2()
	log2()
	accumulate()
	relay()
	addRows()
	takeRows()
	odds()
	rescale("normalise", 0, VADDPS, VDIVPS)
	rescale("lower", -math.MaxFloat32, VMAXPS, VSUBPS)
	mix()
	rowChances()
	bestTwo()
	count()
	choose()
	unpack()
	pack()
	decode()
	quantize()
	Generate()
}

func function(name, signature string) {
	TEXT(name+"AVX2", NOSPLIT, "func("+signature+")")
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func argument(name string) Register { return Load(Param(name), GP64()) }

func pointer(name string) Mem { return Mem{Base: argument(name)} }

var labels int

func newLabel() string {
	labels++
	return fmt.Sprint("l", labels)
}

// loop emits: for ; i+step <= n; i += step { body }.
func loop(i, n Register, step int, body func()) {
	top, test, limit := newLabel(), newLabel(), GP64()
	LEAQ(Mem{Base: n, Disp: -step}, limit)
	JMP(LabelRef(test))
	Label(top)
	body()
	ADDQ(I32(step), i)
	Label(test)
	CMPQ(i, limit)
	JLE(LabelRef(top))
}

func zero() Register {
	r := GP64()
	XORQ(r, r)
	return r
}

var constants = map[uint64]Mem{}

// widePattern returns four copies of 64 bits in memory.
func widePattern(bits uint64) Mem {
	if _, ok := constants[bits]; !ok {
		constants[bits] = GLOBL(fmt.Sprintf("x%016x", bits), RODATA|NOPTR)
		for i := range 4 {
			DATA(8*i, U64(bits))
		}
	}
	return constants[bits]
}

// pattern returns eight copies of 32 bits in memory.
func pattern(bits uint32) Mem { return widePattern(uint64(bits)<<32 | uint64(bits)) }

func number(x float32) Mem { return pattern(math.Float32bits(x)) }

// vectors are independent streams of eight lanes. An operation is emitted for
// all streams before the next, so that one's latency hides behind the others.
type vectors []Op

func every(n int, operand Op) vectors {
	v := make(vectors, n)
	for i := range v {
		v[i] = operand
	}
	return v
}

// streams returns n vectors that lie one after another in memory.
func streams(n int, first Mem) vectors {
	v := make(vectors, n)
	for i := range v {
		v[i] = first.Offset(32 * i)
	}
	return v
}

// registers returns n new registers. The allocator would take the sixteen of
// AVX-512 too, so the kernels work in place on four for each stream.
func registers(n int) vectors {
	v := make(vectors, n)
	for i := range v {
		v[i] = YMM()
	}
	return v
}

// set emits v = a op b.
func (v vectors) set(a vectors, op func(...Op), b vectors) vectors {
	for i := range v {
		op(b[i], a[i], v[i])
	}
	return v
}

// from emits v = a op operand.
func (v vectors) from(a vectors, op func(...Op), operand Op) vectors {
	return v.set(a, op, every(len(v), operand))
}

// with emits v = v op w.
func (v vectors) with(op func(...Op), w vectors) vectors { return v.set(v, op, w) }

// by emits v = v op operand.
func (v vectors) by(op func(...Op), operand Op) vectors { return v.from(v, op, operand) }

// load emits v = op(w).
func (v vectors) load(op func(...Op), w vectors) vectors {
	for i := range v {
		op(w[i], v[i])
	}
	return v
}

func (v vectors) store(first Mem) {
	for i := range v {
		VMOVUPS(v[i], first.Offset(32*i))
	}
}

func and(ops ...Op) { VPAND(ops[0], ops[1], ops[2]) }
func or(ops ...Op)  { VPOR(ops[0], ops[1], ops[2]) }
