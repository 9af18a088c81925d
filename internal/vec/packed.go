package vec

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// The functions here work on symbols of 1 to 8 bits, packed from the low bit of
// each byte up. Eight symbols fill as many bytes as a symbol has bits.

// word returns up to eight bytes as a number.
func word(b []byte) uint64 {
	if len(b) >= 8 {
		return binary.LittleEndian.Uint64(b)
	}
	var whole [8]byte
	copy(whole[:], b)
	return binary.LittleEndian.Uint64(whole[:])
}

// groupMasks returns the low 4, 2 and 1 symbols of each 32, 16 and 8 bits.
func groupMasks(size uint) (fours, twos, ones uint64) {
	return 1<<(4*size) - 1, (1<<(2*size) - 1) * 0x0000000100000001, (1<<size - 1) * 0x0001000100010001
}

// wholeVectors returns how many of n symbols the assembly can take. It touches
// eight bytes for each eight symbols.
func wholeVectors(n int, packed []byte, size int) int {
	if !useAVX2 || n < 32 {
		return 0
	}
	return max(min(n, (len(packed)-8+size)/size*8), 0) &^ 31
}

// Unpack spreads n symbols of a size to a byte each. dst has room for n rounded
// up to a multiple of eight.
func Unpack(dst []uint8, packed []byte, n, size int) {
	s := uint(size) & 15
	fours, twos, ones := groupMasks(s)
	done := wholeVectors(n, packed, size)
	if done > 0 {
		unpackAVX2(&dst[:done][0], &packed[0], done, size, &[]uint64{fours, twos, ones}[0])
	}
	for i := done; i < n; i += 8 {
		x := word(packed[i/8*size:])
		x = x&fours | x>>(4*s)&fours<<32
		x = x&twos | x>>(2*s)&twos<<16
		binary.LittleEndian.PutUint64(dst[i:], x&ones|x>>s&ones<<8)
	}
}

// Pack is the inverse of Unpack.
func Pack(packed []byte, symbols []uint8, size int) {
	s := uint(size) & 15
	fours, twos, ones := groupMasks(s)
	packed = packed[:(len(symbols)*size+7)/8]
	done := wholeVectors(len(symbols), packed, size)
	if done > 0 {
		packAVX2(&packed[0], &symbols[0], done, size, &[]uint64{fours, twos, ones}[0])
	}
	for i := done; i < len(symbols); i += 8 {
		x := word(symbols[i:])
		x = x&ones | x>>8&ones<<s
		x = x&twos | x>>16&twos<<(2*s)
		x = x&fours | x>>32<<(4*s)
		if rest := packed[i/8*size:]; len(rest) >= 8 {
			binary.LittleEndian.PutUint64(rest, x)
		} else {
			var whole [8]byte
			binary.LittleEndian.PutUint64(whole[:], x)
			copy(rest, whole[:])
		}
	}
}

// Levels holds the value of each symbol.
type Levels struct {
	size   int
	values [256]float32
}

// Set takes the values of all symbols of some size.
func (l *Levels) Set(values []float32) {
	l.size = bits.Len(uint(len(values) - 1))
	copy(l.values[:], values)
}

// Decode looks up the values of n packed symbols. dst has room for n rounded up
// to a multiple of eight.
func (l *Levels) Decode(dst []float32, packed []byte, n int) {
	done := 0
	if groups := min((n+7)/8, (len(packed)-4+l.size)/l.size); useAVX2 && l.size <= 4 && len(packed) >= 4 && groups > 0 {
		decodeAVX2(&dst[:8*groups][0], &packed[0], groups, l.size, &l.values[0])
		done = 8 * groups
	}
	for i := done; i < n; i += 8 {
		x, eight := word(packed[i/8*l.size:]), dst[i:][:8]
		for j := range eight {
			eight[j] = l.values[uint8(x)&(1<<l.size-1)]
			x >>= l.size
		}
	}
}

// Cuts are evenly spaced thresholds.
type Cuts struct {
	Origin float32 // the first
	PerBit float32 // one over the step between two
	Count  float32
}

// Quantize sets each symbol to the number of cuts that a sender's field
// exceeds once the incoming message is taken out, as in Relay.
func Quantize(symbols []uint8, in []float32, at []uint16, senders *[TileSize]Sender, cuts *Cuts) {
	symbols, in = symbols[:len(at)], in[:len(at)]
	if useAVX2 && len(at) >= 8 {
		quantizeAVX2(&symbols[0], &in[0], &at[0], len(at), &senders[0].Field, &cuts.Origin)
		return
	}
	for i, position := range at {
		s := senders[position]
		steps := (s.Field - float32(s.Weight*in[i]) - cuts.Origin) * cuts.PerBit
		symbols[i] = uint8(math.Ceil(float64(min(max(steps, 0), cuts.Count))))
	}
}
