package history

import (
	"cmp"
	"encoding/binary"

	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// Course returns the run as propagate.Revise starts from it, or nil if it kept too little for that.
func (r *Run) Course() (*propagate.Past, error) {
	if !r.Nodes.Has(reachColumn) || r.Inputs == nil {
		return nil, nil
	}
	words, err := r.Words()
	if err != nil {
		return nil, err
	}
	return &propagate.Past{
		Transcript: words.Transcript, Inputs: r.Inputs,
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
