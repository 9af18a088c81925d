package links

import (
	"context"
	"errors"
	"math"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// Hop adds up the values of each node's neighbours. The result has, for each
// node, one row of values after another: one for each side.
//
// Under weights a neighbour counts as much as its arc to the node weighs, or,
// if it has none, as the node's arc to it.
type Hop struct {
	Arcs
	Sides []Side // nil for Out, In and Mutual
}

// Sums returns the sums. A missing value, NaN or infinite, adds nothing.
func (h Hop) Sums(ctx context.Context, g *propagate.Graph, values shard.Column[float32]) (shard.Column[float32], error) {
	return h.run(ctx, g, values, false)
}

// Means returns the means of the values that are not missing, and NaN where there are none.
func (h Hop) Means(ctx context.Context, g *propagate.Graph, values shard.Column[float32]) (shard.Column[float32], error) {
	return h.run(ctx, g, values, true)
}

// finish is what a sweep does with its sums.
type finish int

const (
	keepSums        finish = iota
	countPresent           // sends ones in place of the values, and keeps those sums
	divideByPresent        // what countPresent left
	divideByStrength
)

// hopping is the Process of one group of lanes.
type hopping struct {
	Hop
	group
	rounds
	finish         finish
	values, result shard.Column[float32]
	strengths      *strengths
	extents        []extent
	units          [Lanes]float64
}

func (h Hop) run(ctx context.Context, g *propagate.Graph, values shard.Column[float32], means bool) (result shard.Column[float32], err error) {
	if h.Sides == nil {
		h.Sides = []Side{Out, In, Mutual}
	}
	extents, err := measure(ctx, g, values)
	if err != nil {
		return result, err
	}
	s, err := h.strengths(ctx, g)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if result, err = shard.NewColumn[float32](g.Layout, len(h.Sides)*values.Width()); err != nil {
		return result, err
	}
	// Lanes do not affect each other, so a small heap may take fewer at once.
	const laneBytes = vec.TileSize * (4 + 8*directions)
	most := sharing(g, values.Width())
	for most > 1 && int64(most*laneBytes*g.Space().Workers()) > g.Space().Heap()/2 {
		most /= 2
	}
	for _, lanes := range groupsOf(values.Width(), most) {
		for _, f := range finishes(extents[lanes.first:][:lanes.lanes], means) {
			p := &hopping{Hop: h, group: lanes, finish: f, values: values, result: result, strengths: s, extents: extents}
			for lane := range lanes.lanes {
				if p.units[lane] = unitFor(float64(s.most)); f != countPresent {
					p.units[lane] = unitFor(extents[lanes.first+lane].largest * float64(s.most))
				}
			}
			if _, err := propagate.Iterate(ctx, g, propagate.Loop{Name: "add up neighbours", Bits: lanes.bits(), Rounds: 1}, p); err != nil {
				return result, err
			}
		}
	}
	return result, nil
}

func finishes(extents []extent, means bool) []finish {
	if !means {
		return []finish{keepSums}
	}
	for _, e := range extents {
		if e.gaps {
			return []finish{countPresent, divideByPresent}
		}
	}
	return []finish{divideByStrength}
}

func (p *hopping) Kernel() shard.Kernel {
	var from Side
	for _, side := range p.Sides {
		from |= side
	}
	return &hopper{newCarrier(p.Arcs, from.mirror(), p.group, true), p}
}

type hopper struct {
	carrier
	p *hopping
}

func (k *hopper) Settle(t *shard.Tile) {
	if k.p.round == 0 {
		k.load(t)
		return
	}
	p, width := k.p, k.p.values.Width()
	result, strengths := rewrite(p.result, t), p.strengths.Read(t)
	for i, side := range p.Sides {
		var planes [][]int64
		for d, sums := range k.sums {
			if side.has(shard.Direction(d)) {
				planes = append(planes, sums)
			}
		}
		for lane := range p.lanes {
			to, perUnit := i*width+p.first+lane, 1/p.units[lane]
			for v := range strengths {
				var sum int64
				for _, sums := range planes {
					sum += sums[v*k.stride+lane]
				}
				x := float64(sum) * perUnit
				switch {
				case p.finish == divideByPresent && p.extents[p.first+lane].gaps:
					x /= float64(result[to])
				case p.finish >= divideByPresent:
					x /= float64(strengths[v].on(side, false))
				}
				result[to] = finite(x)
				to += p.result.Width()
			}
		}
	}
	for _, sums := range k.sums {
		clear(sums[:t.Len*k.stride])
	}
}

// finite rounds a number to the nearest finite float32. NaN gets the same bits on every processor.
func finite(x float64) float32 {
	switch {
	case math.Abs(x) <= math.MaxFloat32:
		return float32(x)
	case math.IsNaN(x):
		return math.Float32frombits(0x7fc00000)
	}
	return float32(math.Copysign(math.MaxFloat32, x))
}

func (k *hopper) load(t *shard.Tile) {
	p := k.p
	values, width := p.values.Read(t), p.values.Width()
	for lane := range p.lanes {
		for v := range t.Len {
			x := values[v*width+p.first+lane]
			if missing(x) {
				x = 0
			} else if p.finish == countPresent {
				x = 1
			}
			k.table[v*k.stride+lane] = float32(float64(x) * p.units[lane])
		}
	}
}
