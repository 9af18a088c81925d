package store

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"kith.example/kith.git/internal/bitpack"
	"kith.example/kith.git/internal/curve"
)

// An edge's gap is its key less the Pair of the key before it, so the low two
// bits are its direction. A chunk of edges is:
//
//	varint  edges
//	varint  the first Pair
//	varint  the unit of the weights, or 0 if there are none
//	varint  the length of the packed gaps, or 0
//	bytes   packed gaps: for each 64, their width in bits and then their bits; then 8 bytes of padding
//	zstd    the gaps as varints unless they are packed, and each arc's weight in units as a varint
//
// Gaps are packed where they look random. Elsewhere rows repeat, and zstd finds that.

// packGroup is how many gaps share a width.
const packGroup = 64

// encodeEdges returns false if the keys are out of order.
func (c *codec) encodeEdges(b *curve.Batch) (chunk []byte, sorted bool) {
	c.gaps = slices.Grow(c.gaps[:0], len(b.Keys))[:len(b.Keys)]
	if !toGaps(c.gaps, b.Keys) {
		return nil, false
	}
	unit := weightUnit(b)
	widths, size := packedWidths(c.gaps)
	chunk, plain := c.chunk[:0], c.plain[:0]
	for _, field := range []uint64{uint64(len(b.Keys)), uint64(b.Keys[0].Pair()), uint64(unit), uint64(size)} {
		chunk = binary.AppendUvarint(chunk, field)
	}
	if size > 0 {
		chunk = pack(chunk, c.gaps, widths, size)
	} else {
		plain = appendVarints(plain, c.gaps)
	}
	if unit > 0 {
		plain = appendVarints(plain, c.arcWeights(b, unit))
	}
	if c.plain = plain; len(plain) == 0 {
		return chunk, true
	}
	return c.compress(chunk, plain), true
}

func toGaps(gaps, keys []curve.Key) (sorted bool) {
	before := keys[0].Pair()
	for i, key := range keys {
		if key <= before|3 && i > 0 {
			return false
		}
		gaps[i], before = key-before, key.Pair()
	}
	return true
}

// packedWidths returns each group's width and the bytes that packing takes, or 0
// bytes if the gaps are small or so unlike each other that packing would waste bits.
func packedWidths(gaps []curve.Key) (widths []uint8, size int) {
	const leastTypical, mostWasted = 12, 4 // bits
	widths = make([]uint8, 0, len(gaps)/packGroup+1)
	typical, total := 0, 0
	for group := range slices.Chunk(gaps, packGroup) {
		var all curve.Key
		for _, gap := range group {
			all |= gap
		}
		width := bits.Len64(uint64(all))
		if width > bitpack.MaxWidth {
			return nil, 0
		}
		widths = append(widths, uint8(width))
		typical += bits.Len64(uint64(group[len(group)-1]))
		total += width
		size += 1 + bitpack.Size(len(group), uint(width))
	}
	if typical < leastTypical*len(widths) || total > typical+mostWasted*len(widths) {
		return nil, 0
	}
	return widths, size + bitpack.Padding
}

func pack(chunk []byte, gaps []curve.Key, widths []uint8, size int) []byte {
	at := len(chunk)
	chunk = append(chunk, make([]byte, size)...)
	for g, width := range widths {
		group := gaps[g*packGroup : min((g+1)*packGroup, len(gaps))]
		chunk[at] = width
		bitpack.Put(chunk[at+1:], group, uint(width))
		at += 1 + bitpack.Size(len(group), uint(width))
	}
	return chunk
}

func unpack(keys []curve.Key, before curve.Key, packed []byte) {
	for group := range slices.Chunk(keys, packGroup) {
		width := uint(packed[0])
		before = unpackGroup(group, before, packed[1:], width)
		packed = packed[1+bitpack.Size(len(group), width):]
	}
}

func unpackGroup(keys []curve.Key, before curve.Key, packed []byte, width uint) curve.Key {
	mask, bit := uint64(1)<<width-1, uint(0)
	for i := range keys {
		gap := curve.Key(bitpack.Get(packed, bit, mask))
		keys[i] = before + gap
		before += gap.Pair()
		bit += width
	}
	return before
}

// decodeEdges replaces the keys and the weights of b.
func (c *codec) decodeEdges(chunk []byte, b *curve.Batch) (err error) {
	r := varints(chunk)
	n, before, unit, size := int(r.next()), curve.Key(r.next()), curve.Weight(r.next()), r.next()
	packed, frame := r[:size], r[size:]
	if c.plain, err = c.expand(c.plain, frame); err != nil {
		return err
	}
	keys := slices.Grow(b.Keys[:0], n)[:n]
	b.Keys, b.Weights, r = keys, b.Weights[:0], c.plain
	if size > 0 {
		unpack(keys, before, packed)
	} else {
		fillVarints(keys, &r)
		for i, gap := range keys {
			keys[i] = before + gap
			before += gap.Pair()
		}
	}
	if unit > 0 {
		b.Weights = slices.Grow(b.Weights, n)[:n]
		c.decodeWeights(b, unit, r)
	}
	return nil
}
