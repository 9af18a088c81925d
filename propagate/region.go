package propagate

import (
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// region is the part of a graph that a revision has reached. It follows the edges that
// changed, and all links of its open nodes. The other nodes at their ends are its rim.
// Slices go by a node's slot, which is its place in nodes.
type region struct {
	rows
	beliefs   *Beliefs
	past      Past
	mostLinks int

	slots         map[uint32]int32
	nodes         []member
	before, after []float32 // rows of the trace, in the earlier run and today
	own, heard    []float32 // as in Beliefs
	links         []followed
	changed       map[shard.Link]bool // today's links that the earlier run lacked, as their lower node sees them
}

// member is a node of a region.
type member struct {
	id, degree           uint32
	reachedOnce, reached Reached
	open                 bool
}

// followed is an edge of a region.
type followed struct {
	ends [2]int32 // the slots of its lower and its higher node
	// types is how the lower node saw it in the earlier run, and sees it today.
	types [2]shard.Type
	round uint8 // that its messages have reached
}

// noLink is the type of an edge that does not exist.
const noLink shard.Type = 255

func newRegion(b *Beliefs, past Past) region {
	r := region{rows: newRows(len(past.Model.Classes)), beliefs: b, past: past, slots: map[uint32]int32{}, changed: map[shard.Link]bool{}}
	// Each link may bring a node, and a slice that grows is held twice.
	bytesPerLink := 2 * (64 + 4*(3*past.Width()+2*r.width) + 8*5*r.width)
	if r.mostLinks = int(b.graph.Space().Heap()) / bytesPerLink; !past.boundless {
		r.mostLinks = min(r.mostLinks, int(b.graph.Ends()/2/widestShare))
	}
	return r
}

func (r *region) row(rows []float32, slot int32) []float32 {
	return rows[int(slot)*r.past.Width():][:r.past.Width()]
}

func (r *region) evidence(rows []float32, slot int32) []float32 {
	return rows[int(slot)*r.width:][:r.width]
}

// slot returns the slot of a node, which joins the region if it must. It has no rows until load.
func (r *region) slot(id uint32) int32 {
	slot, ok := r.slots[id]
	if !ok {
		slot = int32(len(r.nodes))
		r.slots[id], r.nodes = slot, append(r.nodes, member{id: id})
	}
	return slot
}

// start follows the edges that changed, and returns the slots of the renewed nodes.
func (r *region) start(ctx context.Context, nodes []renewed, edges *store.EdgeChanges) (slots []int32, err error) {
	sides := [2]*curve.Batch{&edges.Before, &edges.After}
	kinds := [2][]shard.Type{shard.LowTypes(nil, sides[0]), shard.LowTypes(nil, sides[1])}
	for i, key := range edges.After.Keys {
		types := [2]shard.Type{noLink, noLink}
		for side, batch := range sides {
			if batch.Keys[i].Direction() != 0 {
				types[side] = kinds[side][i]
			}
		}
		lo, hi := key.Ends()
		if lo == hi || types[0] == types[1] {
			continue
		} else if types[1] != noLink && !slices.Contains(r.past.Types, types[1]) {
			return nil, Unrevisable("the graph has a new type of link")
		}
		r.changed[shard.Link{Node: lo, Neighbour: hi, Type: types[1]}] = true
		r.links = append(r.links, followed{ends: [2]int32{r.slot(lo), r.slot(hi)}, types: types})
	}
	for _, n := range nodes {
		slots = append(slots, r.slot(n.id))
	}
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	for i, n := range nodes {
		r.nodes[slots[i]].reached = n.reached
	}
	for _, l := range r.links {
		for _, slot := range l.ends {
			r.nodes[slot].degree += uint32(oneIf(l.types[1] != noLink)) - uint32(oneIf(l.types[0] != noLink))
		}
	}
	return slots, nil
}

// open follows all links of some nodes.
func (r *region) open(ctx context.Context, slots []int32) error {
	if len(slots) == 0 {
		return nil
	}
	ids, ends := make([]uint32, len(slots)), 0
	for i, slot := range slots {
		ids[i], ends = r.nodes[slot].id, ends+int(r.nodes[slot].degree)
	}
	if len(r.links)+ends > r.mostLinks {
		return ErrTooWide
	}
	slices.Sort(ids)
	links, err := r.beliefs.graph.Links(ctx, ids)
	if err != nil {
		return err
	}
	for _, l := range links {
		if l.Node > l.Neighbour {
			if _, twice := slices.BinarySearch(ids, l.Neighbour); twice {
				continue
			}
			l = shard.Link{Node: l.Neighbour, Neighbour: l.Node, Type: l.Type.Mirror()}
		}
		if lo, hi := r.slot(l.Node), r.slot(l.Neighbour); !r.nodes[lo].open && !r.nodes[hi].open && !r.changed[l] {
			r.links = append(r.links, followed{ends: [2]int32{lo, hi}, types: [2]shard.Type{l.Type, l.Type}})
		}
	}
	for _, slot := range slots {
		r.nodes[slot].open = true
	}
	return r.load(ctx)
}

// load gives the nodes that have joined their rows, as the earlier run left them.
func (r *region) load(ctx context.Context) error {
	first, b := len(r.own)/r.width, r.beliefs
	ids := make([]uint32, 0, len(r.nodes)-first)
	for _, n := range r.nodes[first:] {
		ids = append(ids, n.id)
	}
	var (
		reached []Reached
		degrees []uint32
		errs    [4]error
	)
	r.own, errs[0] = b.Own.Pick(r.own, 0, ids)
	r.heard, errs[1] = b.Heard.Pick(r.heard, 0, ids)
	reached, errs[2] = b.Reached.Pick(nil, 0, ids)
	degrees, errs[3] = b.Degrees.Pick(nil, 0, ids)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	for i, id := range ids {
		r.nodes[first+i] = member{id: id, degree: degrees[i], reachedOnce: reached[i], reached: reached[i]}
	}
	slices.Sort(ids)
	r.before = append(r.before, make([]float32, len(ids)*r.past.Width())...)
	workers := b.graph.Space().Workers()
	err := parallel.Each(ctx, workers, workers, func(_, i int) error {
		share := ids[i*len(ids)/workers : (i+1)*len(ids)/workers]
		rows, err := r.past.Pick(share)
		for i, id := range share {
			copy(r.row(r.before, r.slots[id]), r.row(rows, int32(i)))
		}
		return err
	})
	r.after = append(r.after, r.before[len(r.after):]...)
	return err
}
