package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"kith/internal/name"
)

const zeros = 0x3030303030303030

// spread returns the eight decimal digits of n < 1e8, the first in the lowest byte.
func spread(n uint64) uint64 {
	v := n/10000 | n%10000<<32
	high := v * 10486 >> 20 & 0x0000007f0000007f
	v = high | (v-100*high)<<16
	high = v * 103 >> 10 & 0x000f000f000f000f
	return high | (v-10*high)<<8
}

// appendBytes appends the n lowest bytes of word.
func appendBytes(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

// AppendUint appends n in decimal, eight digits at a time.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendBytes(AppendUint(dst, n/1e8), spread(n%1e8)|zeros, 8)
	}
	return appendSpread(dst, spread(n))
}

// appendSpread appends what spread returns, less the zeros that it starts with.
func appendSpread(dst []byte, digits uint64) []byte {
	skip := bits.TrailingZeros64(digits|1<<56) / 8
	return appendBytes(dst, (digits|zeros)>>(8*skip), 8-skip)
}

// quartets holds the four digits of each number below 10,000, as spread does.
var quartets = sync.OnceValue(func() (table *[10000]uint32) {
	table = new([10000]uint32)
	for n := range table {
		table[n] = uint32(spread(uint64(n)) >> 32)
	}
	return table
})

// appendPairs appends numbers two to a line. Below 10^11 no branch depends on a
// number's length, which the CPU could not predict. Spelling and placing are loops
// of their own, so that no load waits to learn the address of a store.
func appendPairs(dst []byte, numbers []name.Ref, separator byte) []byte {
	const longest, width = 20, 12
	var text [64][2 * width]byte // eleven digits and what follows them
	var zeroes [len(text)]uint8
	at, four, end := len(dst), quartets(), separator
	dst = slices.Grow(dst, longest*(len(numbers)+1))
	dst = dst[:cap(dst)]
	for some := range slices.Chunk(numbers, len(text)) {
		if slices.Max(some) >= 1e11 {
			for _, n := range some {
				at, end = len(append(AppendUint(dst[:at], uint64(n)), end)), end^separator^'\n'
			}
			continue
		}
		for i, n := range some {
			rest := uint32(n % 1e8)
			high, low := uint64(four[n/1e8]>>8)|uint64(four[rest/1e4])<<24, four[rest%1e4]
			binary.LittleEndian.PutUint64(text[i&63][:], high|zeros)
			binary.LittleEndian.PutUint64(text[i&63][7:], uint64(low|zeros>>32)|uint64(end)<<32)
			skip := uint(bits.TrailingZeros64(high|1<<56)) / 8
			zeroes[i&63], end = uint8(skip+uint(bits.TrailingZeros32(low|1<<24))/8&-((skip+1)>>3)), end^separator^'\n'
		}
		for i, skip := range zeroes[:len(some)] {
			*(*[width]byte)(dst[at:]) = [width]byte(text[i&63][skip:])
			at += width - int(skip)
		}
	}
	return dst[:at]
}

func appendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// decades holds, for each binary exponent of a float32, the decimal exponent of
// its least value, and the power of ten that moves eight digits before the point.
var decades = func() (table [256]struct {
	exponent int
	scale    float64
}) {
	for i := range table {
		exponent := (i - 127) * 78913 >> 18 // times log10(2), rounded down
		table[i].exponent, table[i].scale = exponent, math.Pow10(7-exponent)
	}
	return table
}()

// appendFloat appends a finite v. Whole numbers are exact. Others have seven
// significant digits, less any zeros at the end, and an exponent below 0.0001.
func appendFloat(dst []byte, v float32) []byte {
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	if v >= 1 || v < 0x1p-126 {
		if v < 1e18 && v == float32(int64(v)) {
			return AppendUint(dst, uint64(v))
		}
		if v >= 1e6 || v < 1 {
			return strconv.AppendFloat(dst, float64(v), 'g', -1, 32)
		}
	}
	decade := &decades[uint8(math.Float32bits(v)>>23)]
	n, exponent := uint64(int64(float64(v)*decade.scale)), decade.exponent
	if n >= 1e8-5 {
		n, exponent = (n+50)/100, exponent+1
	} else {
		n = (n + 5) / 10
	}
	digits := spread(n) >> 8
	count := (bits.Len64(digits) + 7) / 8
	digits |= zeros
	switch {
	case exponent >= 0:
		return appendPointed(dst, digits, count, exponent+1)
	case exponent >= -4:
		return appendBytes(appendBytes(dst, zeros&^0xff00|'.'<<8, 1-exponent), digits, count)
	}
	return append(appendPointed(dst, digits, count, 1), 'e', '-', '0'+byte(-exponent/10), '0'+byte(-exponent%10))
}

// appendPointed appends count digits with a point after the first few.
func appendPointed(dst []byte, digits uint64, count, whole int) []byte {
	dst = appendBytes(dst, digits, whole)
	if count <= whole {
		return dst
	}
	return appendBytes(append(dst, '.'), digits>>(8*whole), count-whole)
}

// appendFloat64 appends the fewest digits that read back as v.
func appendFloat64(dst []byte, v float64) []byte {
	if math.Abs(v) < 1e18 && v == math.Trunc(v) {
		return appendInt(dst, int64(v))
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}
