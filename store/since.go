package store

import (
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/parallel"
)

// ErrManyChanges is returned where two snapshots differ by more than the caller can use.
var ErrManyChanges = errors.New("too much has changed")

// EdgeChanges lists the edges that differ between two snapshots, side by side. An
// edge that one of them lacks has no direction there. Both batches have Weights and Layers.
type EdgeChanges struct{ Before, After curve.Batch }

// EdgesSince compares the edges with those of an older snapshot that this one extends,
// and that has the same layers.
func (s *Snapshot) EdgesSince(ctx context.Context, older *Snapshot, workers, most int) (*EdgeChanges, error) {
	var all EdgeChanges
	for layer, name := range s.Layers() {
		before, after := older.contents.Layers[name].Sets, s.contents.Layers[name].Sets
		shared := 0
		for shared < min(len(before), len(after)) && before[shared].Sum == after[shared].Sum {
			shared++
		}
		if shared == max(len(before), len(after)) {
			continue
		}
		edges, err := s.plan([]edgeStack{{sets: before[shared:], keepRemoved: shared > 0}, {sets: after[shared:], keepRemoved: shared > 0}, {sets: before[:shared]}})
		if err != nil {
			return nil, err
		}
		parts := make([]comparedPart, workers)
		err = parallel.Ordered(ctx, workers, edges.Parts(), func(worker, i int) error { return parts[worker].read(edges, i) }, func(worker, _ int) error {
			if parts[worker].addDifferences(&all, uint8(layer)); len(all.After.Keys) > most {
				return ErrManyChanges
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return &all, nil
}

// comparedPart is a part of the sets that only one of two stacks has, and of those below that they share.
type comparedPart struct {
	sides  [2]curve.Batch
	shared curve.Batch
}

func (p *comparedPart) read(e *Edges, part int) error {
	lo, hi, a, b := e.Start(part), e.Start(part+1), &p.sides[0], &p.sides[1]
	if err := errors.Join(e.readStack(e.stacks[0], lo, hi, a), e.readStack(e.stacks[1], lo, hi, b)); err != nil {
		return err
	}
	if slices.Equal(a.Keys, b.Keys) && slices.Equal(a.Weights, b.Weights) {
		a.Reset()
		b.Reset()
		return nil
	}
	return e.readStack(e.stacks[2], lo, hi, &p.shared)
}

func (p *comparedPart) addDifferences(to *EdgeChanges, layer uint8) {
	sides, shared := [2]edgeCursor{{Batch: &p.sides[0]}, {Batch: &p.sides[1]}}, edgeCursor{Batch: &p.shared}
	for pair := min(sides[0].next(), sides[1].next()); pair != noPair; pair = min(sides[0].next(), sides[1].next()) {
		below := shared.take(pair, edge{key: pair})
		before, after := sides[0].take(pair, below), sides[1].take(pair, below)
		if before != after {
			before.appendTo(&to.Before, layer)
			after.appendTo(&to.After, layer)
		}
	}
}

type edge struct {
	key     curve.Key
	weights [2]curve.Weight
}

func (e edge) appendTo(b *curve.Batch, layer uint8) {
	b.Keys, b.Weights, b.Layers = append(b.Keys, e.key), append(b.Weights, e.weights), append(b.Layers, layer)
}

type edgeCursor struct {
	*curve.Batch
	at int
}

// noPair follows the last edge. It is no Pair, since it has a direction.
const noPair = ^curve.Key(0)

func (c *edgeCursor) next() curve.Key {
	if c.at == len(c.Keys) {
		return noPair
	}
	return c.Keys[c.at].Pair()
}

// take moves past a pair and returns its edge, or another if there is none.
func (c *edgeCursor) take(pair curve.Key, otherwise edge) edge {
	if c.at += curve.UpTo(c.Keys[c.at:], pair|3); c.at == 0 || c.Keys[c.at-1].Pair() != pair {
		return otherwise
	}
	return edge{c.Keys[c.at-1], c.WeightsOf(c.at - 1)}
}

// SameFeatures reports whether no feature has been written since an older snapshot that this one extends.
func (s *Snapshot) SameFeatures(older *Snapshot) bool {
	return slices.EqualFunc(s.contents.Columns[Features], older.contents.Columns[Features], func(a, b columnSet) bool { return a.Sum == b.Sum })
}
