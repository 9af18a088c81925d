package propagate

import (
	"context"
	"math/bits"
	"slices"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// Link is an edge as one of its nodes sees it.
type Link struct {
	Node, Neighbour uint32
	Type            shard.Type
}

// Mirror returns the link as the neighbour sees it.
func (l Link) Mirror() Link { return Link{l.Neighbour, l.Node, l.Type.Mirror()} }

// StoredLinks visits every edge of some nodes, which rise, without a layout. Edges come
// one at a time in the order of the curve, as their lower node sees them. Loops
// carry no message, and are left out.
func StoredLinks(ctx context.Context, s *store.Snapshot, nodes []uint32, workers int, visit func(Link) error) error {
	edges, err := s.Edges()
	if err != nil {
		return err
	}
	type scratch struct {
		batch curve.Batch
		ends  [][2]uint32
		links []Link
	}
	parts, wanted, scratches := edges.Touching(nodes...), newNodeSet(nodes), make([]scratch, workers)
	return parallel.Ordered(ctx, workers, len(parts), func(worker, i int) error {
		w := &scratches[worker]
		if err := edges.Read(parts[i], &w.batch); err != nil {
			return err
		}
		w.ends, w.links = slices.Grow(w.ends[:0], len(w.batch.Keys))[:len(w.batch.Keys)], w.links[:0]
		curve.Ends(w.ends, w.batch.Keys)
		for at := wanted.next(w.ends, 0); at < len(w.ends); at = wanted.next(w.ends, at+1) {
			if lo, hi := w.ends[at][0], w.ends[at][1]; lo != hi && (wanted.has(lo) || wanted.has(hi)) {
				w.links = append(w.links, Link{lo, hi, shard.LowType(&w.batch, at)})
			}
		}
		return nil
	}, func(worker, _ int) error {
		for _, link := range scratches[worker].links {
			if err := visit(link); err != nil {
				return err
			}
		}
		return nil
	})
}

// nodeSet holds rising ids, with a bit for the low part of each that rules most others out.
type nodeSet struct {
	ids  []uint32
	bits []uint64
}

func newNodeSet(ids []uint32) nodeSet {
	s := nodeSet{ids, make([]uint64, 4<<bits.Len(uint(min(max(len(ids), 1<<8), 1<<15))))}
	for _, id := range ids {
		s.bits[int(id>>6)&(len(s.bits)-1)] |= 1 << (id & 63)
	}
	return s
}

func (s nodeSet) bit(id uint32) uint64 { return s.bits[int(id>>6)&(len(s.bits)-1)] >> (id & 63) & 1 }

func (s nodeSet) has(id uint32) bool {
	if s.bit(id) == 0 {
		return false
	}
	_, found := slices.BinarySearch(s.ids, id)
	return found
}

// next returns the first edge, from some place on, that may have an end in the set.
func (s nodeSet) next(ends [][2]uint32, at int) int {
	for at < len(ends) && s.bit(ends[at][0])|s.bit(ends[at][1]) == 0 {
		at++
	}
	return at
}
