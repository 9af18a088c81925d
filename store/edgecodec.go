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

// arcWeights returns the weight of each arc, in units.
func (c *codec) arcWeights(b *curve.Batch, unit curve.Weight) []curve.Weight {
	c.weights = slices.Grow(c.weights[:0], 2*len(b.Keys))
	arcs, n := c.weights[:2*len(b.Keys)], 0
	for i, key := range b.Keys {
		arcs[n] = b.Weights[i][0]
		n += int(key & 1)
		arcs[n] = b.Weights[i][1]
		n += int(key >> 1 & 1)
	}
	for i := 0; i < n && unit == curve.One; i++ {
		arcs[i] /= curve.One
	}
	return arcs[:n]
}

// weightUnit returns 0 if every arc weighs One, One if all weights are whole, and else 1.
func weightUnit(b *curve.Batch) (unit curve.Weight) {
	for i, w := range b.Weights {
		if w[0]%curve.One != 0 || w[1]%curve.One != 0 {
			return 1
		}
		if w != b.Keys[i].Direction().UnitWeights() {
			unit = curve.One
		}
	}
	return unit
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
	if unit > 0 {
		b.Weights = slices.Grow(b.Weights, n)[:n]
	}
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
		c.decodeWeights(b, unit, r)
	}
	return nil
}

func (c *codec) decodeWeights(b *curve.Batch, unit curve.Weight, r varints) {
	n := 0
	for _, key := range b.Keys {
		n += int(key&1 + key>>1&1)
	}
	// To save a branch, every edge reads two weights and zeroes that of an arc which
	// it lacks. So the last edge may read one past the end.
	c.weights = slices.Grow(c.weights[:0], n+1)
	arcs, weights, at := c.weights[:n+1], b.Weights[:len(b.Keys)], uint(0)
	fillVarints(arcs[:n], &r)
	for i, key := range b.Keys {
		up, down := uint(key&1), uint(key>>1&1)
		weights[i][0] = arcs[at] * (unit & -curve.Weight(up))
		weights[i][1] = arcs[at+up] * (unit & -curve.Weight(down))
		at += up + down
	}
}
