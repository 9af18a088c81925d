package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

const (
	// enoughLinks pass a label on. More add nothing, since hubs link to all classes.
	enoughLinks = 10
	// halfDoubt is the number of labels at which doubt counts as its square root.
	// A fit to few labels is misled if they are all hard cases, and a fit to many is not.
	halfDoubt = 500
)

// Gains says how much the label of each unlabelled node would teach.
//
// The nodes of the highest gain are much alike, and the fit takes labels for a
// sample of the graph. So nodes are drawn at random, with chances that grow as
// the cube of the gain, and each predicted class gets its share of the draws.
type Gains struct {
	// A row holds the gain, from 0 to 1, and the node's rank in the draw: the higher, the sooner.
	shard.Column[float32]
	shares []int64 // of the classes, in units of 1/whole of a node
}

// Gains judges the probabilities that read fills in for a tile.
func (t *Task) Gains(ctx context.Context, read func(first uint32, p []float32) error) (_ Gains, err error) {
	g, k := t.Graph, len(t.Evidence.Classes)
	reach, err := t.reaches(ctx)
	if err != nil {
		return Gains{}, err
	}
	defer func() { err = errors.Join(err, reach.Close()) }()
	gains := Gains{shares: make([]int64, k)}
	if gains.Column, err = shard.NewColumn[float32](g.Layout, 2); err != nil {
		return gains, err
	}
	labels := float64(propagate.Total(t.Evidence.Given))
	eachTile := func(visit func(tile *shard.Tile, gain []float64, p []float32) error) error {
		return g.EachTile(ctx, func(tile *shard.Tile) error {
			gain, p := make([]float64, tile.Len), make([]float32, tile.Len*k)
			if err := read(uint32(tile.First), p); err != nil {
				return err
			}
			for v, r := range reach.Read(tile) {
				if r > 0 {
					gain[v] = float64(r) * exact.Pow(doubt(p[v*k:][:k]), labels/(labels+halfDoubt))
				}
			}
			return visit(tile, gain, p)
		})
	}

	const unit = 1 << 30
	totals := make([]int64, k) // of the cubes, by predicted class
	err = eachTile(func(_ *shard.Tile, gain []float64, p []float32) error {
		cubes, shares := make([]int64, k), make([]int64, k)
		for v, x := range gain {
			for class := 0; class < k && x > 0; class++ {
				shares[class] += int64(p[v*k+class] * whole)
			}
			cubes[eval.Likeliest(p[v*k:][:k])] += int64(x * x * x * unit)
		}
		for class := range k {
			atomic.AddInt64(&totals[class], cubes[class])
			atomic.AddInt64(&gains.shares[class], shares[class])
		}
		return nil
	})
	if err != nil {
		return gains, err
	}
	return gains, eachTile(func(tile *shard.Tile, gain []float64, p []float32) error {
		rows, hashes := gains.Write(tile), make([]uint64, tile.Len)
		err := t.Snapshot.Hashes(uint32(tile.First), hashes)
		for v, x := range gain {
			class := eval.Likeliest(p[v*k:][:k])
			// Dividing by an exponential draw ranks the nodes as drawing them one by one would.
			wait := -exact.Log2((float64(name.HashNumber((hashes[v]^t.Seed)>>1)>>12) + 0.5) / (1 << 52))
			rows[2*v], rows[2*v+1] = float32(x), float32(x*x*x*float64(gains.shares[class]+1)/float64(totals[class]+1)/wait)
		}
		return err
	})
}

// doubt is one where the two likeliest classes tie, and falls towards zero as one leads.
func doubt(p []float32) float64 {
	best, second, others := eval.Likeliest(p), float32(0), float32(leastChance)
	for class, chance := range p {
		if class != best {
			second, others = max(second, chance), others+chance
		}
	}
	return min(float64(second+others), 1)
}

// reaches returns how far a new label would carry from each node, from 0 to 1: it
// needs some links, and neighbours that no label has reached yet. It is 0 only for
// nodes that have a label or are gone.
func (t *Task) reaches(ctx context.Context) (reach shard.Column[float32], err error) {
	g, hop := t.Graph, links.Hop{Sides: []links.Side{links.BothWays}}
	degrees, err := g.Degrees(ctx)
	if err != nil {
		return reach, err
	}
	if reach, err = shard.NewColumn[float32](g.Layout, 1); err != nil {
		return reach, err
	}
	err = g.EachTile(ctx, func(tile *shard.Tile) error {
		labelled := reach.Write(tile)
		for v, fact := range t.Evidence.Facts.Read(tile) {
			labelled[v] = float32(count(fact.Flags&propagate.Labelled != 0))
		}
		return nil
	})
	if err != nil {
		return reach, err
	}
	near, err := hop.Means(ctx, g, reach)
	if err != nil {
		return reach, err
	}
	far, err := hop.Means(ctx, g, near)
	if err != nil {
		return reach, err
	}
	err = g.EachTile(ctx, func(tile *shard.Tile) error {
		rows, oneHop, twoHops, linked := reach.Write(tile), near.Read(tile), far.Read(tile), degrees.Total.Read(tile)
		for v, fact := range t.Evidence.Facts.Read(tile) {
			switch covered := oneHop[v] + oneHop[v] + twoHops[v]; {
			case fact.Flags&(propagate.Live|propagate.Labelled) != propagate.Live:
				rows[v] = 0
			case linked[v] == 0:
				rows[v] = 0.5 / enoughLinks
			default:
				rows[v] = float32(min(linked[v], enoughLinks)) / enoughLinks * max(1-covered, 0.05)
			}
		}
		return nil
	})
	return reach, errors.Join(err, near.Close(), far.Close())
}

// InTurn takes the predicted classes of nodes in the order of the draw. It returns
// the order in which every start of the list has each class's share, as far as there are nodes.
func (g Gains) InTurn(classes []int) (order []int) {
	drawn, due := make([]float64, len(g.shares)), make([]float64, len(classes))
	for i, class := range classes {
		order, due[i] = append(order, i), (drawn[class]+0.5)/float64(g.shares[class]+1)
		drawn[class]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(due[a], due[b]) })
	return order
}
