package history

import (
	"encoding/json"
	"fmt"

	"kith/propagate"
	"kith/store"
)

const (
	traceColumn      store.Column = "run/trace"
	transcriptColumn store.Column = "run/words"
)

// writeJSON writes a column of one row. Unlike the record, it is read only when it is needed.
func writeJSON[T any](w *store.ColumnWriter, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Put(0, text)
	return w.Close()
}

func readJSON[T any](r *Run, column store.Column, value *T) error {
	return r.Nodes.Rows(column, 0, 1, func(_ uint32, row []byte) error {
		if err := json.Unmarshal(row, value); err != nil {
			return fmt.Errorf("%s of run %d cannot be read: %w", column, r.Number, err)
		}
		return nil
	})
}

// Transcript returns what the run's messages meant, or nil if it has no trace.
func (r *Run) Transcript() (t *propagate.Transcript, err error) {
	err = readJSON(r, transcriptColumn, &t)
	return t, err
}

// PickTrace returns the trace's rows for some ids. As in the other Pick methods,
// the ids rise, and only the chunks that hold them are read.
func (r *Run) PickTrace(t *propagate.Transcript, ids []uint32) ([]float32, error) {
	rows := make([]float32, len(ids)*t.Width())
	return rows, r.Nodes.PickFloats(traceColumn, ids, rows)
}

// PickProbabilities returns a probability for each of some ids and each class.
func (r *Run) PickProbabilities(ids []uint32) ([]float32, error) {
	p := make([]float32, len(ids)*len(r.Record.Classes))
	return p, r.Nodes.PickFloats(chanceColumn, ids, p)
}

// PickLabels returns the class and the source of some ids.
func (r *Run) PickLabels(ids []uint32) ([]store.Class, []propagate.Source, error) {
	classes, sources := make([]store.Class, len(ids)), make([]propagate.Source, len(ids))
	return classes, sources, r.Nodes.Pick(labelColumn, ids, func(i int, row []byte) { classes[i], sources[i] = decodeLabel(row) })
}

func decodeLabel(row []byte) (store.Class, propagate.Source) {
	if len(row) == 1 {
		return store.NoClass, propagate.Source(row[0])
	}
	return store.Class(row[1]), propagate.Source(row[0])
}
