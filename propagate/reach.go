package propagate

import (
	"context"
	"math"
	"sync/atomic"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// Reach returns which nodes lie within so many links of a label or a prior.
func Reach(ctx context.Context, g *Graph, e *Evidence, hidden Hidden, links int) (shard.Column[bool], error) {
	reached, err := shard.NewColumn[bool](g.Layout, 1)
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
	reached  shard.Column[bool]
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

func (f *flood) start(t *shard.Tile) []bool {
	reached := f.reached.Write(t)
	for v, fact := range f.hidden.Apply(t, f.evidence.Facts.Read(t)) {
		reached[v] = fact.Flags&(Labelled|Prior) != 0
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
			if reached {
				f.choices[v] = vec.OneAfterZero | vec.OneAfterOne
			}
		}
		return
	}
	before, after, spread := f.reached.Read(t), f.reached.Write(t), false
	for v, reached := range before {
		if f.tally.Take(uint16(v), math.MaxUint32) > 0 && !reached {
			reached, spread, f.choices[v] = true, true, vec.OneAfterZero|vec.OneAfterOne
		}
		after[v] = reached
	}
	if spread {
		f.spread.Store(true)
	}
}

// Send reads out only because the choices ignore what came in.
func (f *flooder) Send(run shard.Run, _, out []byte) { vec.Choose(out, out, run.At, &f.choices) }
