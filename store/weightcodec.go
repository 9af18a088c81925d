package store

import (
	"bytes"
	"slices"

	"kith.example/kith.git/internal/curve"
)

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

func arcsOf(key curve.Key) int { return int(key&3+1) >> 1 }

// decodeMostlyOnes is for a list without weights in which a few arcs are repeated.
func decodeMostlyOnes(weights [][2]curve.Weight, keys []curve.Key, r varints) {
	for {
		n, arcs := fillOnes(weights, keys, r.ones())
		if r = r[arcs:]; n == len(keys) {
			return
		}
		for side := range weights[n] {
			if weights[n][side] = 0; keys[n]>>side&1 != 0 {
				weights[n][side] = curve.Weight(r.next()) * curve.One
			}
		}
		weights, keys = weights[n+1:], keys[n+1:]
	}
}

// fillOnes gives unit weights to the first edges, as long as they have at most so many arcs.
func fillOnes(weights [][2]curve.Weight, keys []curve.Key, most int) (edges, arcs int) {
	weights = weights[:len(keys)]
	for i, key := range keys {
		if arcs+arcsOf(key) > most {
			return i, arcs
		}
		weights[i], arcs = key.Direction().UnitWeights(), arcs+arcsOf(key)
	}
	return len(keys), arcs
}

func (c *codec) decodeWeights(b *curve.Batch, unit curve.Weight, r varints) {
	if unit == curve.One && 16*bytes.Count(r, []byte{1}) > 15*len(r) {
		decodeMostlyOnes(b.Weights, b.Keys, r)
		return
	}
	n := 0
	for _, key := range b.Keys {
		n += arcsOf(key)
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
