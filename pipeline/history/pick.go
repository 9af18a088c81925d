package history

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// Words says what a run's trace and reasons mean. Unlike the record, it is read only when it is needed.
type Words struct {
	Transcript *propagate.Transcript `json:"transcript,omitempty"` // if there is a trace
	Columns    []string              `json:"columns,omitempty"`    // if there are reasons
	Last       int                   `json:"last,omitempty"`       // as in learn.Reasons
}

func readJSON[T Words | learn.Learned](r *Run, column store.Column, value *T) error {
	return r.Nodes.Rows(column, 0, 1, func(_ uint32, row []byte) error {
		if err := json.Unmarshal(row, value); err != nil {
			return fmt.Errorf("%s of run %d cannot be read: %w", column, r.Number, err)
		}
		return nil
	})
}

// Words returns the run's words, which are empty if it has no trace or reasons.
func (r *Run) Words() (words Words, err error) {
	err = readJSON(r, wordsColumn, &words)
	return words, err
}

// Reasons returns the reasons that a node has, the strongest first.
func (r *Run) Reasons(id uint32) (reasons []learn.Reason, err error) {
	err = r.Nodes.Rows(reasonColumn, id, 1, func(_ uint32, row []byte) error {
		for field := range slices.Chunk(row, 4) {
			if both := binary.LittleEndian.Uint32(field); both>>16 != 0 {
				reasons = append(reasons, learn.Reason{Column: uint16(both), Amount: int16(both >> 16)})
			}
		}
		return nil
	})
	return reasons, err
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
