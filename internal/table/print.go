package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"kith.example/kith.git/internal/name"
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
// number's length, which the CPU could not predict.
func appendPairs(dst []byte, numbers []name.Ref, separator byte) []byte {
	const longest = 20
	at, four, end := len(dst), quartets(), separator
	dst = slices.Grow(dst, longest*(len(numbers)+1))
	dst = dst[:cap(dst)]
	for _, ref := range numbers {
		if n := uint64(ref); n >= 1e11 {
			at = len(AppendUint(dst[:at], n))
		} else {
			rest := uint32(n % 1e8)
			high, low := four[n/1e8], uint64(four[rest/1e4])|uint64(four[rest%1e4])<<32
			skipHigh, skipLow := uint(bits.TrailingZeros32(high))&56, uint(bits.TrailingZeros64(low|1<<56))&56
			skipLow &= -(skipHigh >> 5) // zeros stay after a high digit
			binary.LittleEndian.PutUint32(dst[at:at+4], (high|zeros>>32)>>(skipHigh&31))
			at += int(4 - skipHigh/8)
			binary.LittleEndian.PutUint64(dst[at:at+8], (low|zeros)>>(skipLow&63))
			at += int(8 - skipLow/8)
		}
		dst[at] = end
		at, end = at+1, end^separator^'\n'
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
