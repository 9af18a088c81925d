package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

const (
	// coverHops is how far a label covers the nodes around it.
	coverHops = 3
	// enoughNeed caps what a node's neighbourhood counts for. Labels on the largest hubs alone mislead a fit.
	enoughNeed = 2
	// sharing is the power of its degree by which a node divides its need among its neighbours.
	sharing = 0.75
	// Doubt counts as its square root at first, and in full once labels are many times
	// manyLabels. A fit to few labels is misled if they are all hard cases, and a fit to many is not.
	manyLabels = 1000
	// luck is the power of a random factor, which spreads the choice among nodes that are about as good.
	luck = 0.2
)

var bothWays = links.Hop{Sides: []links.Side{links.BothWays}}

// Gains says how much the label of each node would teach. A node's cover is the
// chance that a short walk from it meets a label. Its need is its doubt times
// (1 - cover)^2. Its gain is its own need and its neighbours', times (1 - cover)^4.
type Gains struct {
	shard.Column[float32] // times a node's luck
	*Task
	traits shard.Column[trait]
}

type trait struct {
	doubt, luck float32
	share       float32 // of its need, that each neighbour gets
}

// Gains judges the probabilities that read fills in for a tile.
func (t *Task) Gains(ctx context.Context, read func(first uint32, p []float32) error) (_ *Gains, err error) {
	g, k, labels := &Gains{Task: t}, len(t.Evidence.Classes), float64(propagate.Total(t.Evidence.Given))
	var (
		degrees *propagate.Degrees
		errs    [3]error
	)
	degrees, errs[0] = t.Graph.Degrees(ctx)
	g.Column, errs[1] = shard.NewColumn[float32](t.Graph.Layout, 1)
	g.traits, errs[2] = shard.NewColumn[trait](t.Graph.Layout, 1)
	err = cmp.Or(errs[:]...)
	if err == nil {
		err = t.Graph.EachTile(ctx, func(tile *shard.Tile) error {
			traits, p, hashes := g.traits.Write(tile), make([]float32, tile.Len*k), make([]uint64, tile.Len)
			err := errors.Join(read(uint32(tile.First), p), t.Snapshot.Hashes(uint32(tile.First), hashes))
			linked := degrees.Total.Read(tile)
			for v, fact := range t.Evidence.Facts.Read(tile) {
				if traits[v] = (trait{}); fact.Flags&propagate.Live != 0 {
					draw := (float64(name.HashNumber((hashes[v]^t.Seed)>>1)>>12) + 0.5) / (1 << 52)
					traits[v] = trait{
						doubt: float32(exact.Pow(doubt(p[v*k:][:k]), (labels+manyLabels/2)/(labels+manyLabels))),
						luck:  float32(exact.Pow(-exact.Log2(draw), -luck)),
						share: float32(exact.Pow(float64(max(linked[v], 1)), -sharing)),
					}
				}
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return g, g.update(ctx, nil)
}

// Close frees the columns. Closing their space does that too.
func (g *Gains) Close() error { return errors.Join(g.Column.Close(), g.traits.Close()) }

// doubt is one where the two likeliest classes tie, and falls towards zero as one leads.
func doubt(p []float32) float64 {
	// Summing the others keeps a doubt that is too small to take from one.
	best, second, others := eval.Likeliest(p), float32(0), float32(leastChance)
	for class, chance := range p {
		if class != best {
			second, others = max(second, chance), others+chance
		}
	}
	return min(float64(second+others), 1)
}

// cover returns each node's cover, as if some more nodes had labels.
func (g *Gains) cover(ctx context.Context, chosen []uint32) (cover shard.Column[float32], err error) {
	if cover, err = shard.NewColumn[float32](g.Graph.Layout, 1); err != nil {
		return cover, err
	}
	fill := func(around shard.Column[float32]) error {
		return g.Graph.EachTile(ctx, func(tile *shard.Tile) error {
			means, rows := around.Read(tile), cover.Write(tile)
			for v, fact := range g.Evidence.Facts.Read(tile) {
				switch {
				case fact.Flags&propagate.Labelled != 0:
					rows[v] = 1
				case present(means[v]):
					rows[v] = min(means[v], 1)
				default:
					rows[v] = 0
				}
			}
			for _, id := range chosen {
				if v := int(id) - tile.First; v >= 0 && v < tile.Len {
					rows[v] = 1
				}
			}
			return nil
		})
	}
	err = fill(cover) // which is all zeros
	for hop := 0; hop < coverHops && err == nil; hop++ {
		var around shard.Column[float32]
		if around, err = bothWays.Means(ctx, g.Graph, cover); err == nil {
			err = errors.Join(fill(around), around.Close())
		}
	}
	return cover, err
}

// update works out the gains, as if some more nodes had labels.
func (g *Gains) update(ctx context.Context, chosen []uint32) error {
	ctx = progress.With(ctx, nil)
	cover, err := g.cover(ctx, chosen)
	if err != nil {
		return err
	}
	// Each node shares its need out among its neighbours.
	err = g.Graph.EachTile(ctx, func(tile *shard.Tile) error {
		shares, traits := g.Write(tile), g.traits.Read(tile)
		for v, c := range cover.Read(tile) {
			shares[v] = (1 - c) * (1 - c) * traits[v].doubt * traits[v].share
		}
		return nil
	})
	if err != nil {
		return err
	}
	needs, err := bothWays.Sums(ctx, g.Graph, g.Column)
	if err != nil {
		return err
	}
	err = g.Graph.EachTile(ctx, func(tile *shard.Tile) error {
		gains, traits, around := g.Write(tile), g.traits.Read(tile), needs.Read(tile)
		for v, c := range cover.Read(tile) {
			open := (1 - c) * (1 - c)
			gains[v] = min(float32(open*traits[v].doubt)+around[v], enoughNeed) * open * open * traits[v].luck
		}
		return nil
	})
	return errors.Join(err, cover.Close(), needs.Close())
}

// Choice is a place in a list of candidates, and the gain of that node when it was chosen.
type Choice struct {
	Place int
	Gain  float32
}

// Choose picks n candidates, a few at a time. Each pick covers its surroundings, so
// the next go elsewhere. In a larger graph picks seldom meet, and more go at once.
func (g *Gains) Choose(ctx context.Context, candidates []uint32, n int) (choices []Choice, err error) {
	n = min(n, len(candidates))
	stage := progress.Start(ctx, "choose nodes", int64(n))
	defer stage.End()
	left := make([]Choice, len(candidates))
	for place := range left {
		left[place].Place = place
	}
	for chosen := []uint32(nil); len(chosen) < n; {
		if chosen != nil {
			if err := g.update(ctx, chosen); err != nil {
				return nil, err
			}
		}
		gains, err := g.Pick(nil, 0, candidates)
		if err != nil {
			return nil, err
		}
		for i := range left {
			left[i].Gain = gains[left[i].Place]
		}
		slices.SortStableFunc(left, func(a, b Choice) int { return cmp.Compare(b.Gain, a.Gain) })
		atOnce := min(max(1+int(g.Graph.Ends()>>20), len(chosen)/8), n-len(chosen))
		for _, c := range left[:atOnce] {
			choices, chosen = append(choices, c), append(chosen, candidates[c.Place])
		}
		left = left[atOnce:]
		stage.Add(int64(atOnce))
	}
	return choices, nil
}
