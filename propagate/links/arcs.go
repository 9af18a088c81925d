package links

import (
	"context"
	"math"
	"math/bits"
	"sync"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// Side is a set of directions, and so a part of a node's neighbours.
type Side uint8

// The sides.
const (
	Out    Side = 1 << shard.Out // those that the node links to, and that do not link back
	In     Side = 1 << shard.In
	Mutual Side = 1 << shard.Mutual

	Forwards  = Out | Mutual // all that the node links to
	Backwards = In | Mutual  // all that link to the node
	BothWays  = Out | In | Mutual
)

const directions = 3

func (s Side) has(d shard.Direction) bool { return s&(1<<d) != 0 }

// mirror returns the side on which those neighbours have the node.
func (s Side) mirror() Side { return s&Mutual | s&Out<<1 | s&In>>1 }

// Arcs says which arcs a computation uses. The zero value takes all, unweighted.
type Arcs struct {
	// Only, if set, selects layers and bands. It must not look at the direction.
	Only func(shard.Type) bool
	// Weighted needs a weighted layout, and has no effect on any other.
	Weighted bool
}

// Hyperlinks selects the links proper, without the other senses of "linked".
func Hyperlinks(t shard.Type) bool { return t.Layer() == 0 }

func (a Arcs) uses(t shard.Type) bool { return a.Only == nil || a.Only(t) }

// strength is the weight of a node's arcs, or their number. It holds one for
// each direction, where a mutual edge counts its arc in, and last the mutual
// edges' arcs out.
type strength [directions + 1]float32

const mutualOut = directions

// on returns the weight on a side. Mutual edges count their arcs out or in.
func (s *strength) on(side Side, out bool) (total float32) {
	if side&Out != 0 {
		total += s[shard.Out]
	}
	if side&In != 0 {
		total += s[shard.In]
	}
	if side&Mutual != 0 && out {
		total += s[mutualOut]
	} else if side&Mutual != 0 {
		total += s[shard.Mutual]
	}
	return total
}

// strengths holds the strength of every node.
type strengths struct {
	shard.Column[strength]
	mu   sync.Mutex
	most float32 // no side of any node weighs more
}

func (a Arcs) strengths(ctx context.Context, g *propagate.Graph) (_ *strengths, err error) {
	s := new(strengths)
	if s.Column, err = shard.NewColumn[strength](g.Layout, 1); err != nil {
		return nil, err
	}
	if a.Weighted && g.Weighted {
		return s, g.Exchange(ctx, "add up weights", 32, func() shard.Kernel {
			return &scales{a, s, make([][len(strength{})]wideSum, g.TileSize()), false}
		})
	}
	degrees, err := g.Degrees(ctx)
	if err != nil {
		return nil, err
	}
	return s, g.EachTile(ctx, func(t *shard.Tile) error {
		byType, rows, counted := degrees.ByType(t), s.Write(t), make([]int, 0, len(g.Types))
		for i, kind := range g.Types {
			if a.uses(kind) {
				counted = append(counted, i)
			}
		}
		for v := range rows {
			var n [directions]uint32
			for _, i := range counted {
				n[g.Types[i].Direction()] += byType[i][v]
			}
			rows[v] = strength{float32(n[0]), float32(n[1]), float32(n[2]), float32(n[2])}
		}
		s.note(rows)
		return nil
	})
}

func (s *strengths) note(rows []strength) {
	var most float32
	for v := range rows {
		if total := rows[v].on(BothWays, false) + rows[v][mutualOut]; total > most {
			most = total
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.most = max(s.most, most)
}

// wideSum adds weights in millionths. Each may fill 64 bits.
type wideSum struct{ high, low uint64 }

func (s *wideSum) add(weight float32) {
	const most = 1<<64 - 1<<11
	var carry uint64
	s.low, carry = bits.Add64(s.low, uint64(min(math.RoundToEven(float64(weight)*float64(curve.One)), most)), 0)
	s.high += carry
}

func (s wideSum) weight() float32 {
	return float32((float64(float64(s.high)*(1<<64)) + float64(s.low)) / float64(curve.One))
}

// scales is the kernel that adds up weights. Only the source of an arc knows
// its weight, and tells the target.
type scales struct {
	Arcs
	result   *strengths
	sums     [][len(strength{})]wideSum
	received bool
}

func (*scales) Enter(*shard.Tile) {}

func (s *scales) Receive(run shard.Run, in []byte) {
	if s.received = true; !s.uses(run.Type) {
		return
	}
	add := func(place shard.Direction, weights []float32) {
		for i, at := range run.At {
			s.sums[at][place].add(weights[i])
		}
	}
	switch d := run.Type.Direction(); d {
	case shard.Out:
		add(d, run.Weights)
	case shard.Mutual:
		add(mutualOut, run.Weights)
		fallthrough
	default:
		add(d, raw.As[float32](in))
	}
}

func (s *scales) Settle(t *shard.Tile) {
	if !s.received {
		return
	}
	rows := s.result.Write(t)
	for v := range rows {
		for place, sum := range s.sums[v] {
			rows[v][place] = sum.weight()
		}
	}
	s.result.note(rows)
	clear(s.sums)
	s.received = false
}

func (*scales) Send(run shard.Run, _, out []byte) { copy(raw.As[float32](out), run.Weights) }
