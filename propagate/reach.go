package propagate

import (
	"context"
	"math"
	"sync/atomic"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// Reached says how near a node lies to a label or a prior. It is zero if none is in
// reach. Otherwise its low byte is the number of links to the nearest plus one, and the
// rest counts the node's links that lead one step nearer. Both stop at their largest value.
type Reached uint32

func newReached(distance int, ways int64) Reached {
	return Reached(min(distance+1, math.MaxUint8)) | Reached(min(ways, 1<<24-1))<<8
}

// at reports whether the nearest evidence is so many links away.
func (r Reached) at(distance int) bool { return int(uint8(r)) == distance+1 }

// within reports whether evidence is at most so many links away.
func (r Reached) within(distance int) bool { return r != 0 && int(uint8(r)) <= distance+1 }

func (r Reached) ways() int64 { return int64(r >> 8) }

// reached returns how near a node is to evidence before any link is followed.
func (f Fact) reached() Reached {
	if f.Flags&(Labelled|Prior) == 0 {
		return 0
	}
	return newReached(0, 0)
}

// Reach finds the nodes that lie within so many links of a label or a prior.
func Reach(ctx context.Context, g *Graph, e *Evidence, hidden Hidden, links int) (shard.Column[Reached], error) {
	reached, err := shard.NewColumn[Reached](g.Layout, 1)
	if err != nil {
		return reached, err
	}
	f := &flood{evidence: e, hidden: hidden, reached: reached}
	if e.Blank == 0 && len(hidden.Nodes) == 0 {
		return reached, g.EachTile(ctx, func(t *shard.Tile) error { f.start(t); return nil })
	}
	_, err = Iterate(ctx, g, Loop{Name: "find what evidence reached", Bits: 1, Rounds: links}, f)
	return reached, err
}

type flood struct {
	evidence *Evidence
	hidden   Hidden
	reached  shard.Column[Reached]
	round    int
	spread   atomic.Bool
}

func (f *flood) Kernel() shard.Kernel            { return &flooder{flood: f} }
func (*flood) State() (*struct{}, []shard.State) { return nil, nil }

func (f *flood) Begin(round int) error {
	f.round = round
	return nil
}

func (f *flood) End(round int) (bool, error) { return round > 0 && !f.spread.Swap(false), nil }

func (f *flood) start(t *shard.Tile) []Reached {
	reached := f.reached.Write(t)
	for v, fact := range f.hidden.Apply(t, f.evidence.Facts.Read(t)) {
		reached[v] = fact.reached()
	}
	return reached
}

// flooder sends a one from each node in the round in which it is reached.
type flooder struct {
	*flood
	tally   vec.Tally
	choices [vec.TileSize]vec.Choice
}

func (*flooder) Enter(*shard.Tile) {}

func (f *flooder) Receive(run shard.Run, in []byte) { f.tally.Count(run.At, in) }

func (f *flooder) Settle(t *shard.Tile) {
	clear(f.choices[:t.Len])
	if f.round == 0 {
		for v, reached := range f.start(t) {
			if reached != 0 {
				f.choices[v] = vec.OneAfterZero | vec.OneAfterOne
			}
		}
		return
	}
	reached, spread := f.reached.Edit(t), false
	for v := range reached {
		if ways := f.tally.Take(uint16(v), math.MaxUint32); ways > 0 && reached[v] == 0 {
			reached[v], spread, f.choices[v] = newReached(f.round, ways), true, vec.OneAfterZero|vec.OneAfterOne
		}
	}
	if spread {
		f.spread.Store(true)
	}
}

// Send reads out only because the choices ignore what came in.
func (f *flooder) Send(run shard.Run, _, out []byte) { vec.Choose(out, out, run.At, &f.choices) }
