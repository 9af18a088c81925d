package ingest

import (
	"sync/atomic"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/store"
)

// unlink finds the nodes that have lost their last edge.
func (u *updater) unlink() error {
	if !u.lostEdges {
		return nil
	}
	now := u.tx.View()
	named, nodes, ids := u.tx.PatchColumn(store.Named), newNodeCache(now), int64(now.IDs())
	kinds := byLinks
	if len(typeLayers(u.old)) > 0 {
		kinds |= byTypes
	}
	for first := int64(0); first < ids; first += u.windowIDs() {
		n := uint32(min(u.windowIDs(), ids-first))
		linked, typed := u.linked, make(marks, n/64+1)
		if u.linked = nil; linked == nil {
			linked = make(marks, n/64+1)
			if err := u.mark(now, []string{store.Links}, uint32(first), linked); err != nil {
				return err
			}
		}
		if err := u.mark(now, typeLayers(now), uint32(first), typed); err != nil {
			return err
		}
		for i := range n {
			lacks := kinds &^ linked.as(i, byLinks) &^ typed.as(i, byTypes)
			if lacks == 0 {
				continue
			}
			before, _, err := nodes.at(uint32(first) + i)
			if err != nil {
				return err
			}
			if before&lacks != 0 {
				named.Named(uint32(first)+i, before&^lacks)
			}
		}
	}
	return named.Close()
}

// marks has a bit for each id of a window.
type marks []atomic.Uint64

func (m marks) set(at uint32) {
	if bit := uint64(1) << (at % 64); int(at/64) < len(m) && m[at/64].Load()&bit == 0 {
		m[at/64].Or(bit)
	}
}

// as returns input if an id is marked, and else zero.
func (m marks) as(at uint32, input store.Inputs) store.Inputs {
	return store.Inputs(m[at/64].Load()>>(at%64)&1) * input
}

// mark marks the ids from first up that have an edge in some layers.
func (u *updater) mark(s *store.Snapshot, layers []string, first uint32, m marks) error {
	for _, layer := range layers {
		err := eachPart(u.ctx, u.budget.Threads, s, layer, func(_ int, b *curve.Batch) error {
			for _, key := range b.Keys {
				lo, hi := key.Ends()
				m.set(lo - first)
				m.set(hi - first)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
