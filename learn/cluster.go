package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// Clustering tells how a graph was cut, and when a piece takes one class as a whole.
type Clustering struct {
	Pieces int        `json:"pieces"`
	Inside eval.Score `json:"edges_inside"` // their share
	// Thresholds has, for each class, the predicted share of a piece from which all
	// of it takes that class. No piece reaches one.
	Thresholds []float64 `json:"thresholds"`
}

func (c *Clustering) describe(classes []string) string {
	return fmt.Sprintf("%d, with %s of the edges inside; a piece takes a class from a predicted share of %s",
		c.Pieces, c.Inside, byClass(classes, func(class int) float64 { return c.Thresholds[class] }))
}

// clustered cuts the graph into pieces. Where a class's predicted share of a piece reaches its
// threshold, the whole piece takes that class. All other nodes keep their own predictions.
func (s *stacker) clustered(ctx context.Context) (_ *Result, err error) {
	partition, err := links.NewPartition(ctx, s.Graph, s.Snapshot.Hashes, s.Seed)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, partition.Members.Close()) }()
	found, err := s.trySpreads(ctx, s.pieceShares(partition))
	if err != nil {
		return nil, err
	}
	held, shares := found[0], s.stack.Shares
	c := s.calibration(held)
	thresholds, err := s.thresholds(held, held.weighed(c, shares))
	if err != nil {
		return nil, err
	}
	r, err := s.smoothed(ctx, s.pieceShares(partition), held, func(n surroundings) verdict { return n.called(n.weighed(c, shares), thresholds) })
	r.Cluster = &Clustering{len(partition.Sizes), eval.Score(partition.Inside) / eval.Score(s.Graph.Ends()), thresholds}
	r.Stop = "every piece was judged"
	return r, err
}

// pieceShares is the spread that gives each node the mean prediction of its piece,
// with one more node at the base rate. Nodes that only fill a piece up take no part.
func (s *stacker) pieceShares(p *links.Partition) spread {
	const one = 1 << 24
	k := len(s.stack.Classes)
	return func(ctx context.Context, chances shard.Column[float32]) (shard.Column[float32], error) {
		sums := make([]atomic.Int64, len(p.Sizes)*k)
		err := s.Graph.EachTile(ctx, func(tile *shard.Tile) error {
			rows := chances.Read(tile)
			for node, member := range p.Members.Read(tile) {
				for class, chance := range rows[node*k:][:k] {
					if member.Attached && chance > 0 {
						sums[int(member.Piece)*k+class].Add(int64(chance * one))
					}
				}
			}
			return nil
		})
		if err != nil {
			return chances, err
		}
		means := make([]float32, len(sums)+k) // the last row is for the nodes outside
		for i := range sums {
			means[i] = float32(sums[i].Load()) / one
		}
		for row := range slices.Chunk(means, k) {
			sharesAround(row, s.stack.Shares, 1)
		}
		around, err := s.newBlock(ctx, s.stack.Classes, func(tile *shard.Tile, rows []float32) error {
			for node, member := range p.Members.Read(tile) {
				piece := len(p.Sizes)
				if member.Attached {
					piece = int(member.Piece)
				}
				copy(rows[node*k:][:k], means[piece*k:])
			}
			return nil
		})
		return around.Column, err
	}
}

// thresholds returns the user's, or those that get most held-back labels right,
// or else those a quarter of the way from the base rate to certainty.
func (s *stacker) thresholds(held surroundings, weighed verdict) ([]float64, error) {
	const steps = 20
	shares := s.stack.Shares
	at := func(class, step int) float64 { return 1 - float64((1-shares[class])*float64(steps-step))/steps }
	thresholds := slices.Repeat([]float64{1}, len(shares))
	if given := s.ClusterThresholds; given != nil {
		positive, err := PositiveOf(s.stack.Classes, s.Positive, func(class int) float64 { return shares[class] })
		for class := range thresholds {
			if thresholds[class] = given[1]; len(shares) == 2 && class != positive {
				thresholds[class] = 1 - given[0]
			}
		}
		return thresholds, err
	}
	cost := func(v verdict) []float64 {
		return []float64{-float64(s.lesson.sample(v).Tally().Accuracy()), s.lesson.loss(v)}
	}
	least := cost(held.own)
	for class := range thresholds {
		if s.lesson.judged() == 0 {
			thresholds[class] = at(class, steps/4)
			continue
		}
		best := steps
		for step := steps - 1; step >= 0; step-- {
			thresholds[class] = at(class, step)
			if c := cost(held.called(weighed, thresholds)); slices.Compare(c, least) < 0 {
				best, least = step, c
			}
		}
		thresholds[class] = at(class, best)
	}
	return thresholds, nil
}

// called returns each node's own prediction, unless its piece takes a class. Then the weighed
// probabilities still rank the piece's nodes, but that class is raised to be the likeliest.
func (n surroundings) called(weighed verdict, thresholds []float64) verdict {
	const margin = 0.01
	k, p := len(thresholds), slices.Clone(n.own)
	for first := 0; first < len(p); first += k {
		taken, most := -1, 0.0
		for class, share := range n.around[first:][:k] {
			if excess := float64(share) - thresholds[class]; excess >= most && thresholds[class] < 1 {
				taken, most = class, excess
			}
		}
		if taken < 0 {
			continue
		}
		row := p[first:][:k]
		copy(row, weighed[first:])
		if top := eval.Likeliest(row); top != taken {
			lift := row[top] - row[taken] + margin
			row[taken] += lift
			for class := range row {
				row[class] /= 1 + lift
			}
		}
	}
	return p
}
