package store

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// varints reads the numbers of a chunk that has passed its checksum.
type varints []byte

func (r *varints) next() uint64 {
	var value uint64
	for shift := 0; ; shift += 7 {
		b := (*r)[0]
		*r = (*r)[1:]
		value |= uint64(b&127) << (shift & 63)
		if b < 128 {
			return value
		}
	}
}

// ones returns how many numbers in a row are 1.
func (r varints) ones() (n int) {
	for ; n+8 <= len(r); n += 8 {
		if others := binary.LittleEndian.Uint64(r[n:]) ^ moreBits>>7; others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for n < len(r) && r[n] == 1 {
		n++
	}
	return n
}

// header returns the varints that start a chunk.
func header(fields ...int) (b []byte) {
	for _, field := range fields {
		b = binary.AppendUvarint(b, uint64(field))
	}
	return b
}

// The gaps between edges have lengths that the CPU cannot predict. So the two
// functions below take a whole word at a time, with no branch up to eight bytes.

// moreBits holds the bit of each byte which says that a varint goes on.
const moreBits = 0x8080808080808080

// appendVarints is binary.AppendUvarint for many numbers.
func appendVarints[T ~uint64](dst []byte, numbers []T) []byte {
	at := len(dst)
	dst = slices.Grow(dst, binary.MaxVarintLen64*len(numbers))
	dst = dst[:cap(dst)]
	for _, number := range numbers {
		w := uint64(number)
		if w >= 1<<56 {
			at += binary.PutUvarint(dst[at:], w)
			continue
		}
		more := uint(bits.Len64(w|1)-1) * 37 >> 8 // divides by seven: the bytes after the first
		w = w&0x000000000fffffff | w<<4&0x0fffffff00000000
		w = w&0x00003fff00003fff | w<<2&0x3fff00003fff0000
		w = w&0x007f007f007f007f | w<<1&0x7f007f007f007f00
		binary.LittleEndian.PutUint64(dst[at:at+8], w|moreBits&(1<<(8*more&63)-1))
		at += int(more) + 1
	}
	return dst[:at]
}

// fillVarints is next for many numbers.
func fillVarints[T ~uint64](numbers []T, r *varints) {
	data, start := *r, 0
	for base := 0; len(numbers) >= 64 && base+72 <= len(data); base += 64 {
		var ends uint64 // a bit for each of 64 bytes that ends a number
		block := (*[64]byte)(data[base:])
		for at := 0; at < 64; at += 8 {
			ends |= (^binary.LittleEndian.Uint64(block[at:]) & moreBits) * 0x02040810204081 >> 56 << at
		}
		out, n := (*[64]T)(numbers), 0
		if ends == 1<<64-1 && start == base {
			for i, b := range block {
				out[i] = T(b)
			}
			numbers, start = numbers[64:], base+64
			continue
		}
		for ; ends != 0; ends &= ends - 1 {
			w := binary.LittleEndian.Uint64(data[start : start+8 : start+8])
			if stop := ^w & moreBits; stop != 0 {
				w &= stop ^ (stop - 1)
				w = w&0x007f007f007f007f | w>>1&0x3f803f803f803f80
				w = w&0x00003fff00003fff | w>>2&0x0fffc0000fffc000
				w = w&0x000000000fffffff | w>>4&0x00fffffff0000000
			} else {
				w, _ = binary.Uvarint(data[start:])
			}
			out[n&63], start = T(w), base+bits.TrailingZeros64(ends)+1
			n++
		}
		numbers = numbers[n:]
	}
	*r = data[start:]
	for i := range numbers {
		numbers[i] = T(r.next())
	}
}
