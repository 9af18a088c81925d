package store

import (
	"math"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/parallel"
)

const (
	// maxOverlays is the most overlays that a commit leaves on a base.
	maxOverlays = 4
	// foldShare says when overlays go into their base: once they hold a tenth as much as it does.
	foldShare = 10
)

// foldFrom returns the lowest set of a stack to merge with all above it, and whether
// a merge is due. Only overlays of like size are merged, so that an item is rewritten
// just a few times before it reaches the base.
func foldFrom(stack []set) (from int, ok bool) {
	if itemsOf(stack[1:])*foldShare > stack[0].Items {
		return 0, true
	}
	from = min(len(stack)-2, maxOverlays)
	for from > 1 && stack[from-1].Items <= 2*itemsOf(stack[from:]) {
		from--
	}
	return from, len(stack)-1 > maxOverlays
}

// fold merges overlays, which changes nothing that a snapshot reads.
func (t *Tx) fold() error {
	view := t.View()
	for name, l := range view.contents.Layers {
		if from, ok := foldFrom(l.Sets); ok {
			if err := t.foldLayer(view, name, from); err != nil {
				return err
			}
		}
	}
	for column, stack := range view.contents.Columns {
		if from, ok := foldFrom(plainSets(stack)); ok {
			w := t.writeColumn(column, from)
			if err := view.scan(stack[from:], 0, math.MaxUint32, func(r rows) error {
				for id, row := range r.all() {
					w.Put(id, row)
				}
				return t.Err()
			}); err != nil {
				return err
			}
			if err := w.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Tx) foldLayer(view *Snapshot, name string, from int) error {
	edges, err := view.plan([]edgeStack{{sets: view.contents.Layers[name].Sets[from:], keepRemoved: from > 0}})
	if err != nil {
		return err
	}
	w, batches := t.writeEdges(name, from), make([]curve.Batch, t.store.threads)
	if err := parallel.Ordered(t.ctx, len(batches), edges.Parts(),
		func(worker, part int) error { return edges.Read(part, &batches[worker]) },
		func(worker, _ int) error { return w.Append(batches[worker].Keys, batches[worker].Weights) },
	); err != nil {
		return err
	}
	return w.Close()
}
