package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"iter"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// Fresh is a run that has just been made.
type Fresh struct {
	Record  Record
	Learned learn.Learned
	Labels  *Labelling
	Beliefs *propagate.Beliefs // nil for a method that has none
	// Trace and Reasons explain the labels. Either may be nil.
	Trace   *propagate.Trace
	Reasons *learn.Reasons
	Revised *Run // if the beliefs are a revision
}

// Keep adds the run to a transaction, and returns its number.
func (f Fresh) Keep(ctx context.Context, tx *store.Tx, workers int, published bool) (int, error) {
	defer progress.Start(ctx, "keep the run", 0).End()
	record, err := json.Marshal(f.Record)
	if err != nil {
		return 0, err
	}
	floats := func(from floatRows) batchWriter {
		var values []float32
		return func(w *store.ColumnWriter, worker int, ids []uint32) (err error) {
			if values, err = from.Pick(values[:0], worker, ids); err == nil {
				w.FloatRows(ids[0], from.Width(), values)
			}
			return err
		}
	}
	columns, writers := []store.Column{chanceColumn, labelColumn}, []batchWriter{floats(f.Labels.P), f.labels()}
	if f.Beliefs != nil {
		columns, writers = append(columns, heardColumn, ownColumn), append(writers, floats(f.Beliefs.Heard), floats(f.Beliefs.Own))
		if f.Beliefs.HasCourse() {
			columns, writers = append(columns, reachColumn), append(writers, f.reach())
		}
	}
	var words Words
	if f.Trace.Noted() {
		words.Transcript = &f.Trace.Transcript
		// It is the widest, and goes first lest one worker run on alone with it.
		columns, writers = slices.Insert(columns, 0, traceColumn), slices.Insert(writers, 0, floats(f.Trace))
	}
	if f.Reasons != nil {
		words.Columns, words.Last = f.Reasons.Names, f.Reasons.Last
		columns, writers = append(columns, reasonColumn), append(writers, f.reasons())
	}
	err = parallel.Each(ctx, workers, len(columns), func(worker, i int) (err error) {
		w := tx.WriteColumn(columns[i])
		for ids := range idRanges(f.Labels.Nodes.IDs()) {
			if err = cmp.Or(writers[i](w, worker, ids), tx.Err()); err != nil {
				break
			}
		}
		return cmp.Or(err, w.Close())
	})
	if err == nil && f.Revised != nil {
		words.Transcript = &f.Beliefs.Revision.Transcript
		columns, err = append(columns, traceColumn), writeRevision(tx, f.Revised, f.Beliefs.Revision)
	}
	if err == nil {
		columns, err = append(columns, wordsColumn), writeJSON(tx.WriteColumn(wordsColumn), words)
	}
	if err == nil {
		columns, err = append(columns, learnedColumn), writeJSON(tx.WriteColumn(learnedColumn), f.Learned)
	}
	if fit := f.Record.Report.Fit; err == nil && fit != nil {
		columns, err = append(columns, sampleColumn), writeSample(tx.WriteColumn(sampleColumn), fit.Sample)
	}
	if err != nil {
		return 0, err
	}
	number, err := tx.KeepRun(record, published, columns...)
	tx.ThinRuns(ownColumn, heardColumn, traceColumn, reachColumn, reasonColumn, wordsColumn)
	return number, err
}

// floatRows has a row of numbers for each node.
type floatRows interface {
	Width() int
	Pick(dst []float32, worker int, ids []uint32) ([]float32, error)
}

// batchWriter writes the rows of some consecutive nodes.
type batchWriter func(w *store.ColumnWriter, worker int, ids []uint32) error

func (f Fresh) labels() batchWriter {
	var (
		classes []store.Class
		sources []propagate.Source
		row     [2]byte
	)
	return func(w *store.ColumnWriter, worker int, ids []uint32) (err error) {
		if classes, err = f.Labels.Labels.Pick(classes[:0], worker, ids); err != nil {
			return err
		}
		sources, err = f.Labels.Sources.Pick(sources[:0], worker, ids)
		for i, source := range sources {
			if row = [2]byte{byte(source), byte(classes[i])}; classes[i] >= 0 {
				w.Put(ids[i], row[:])
			} else if source != propagate.Absent {
				w.Put(ids[i], row[:1])
			}
		}
		return err
	}
}

func writeSample(w *store.ColumnWriter, s eval.Sample) error {
	for i, truth := range s.Truth {
		row := []float32{float32(truth), 1}
		if s.Weights != nil {
			row[1] = s.Weights[i]
		}
		w.Floats(uint32(i), append(row, s.P[i*s.Classes:][:s.Classes]...))
	}
	return w.Close()
}

// batchRows bounds the nodes whose rows are held at once.
const batchRows = 2048

// idRanges yields the ids below n, a batch at a time. A batch lasts until the next.
func idRanges(n int) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		ids := make([]uint32, batchRows)
		for first := 0; first < n; first += batchRows {
			for i := range ids {
				ids[i] = uint32(first + i)
			}
			if !yield(ids[:min(batchRows, n-first)]) {
				return
			}
		}
	}
}

func (f Fresh) reasons() batchWriter {
	var (
		reasons []learn.Reason
		row     []byte
	)
	return func(w *store.ColumnWriter, worker int, ids []uint32) (err error) {
		reasons, err = f.Reasons.Pick(reasons[:0], worker, ids)
		for i := 0; err == nil && i < len(ids); i++ {
			row = row[:0]
			for _, reason := range reasons[i*f.Reasons.Width():][:f.Reasons.Width()] {
				row = binary.LittleEndian.AppendUint32(row, uint32(reason.Column)|uint32(reason.Amount)<<16)
			}
			w.Put(ids[i], row)
		}
		return err
	}
}

// writeJSON writes a column of one row.
func writeJSON[T Words | learn.Learned](w *store.ColumnWriter, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Put(0, text)
	return w.Close()
}
