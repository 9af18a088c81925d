package learn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// split is a bounded sample of the checked labels, dealt into folds by group.
type split struct {
	eval.Crossed          // without predictions
	ids          []uint32 // of its rows, which go fold by fold
	groups       int
	// hiddenIn has one more than the fold of each labelled node whose group has
	// one, and zero elsewhere. So a fold also hides its groups' assumed labels.
	hiddenIn shard.Column[uint8]
}

// group is the nodes of a sample that share a fold.
type group struct {
	key, first uint64 // first is the hash of a member, and so follows the seed
	nodes      []heldNode
}

func (t *Task) newSplit(ctx context.Context, folds int, byDomain bool) (*split, error) {
	k := len(t.Evidence.Classes)
	held, err := t.holdBack(ctx, propagate.Given, min(50_000, 400_000/k))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(held.nodes, func(a, b heldNode) int { return cmp.Compare(a.id, b.id) })
	keys := make([]uint64, len(held.nodes))
	err = t.eachGroup(ctx, byDomain, func(*shard.Tile) func(int, uint64) {
		return func(id int, key uint64) {
			if i, found := slices.BinarySearchFunc(held.nodes, id, func(n heldNode, id int) int { return int(n.id) - id }); found {
				keys[i] = key
			}
		}
	})
	if err != nil {
		return nil, err
	}
	groups := groupsOf(held.nodes, keys)
	if len(groups) < folds {
		return nil, fault.Usage.Errorf("the checked labels form only %d groups, too few for %d folds; lower --folds or give more labels", len(groups), folds)
	}
	s, foldOf := &split{Crossed: eval.Crossed{Sample: eval.Sample{Classes: k}}, groups: len(groups)}, dealGroups(groups, folds, k)
	for fold := range uint8(folds) {
		for i, g := range groups {
			for j := 0; foldOf[g.key] == 1+fold && j < len(g.nodes); j++ {
				s.ids, s.Truth = append(s.ids, g.nodes[j].id), append(s.Truth, int32(g.nodes[j].class))
				s.Folds, s.Groups = append(s.Folds, fold), append(s.Groups, int32(i))
			}
		}
	}
	if s.hiddenIn, err = shard.NewColumn[uint8](t.Graph.Layout, 1); err != nil {
		return nil, err
	}
	return s, t.eachGroup(ctx, byDomain, func(tile *shard.Tile) func(int, uint64) {
		marks := s.hiddenIn.Write(tile)
		clear(marks)
		return func(id int, key uint64) { marks[id-tile.First] = foldOf[key] }
	})
}

// eachGroup visits the labelled nodes of each tile, on all workers, with the hash of their group's name.
func (t *Task) eachGroup(ctx context.Context, byDomain bool, enter func(*shard.Tile) func(id int, key uint64)) error {
	const batch = 8192 // the store decodes so many names at once
	return t.Graph.EachTile(ctx, func(tile *shard.Tile) error {
		var (
			names name.List
			text  []byte
		)
		first, visit := tile.First, enter(tile)
		for facts := range slices.Chunk(t.Evidence.Facts.Read(tile), batch) {
			if err := t.Snapshot.Names(uint32(first), len(facts), &names); err != nil {
				return err
			}
			for i, fact := range facts {
				if fact.Flags&propagate.Labelled == 0 {
					continue
				}
				if text = names.Append(text[:0], i); byDomain {
					text = name.RegisteredDomain(text)
				}
				visit(first+i, name.Hash(text))
			}
			first += len(facts)
		}
		return nil
	})
}

// groupsOf gathers the nodes that share a key, in an order that owes nothing to their ids.
func groupsOf(nodes []heldNode, keys []uint64) []*group {
	byKey := map[uint64]*group{}
	for i, key := range keys {
		if byKey[key] == nil {
			byKey[key] = &group{key: key}
		}
		byKey[key].nodes = append(byKey[key].nodes, nodes[i])
	}
	for _, g := range byKey {
		slices.SortFunc(g.nodes, func(a, b heldNode) int { return cmp.Compare(a.hash, b.hash) })
		g.first = g.nodes[0].hash
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *group) int {
		return cmp.Or(len(b.nodes)-len(a.nodes), cmp.Compare(a.first, b.first), cmp.Compare(a.key, b.key))
	})
}

// dealGroups gives each group, the largest first, to the fold that has the least
// of its classes so far. It returns one more than the fold of each key.
func dealGroups(groups []*group, folds, classes int) map[uint64]uint8 {
	foldOf, counts, sizes := map[uint64]uint8{}, make([]int, folds*classes), make([]int, folds)
	for _, g := range groups {
		best, least := 0, 0
		for fold := range folds {
			alike := 0
			for _, node := range g.nodes {
				alike += counts[fold*classes+int(node.class)]
			}
			if fold == 0 || cmp.Or(alike-least, sizes[fold]-sizes[best]) < 0 {
				best, least = fold, alike
			}
		}
		for _, node := range g.nodes {
			counts[best*classes+int(node.class)]++
		}
		foldOf[g.key], sizes[best] = uint8(1+best), sizes[best]+len(g.nodes)
	}
	return foldOf
}

// inFold returns the ids of a fold's rows.
func (s *split) inFold(fold uint8) []uint32 {
	first, _ := slices.BinarySearch(s.Folds, fold)
	end, _ := slices.BinarySearch(s.Folds, fold+1)
	return s.ids[first:end]
}

// hide takes the labels of a fold from the facts of a tile.
func (s *split) hide(fold uint8) func(*shard.Tile, []propagate.Fact, []float32) error {
	return func(tile *shard.Tile, facts []propagate.Fact, _ []float32) error {
		for v, mark := range s.hiddenIn.Read(tile) {
			if mark == 1+fold {
				facts[v].Flags, facts[v].Label = facts[v].Flags&^propagate.Labelled, 0
			}
		}
		return nil
	}
}
