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
// and that has the same layers. Where the two share a base, it reads only
// the parts of it in which their overlays differ.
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
		edges, err := s.plan([]edgeStack{{sets: before}, {sets: after}})
		if err != nil {
			return nil, err
		}
		sides := make([]EdgeChanges, workers)
		err = parallel.Ordered(ctx, workers, edges.Parts(), func(worker, part int) error {
			return edges.readSides(part, shared, &sides[worker])
		}, func(worker, _ int) error {
			if all.addDifferences(&sides[worker], uint8(layer)); len(all.After.Keys) > most {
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

// readSides reads a part of two stacks whose lowest sets are shared, unless those above them are alike too.
func (e *Edges) readSides(part, shared int, sides *EdgeChanges) error {
	readFrom := func(level int) error {
		var errs [2]error
		for i, side := range []*curve.Batch{&sides.Before, &sides.After} {
			stack := edgeStack{sets: e.stacks[i].sets[level:], marks: e.stacks[i].marks[level:], keepRemoved: level > 0}
			errs[i] = e.readStack(stack, e.Start(part), e.Start(part+1), side)
		}
		return errors.Join(errs[:]...)
	}
	err := readFrom(shared)
	if err != nil || shared == 0 || slices.Equal(sides.Before.Keys, sides.After.Keys) && slices.Equal(sides.Before.Weights, sides.After.Weights) {
		return err
	}
	return readFrom(0)
}

func (c *EdgeChanges) addDifferences(sides *EdgeChanges, layer uint8) {
	const end = ^curve.Key(0)
	batches, at := [2]*curve.Batch{&sides.Before, &sides.After}, [2]int{}
	for {
		keys := [2]curve.Key{end, end}
		for i, b := range batches {
			if at[i] < len(b.Keys) {
				keys[i] = b.Keys[at[i]]
			}
		}
		if min(keys[0], keys[1]) == end {
			return
		}
		pair, weights := min(keys[0], keys[1]).Pair(), [2][2]curve.Weight{}
		for i, b := range batches {
			if keys[i].Pair() != pair {
				keys[i] = pair
				continue
			}
			weights[i] = b.WeightsOf(at[i])
			at[i]++
		}
		if keys[0] == keys[1] && weights[0] == weights[1] {
			continue
		}
		for i, b := range []*curve.Batch{&c.Before, &c.After} {
			b.Keys, b.Weights, b.Layers = append(b.Keys, keys[i]), append(b.Weights, weights[i]), append(b.Layers, layer)
		}
	}
}

// SameFeatures reports whether no feature has been written since an older snapshot that this one extends.
func (s *Snapshot) SameFeatures(older *Snapshot) bool {
	return slices.EqualFunc(s.contents.Columns[Features], older.contents.Columns[Features], func(a, b columnSet) bool { return a.Sum == b.Sum })
}
