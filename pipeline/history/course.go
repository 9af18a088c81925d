package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// Course returns the run as a revision on today's inputs starts from it, or a propagate.Unrevisable.
// That is propagate.ErrTooWide if too many edges have changed, whatever the run kept.
func (r *Run) Course(ctx context.Context, today *store.Snapshot, g *propagate.Graph) (*propagate.Past, error) {
	switch {
	case r.Inputs == nil || !today.Extends(r.Inputs):
		return nil, propagate.Unrevisable("the nodes have been numbered afresh")
	case !slices.Equal(today.Layers(), r.Inputs.Layers()):
		return nil, propagate.Unrevisable("the layers of edges have changed")
	}
	edges, err := today.EdgesSince(ctx, r.Inputs, g.Space().Workers(), propagate.MostChanges(g))
	switch {
	case errors.Is(err, store.ErrManyChanges):
		return nil, propagate.ErrTooWide
	case err != nil:
		return nil, err
	case !r.Nodes.Has(reachColumn):
		return nil, propagate.Unrevisable(fmt.Sprintf("run %d kept no course of its messages", r.Number))
	case r.Record.Report.Training != nil && !today.SameFeatures(r.Inputs):
		return nil, propagate.Unrevisable("the features have changed")
	}
	words, err := r.Words()
	if err != nil {
		return nil, err
	}
	return &propagate.Past{
		Transcript: words.Transcript, Nodes: r.Inputs.IDs(), Edges: edges,
		Read: func(first uint32, own, heard []float32, reached []propagate.Reached, degrees []uint32) error {
			return cmp.Or(r.Beliefs(first, own, heard), r.Nodes.Rows(reachColumn, first, len(reached), func(id uint32, row []byte) error {
				degree, n := binary.Uvarint(row)
				near, _ := binary.Uvarint(row[n:])
				degrees[id-first], reached[id-first] = uint32(degree), propagate.Reached(near)
				return nil
			}))
		},
		Pick: func(ids []uint32) ([]float32, error) { return r.PickTrace(words.Transcript, ids) },
	}, nil
}

func (f Fresh) reach() batchWriter {
	var (
		degrees []uint32
		reached []propagate.Reached
		row     []byte
	)
	return func(w *store.ColumnWriter, worker int, ids []uint32) (err error) {
		if degrees, err = f.Beliefs.Degrees.Pick(degrees[:0], worker, ids); err != nil {
			return err
		}
		reached, err = f.Beliefs.Reached.Pick(reached[:0], worker, ids)
		for i, near := range reached {
			row = binary.AppendUvarint(binary.AppendUvarint(row[:0], uint64(degrees[i])), uint64(near))
			w.Put(ids[i], row)
		}
		return err
	}
}

// writeRevision lays the rows that a revision changed over the trace of the run that it revised.
func writeRevision(tx *store.Tx, revised *Run, revision *propagate.Revision) error {
	w, width := tx.PatchRunColumn(revised.Nodes, traceColumn), revision.Width()
	for i, id := range revision.Nodes {
		w.Floats(id, revision.Rows[i*width:][:width])
	}
	return w.Close()
}
