package learn

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// SecondOpinions returns for each labelled node the probabilities that BP gives it
// while its label is hidden. They are NaN for other nodes, and where no other
// evidence reached. Leaving out only a node's own echo would not do: its label
// comes back round every triangle. Without a Model one is fitted.
func (t *Task) SecondOpinions(ctx context.Context) (opinions shard.Column[float32], err error) {
	g, e, m, k := t.Graph, t.Evidence, t.Model, len(t.Evidence.Classes)
	if m == nil {
		if m, _, err = t.fit(ctx, propagate.BP); err != nil {
			return opinions, err
		}
	}
	if opinions, err = shard.NewColumn[float32](g.Layout, k); err != nil {
		return opinions, err
	}
	stage := progress.Start(ctx, "predict each label without it", folds)
	defer stage.End()
	ctx = progress.With(ctx, nil)
	rounds, _ := t.rounds(m)
	for fold := range uint8(folds) {
		hidden := func(f propagate.Fact) bool { return f.Flags&propagate.Labelled != 0 && f.Draw%folds == fold }
		without, err := propagate.NewEvidence(ctx, g, e.Classes, e.SoftPriors > 0, func(tile *shard.Tile, facts []propagate.Fact, soft []float32) error {
			copy(soft, e.Soft.Read(tile))
			for v, fact := range e.Facts.Read(tile) {
				if facts[v] = fact; hidden(fact) {
					facts[v].Flags &^= propagate.Labelled
				}
			}
			return nil
		})
		if err != nil {
			return opinions, err
		}
		beliefs, err := propagate.Infer(ctx, g, without, propagate.Settings{Model: m, Code: propagate.BP, Rounds: rounds, Tolerance: t.Tolerance})
		if err != nil {
			return opinions, err
		}
		answer, err := beliefs.Predict(ctx)
		if err != nil {
			return opinions, err
		}
		err = g.EachTile(ctx, func(tile *shard.Tile) error {
			rows := slices.Repeat([]float32{float32(math.NaN())}, tile.Len*k)
			if fold > 0 {
				copy(rows, opinions.Read(tile))
			}
			p, sources := answer.P.Read(tile), answer.Sources.Read(tile)
			for v, fact := range e.Facts.Read(tile) {
				if hidden(fact) && sources[v] == propagate.Predicted {
					copy(rows[v*k:][:k], p[v*k:])
				}
			}
			copy(opinions.Write(tile), rows)
			return nil
		})
		if err = errors.Join(err, answer.Close(), beliefs.Close(), without.Close()); err != nil {
			return opinions, err
		}
		stage.Add(1)
	}
	return opinions, nil
}

// Doubts chooses the nodes whose labels would settle the most.
//
// A node's doubt is the chance that its predicted label is wrong. Each node looks
// for an answer along a short random walk, so the doubt that ends on a node is what
// its label could settle: its gain.
//
// The model is fitted to the labels as if they were a fair sample. The nodes of the
// highest gain are not one, and their labels would skew the base rate and the
// calibration. So the picks are a stratified sample: each is the best of a slice of
// nodes that have the same predicted class and about the same doubt.
type Doubts struct {
	graph  *propagate.Graph
	doubts shard.Column[float32]
}

// NewDoubts takes the doubts from the probabilities that read fills in for a tile.
func NewDoubts(ctx context.Context, g *propagate.Graph, e *propagate.Evidence, read func(first uint32, p []float32) error) (*Doubts, error) {
	column, err := shard.NewColumn[float32](g.Layout, 1)
	if err != nil {
		return nil, err
	}
	k := len(e.Classes)
	return &Doubts{g, column}, g.EachTile(ctx, func(tile *shard.Tile) error {
		p, doubts := make([]float32, tile.Len*k), column.Write(tile)
		err := read(uint32(tile.First), p)
		for v, fact := range e.Facts.Read(tile) {
			if doubts[v] = 0; fact.Flags&(propagate.Live|propagate.Labelled) == propagate.Live {
				doubts[v] = doubtOf(p[v*k:][:k])
			}
		}
		return err
	})
}

// doubtOf adds up all classes but the likeliest, which keeps a doubt too small to take from one.
func doubtOf(p []float32) (doubt float32) {
	likeliest := eval.Likeliest(p)
	for class, chance := range p {
		if class != likeliest {
			doubt += chance
		}
	}
	return doubt
}

