package learn

import (
	"cmp"
	"context"
	"slices"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// folds is the number of parts that held-back nodes are dealt into.
const folds = 5

// heldBack is a bounded sample of nodes to score runs on. Which nodes are in
// it, their order and their folds depend only on their names and the seed.
type heldBack struct {
	kind  propagate.Flags // Given, or Prior where labels are too few
	nodes []heldNode
}

type heldNode struct {
	hash  uint64
	id    uint32
	class uint8 // its label, or its hard prior
	fold  uint8
}

// holdBack draws at most so many of the nodes that have a flag. Unless
// the flag is that of a label, it draws unlabelled nodes only.
func (t *Task) holdBack(ctx context.Context, kind propagate.Flags, most int) (*heldBack, error) {
	byHash := func(a, b heldNode) int { return cmp.Compare(a.hash, b.hash) }
	lowest := func(nodes []heldNode) []heldNode {
		slices.SortFunc(nodes, byHash)
		return nodes[:min(most, len(nodes))]
	}
	type draw struct {
		nodes  []heldNode
		above  uint64 // no node with a hash above this is wanted, once it is set
		hashes []uint64
	}
	draws, salt := make([]draw, t.Graph.Space().Workers()), name.HashNumber(t.Seed>>1)+t.Seed&1
	err := t.Graph.EachTile(ctx, func(tile *shard.Tile) error {
		d, facts := &draws[tile.Worker], t.Evidence.Facts.Read(tile)
		wanted := func(f propagate.Fact) bool {
			return f.Flags&kind != 0 && (kind&propagate.Labelled != 0 || f.Flags&propagate.Labelled == 0)
		}
		if !slices.ContainsFunc(facts, wanted) {
			return nil
		}
		d.hashes = slices.Grow(d.hashes[:0], tile.Len)[:tile.Len]
		if err := t.Snapshot.Hashes(uint32(tile.First), d.hashes); err != nil {
			return err
		}
		for v, fact := range facts {
			hash := name.HashNumber((d.hashes[v] ^ salt) >> 1)
			if !wanted(fact) || d.above != 0 && hash > d.above {
				continue
			}
			class := fact.Guess
			if kind&propagate.Labelled != 0 {
				class = fact.Label
			}
			if d.nodes = append(d.nodes, heldNode{hash: hash, id: uint32(tile.First + v), class: class}); len(d.nodes) >= 2*most {
				d.nodes = lowest(d.nodes)
				d.above = d.nodes[most-1].hash
			}
		}
		return nil
	})
	h := &heldBack{kind: kind}
	for _, d := range draws {
		h.nodes = lowest(append(h.nodes, d.nodes...))
	}
	// Dealing each class in turn gives every fold its share of the rare ones.
	slices.SortStableFunc(h.nodes, func(a, b heldNode) int { return cmp.Compare(a.class, b.class) })
	for i := range h.nodes {
		h.nodes[i].fold = uint8(i % folds)
	}
	return h, err
}

// fold returns the nodes of one fold, and what hides them.
func (h *heldBack) fold(fold int) (nodes []heldNode, hidden propagate.Hidden) {
	hidden.Flags = h.kind
	for _, node := range h.nodes {
		if int(node.fold) == fold {
			nodes, hidden.Nodes = append(nodes, node), append(hidden.Nodes, node.id)
		}
	}
	slices.Sort(hidden.Nodes)
	return nodes, hidden
}

func idsOf(nodes []heldNode) []uint32 {
	ids := make([]uint32, len(nodes))
	for i, node := range nodes {
		ids[i] = node.id
	}
	return ids
}
