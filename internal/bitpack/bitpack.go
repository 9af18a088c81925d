// Package bitpack packs numbers of one width end to end, lowest bit first. Both
// directions handle a whole 64-bit word at a time, and so have no branches.
//
// The store's edges are packed so: the layout must not change.
package bitpack

import "encoding/binary"

const (
	// MaxWidth is the most bits that lie within one word whatever their offset in a byte.
	MaxWidth = 56
	// Padding is how many bytes past the packed ones Put may write, and Get may read.
	Padding = 8
)

// Size returns the bytes that n numbers take, without the padding.
func Size(n int, width uint) int { return int(uint(n)*width+7) / 8 }

// Put packs numbers of at most MaxWidth bits at the start of dst.
func Put[T ~uint64](dst []byte, numbers []T, width uint) {
	var pending uint64
	var at, filled uint
	for _, number := range numbers {
		pending |= uint64(number) << (filled & 7)
		filled += width
		binary.LittleEndian.PutUint64(dst[at:at+8], pending)
		at += filled >> 3
		pending >>= filled & 56
		filled &= 7
	}
}

// Get returns the number that starts at a bit. The mask is 1<<width - 1.
func Get(packed []byte, bit uint, mask uint64) uint64 {
	return binary.LittleEndian.Uint64(packed[bit>>3:bit>>3+8:bit>>3+8]) >> (bit & 7) & mask
}
