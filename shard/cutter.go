package shard

import (
	"slices"

	"kith.example/kith.git/internal/curve"
)

// cutter turns one part of a source into runs.
type cutter struct {
	batch curve.Batch
	kinds []Type // of each edge, as its lower node sees it
	pairs []pair
	tiles []uint32 // those that the part touches
	// sizes holds what the part adds to each tile; after arrange, where the
	// tile's share of the three slices below ends.
	sizes     []span
	records   []record
	positions []uint16
	weights   []float32
}

// pair is a run and its mirror.
type pair struct {
	low, high uint32 // tiles
	length    uint16
	kind      Type
	// through is the index after the edges of this pair and of those before it.
	// Pairs whose edges are mixed in the batch share it.
	through int32
}

// loop is the kind of an edge that carries no message.
const loop Type = 255

// cut finds the pairs of runs in the batch.
func (c *cutter) cut(shape Shape) {
	if c.sizes == nil {
		c.sizes = make([]span, shape.tiles())
	}
	for _, tile := range c.tiles {
		c.sizes[tile] = span{}
	}
	keys := c.batch.Keys
	c.tiles, c.pairs, c.kinds = c.tiles[:0], c.pairs[:0], LowTypes(c.kinds, &c.batch)
	var counts [256]uint16
	for i := 0; i < len(keys); {
		low, high := keys[i].Ends()
		low, high = low>>shape.TileBits, high>>shape.TileBits
		n := curve.UpTo(keys[i:min(len(keys), i+shape.longestRun())], keys[i]|(1<<(2*shape.TileBits+2)-1))
		kinds, top := c.kinds[i:i+n], Type(0)
		for _, kind := range kinds {
			top |= kind
			counts[kind]++
		}
		if low == high {
			markLoops(kinds, keys[i:], &counts)
		}
		i += n
		for kind := range min(top, loop-1) + 1 {
			if length := counts[kind]; length > 0 {
				c.pairs = append(c.pairs, pair{low, high, length, kind, int32(i)})
				c.grow(low, length)
				c.grow(high, length)
				counts[kind] = 0
			}
		}
	}
}

// markLoops finds the self-loops among edges within one tile, and takes them out of the counts.
func markLoops(kinds []Type, keys []curve.Key, counts *[256]uint16) {
	for i, key := range keys[:len(kinds)] {
		if !key.MayLoop() {
			continue
		}
		if u, v := key.Low(); u == v {
			counts[kinds[i]]--
			kinds[i] = loop
		}
	}
}

func (c *cutter) grow(tile uint32, length uint16) {
	if c.sizes[tile].Runs == 0 {
		c.tiles = append(c.tiles, tile)
	}
	c.sizes[tile] = c.sizes[tile].plus(span{1, int64(length)})
}

// arrange writes the runs out, tile by tile.
func (c *cutter) arrange(shape Shape) {
	var total span
	for _, tile := range c.tiles {
		c.sizes[tile], total = total, total.plus(c.sizes[tile])
	}
	c.records, c.positions = resize(c.records, int(total.Runs)), resize(c.positions, int(total.Ends))
	if shape.Weighted {
		c.weights = resize(c.weights, int(total.Ends))
	}
	place := func(tile uint32, r record) int32 {
		at := c.sizes[tile]
		c.records[at.Runs], c.sizes[tile] = r, at.plus(span{1, int64(r.length)})
		return int32(at.Ends)
	}
	var next [256][2]int32 // for each kind, where the lower and the higher node go
	edge, mask, positions := 0, uint16(1<<shape.TileBits-1), c.positions
	for i, p := range c.pairs {
		var twin int8
		if p.low == p.high {
			twin = 1
		}
		next[p.kind][0] = place(p.low, record{p.high, p.length, p.kind, twin})
		next[p.kind][1] = place(p.high, record{p.low, p.length, p.kind.Mirror(), -twin})
		if i+1 < len(c.pairs) && c.pairs[i+1].through == p.through {
			continue
		}
		for ; edge < int(p.through); edge++ {
			kind := c.kinds[edge]
			if kind == loop {
				continue
			}
			at := next[kind]
			next[kind] = [2]int32{at[0] + 1, at[1] + 1}
			u, v := c.batch.Keys[edge].Low()
			positions[at[0]], positions[at[1]] = u&mask, v&mask
			if shape.Weighted {
				c.weights[at[0]], c.weights[at[1]] = arcWeights(&c.batch, edge)
			}
		}
	}
}

// arcWeights returns the weights of the arcs up and down, 0 for one that is missing.
func arcWeights(batch *curve.Batch, i int) (up, down float32) {
	if len(batch.Weights) == 0 {
		direction := batch.Keys[i].Direction()
		return float32(direction & curve.Up), float32(direction & curve.Down / curve.Down)
	}
	w := batch.Weights[i]
	return float32(float64(w[0]) / float64(curve.One)), float32(float64(w[1]) / float64(curve.One))
}

// resize returns a slice of n values, whatever they are, reusing s if it can.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