// Gains returns the gain of every node.
func (d *Doubts) Gains(ctx context.Context) (shard.Column[float32], error) {
	walk := links.Walk{Along: links.BothWays, Norm: links.Split, Damping: 0.5, Rounds: 3}
	ends, err := walk.Run(ctx, d.graph, d.doubts)
	if err != nil {
		return shard.Column[float32]{}, err
	}
	total := float32(ends.Lengths[0]) // the walk scales its ends to sum to one
	return ends.Column, d.update(ctx, ends.Column, d.doubts, func(ending, _ float32) float32 { return total * ending })
}

// update replaces each value of a column with a function of it and the value of another.
func (d *Doubts) update(ctx context.Context, column, other shard.Column[float32], f func(value, other float32) float32) error {
	return d.graph.EachTile(ctx, func(tile *shard.Tile) error {
		values := slices.Clone(column.Read(tile))
		for v, x := range other.Read(tile) {
			values[v] = f(values[v], x)
		}
		copy(column.Write(tile), values)
		return nil
	})
}

// Choose picks up to n of some candidates, whose probabilities are p, and returns their places with their
// gains. Of equal candidates it takes the earlier. Neighbours would tell much the
// same, so it picks a few at a time, and a node's doubt is shared with the picks next to it.
func (d *Doubts) Choose(ctx context.Context, candidates []uint32, p []float32, n int) (places []int, gains []float32, err error) {
	n = min(n, len(candidates))
	stage := progress.Start(ctx, "choose nodes to check", int64(n))
	defer stage.End()
	ctx = progress.With(ctx, nil)
	left := make([]int, len(candidates))
	for place := range left {
		left[place] = place
	}
	slices.SortStableFunc(left, func(a, b int) int {
		k := len(p) / len(candidates)
		x, y := p[a*k:][:k], p[b*k:][:k]
		return cmp.Or(cmp.Compare(eval.Likeliest(x), eval.Likeliest(y)), cmp.Compare(doubtOf(x), doubtOf(y)))
	})
	for len(places) < n {
		column, err := d.Gains(ctx)
		if err != nil {
			return nil, nil, err
		}
		now, err := column.Pick(nil, 0, candidates)
		if err = errors.Join(err, column.Close()); err != nil {
			return nil, nil, err
		}
		// Batches grow, so that the sweeps go with the logarithm of n.
		var picked []uint32
		for range min(1+len(places)/4, n-len(places)) {
			best := slices.MaxFunc(stratum(left, len(places)), func(a, b int) int { return cmp.Or(cmp.Compare(now[a], now[b]), cmp.Compare(b, a)) })
			places, gains, picked = append(places, best), append(gains, now[best]), append(picked, candidates[best])
			left = slices.DeleteFunc(left, func(place int) bool { return place == best })
		}
		stage.Add(int64(len(picked)))
		if err := d.settle(ctx, picked); err != nil {
			return nil, nil, err
		}
	}
	return places, gains, nil
}

// stratum returns the slice of some ordered candidates that a pick is taken from.
// Steps of the golden ratio cover them evenly, however many picks there are.
func stratum(ordered []int, pick int) []int {
	const strata, leastWidth = 50, 20
	width := min(max(len(ordered)/strata, leastWidth), len(ordered))
	_, along := math.Modf(float64(float64(pick+1) * math.Phi))
	return ordered[int(along*float64(len(ordered)-width+1)):][:width]
}

// settle lowers the doubts as if some nodes had been given labels.
func (d *Doubts) settle(ctx context.Context, nodes []uint32) (err error) {
	marks, err := shard.NewColumn[float32](d.graph.Layout, 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, marks.Close()) }()
	err = d.graph.EachTile(ctx, func(tile *shard.Tile) error {
		row := marks.Write(tile)
		clear(row)
		for _, node := range nodes {
			if v := int(node) - tile.First; v >= 0 && v < tile.Len {
				row[v] = 1
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	beside, err := links.Hop{Sides: []links.Side{links.BothWays}}.Sums(ctx, d.graph, marks)
	if err != nil {
		return err
	}
	return errors.Join(
		d.update(ctx, d.doubts, marks, func(doubt, mark float32) float32 { return doubt * (1 - mark) }),
		d.update(ctx, d.doubts, beside, func(doubt, picks float32) float32 { return doubt / (1 + picks) }),
		beside.Close())
}
