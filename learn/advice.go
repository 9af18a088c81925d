package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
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
