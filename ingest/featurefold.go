package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/store"
)

// featureFold is the features of the node at hand.
type featureFold struct {
	w     *store.ColumnWriter
	row   store.FeatureRow
	given []bool // by column: some row has had it, even if as missing
	at    []spot // by column: where its number comes from
	// whole is a row that cannot be joined cell by cell: a sparse one or the store's.
	whole          []byte
	wholeAt        spot
	sparse, stored bool
	older          *olderFeatures // nil unless stored cells may stay
}

func (j *job) newFeatureFold(w *store.ColumnWriter) featureFold {
	n := len(j.features.schema.Dense)
	f := featureFold{w: w, row: store.FeatureRow{Dense: make([]float32, n)}, given: make([]bool, n), at: make([]spot, n)}
	if j.features.partial {
		f.older = newOlderFeatures(j.old)
	}
	return f
}

func (f *featureFold) reset() {
	for i := range f.row.Dense {
		f.row.Dense[i], f.given[i] = missing, false
	}
	f.row.Index, f.row.Values, f.sparse, f.stored = f.row.Index[:0], f.row.Values[:0], false, false
}

func (f *featureFold) close() {
	if f.older != nil {
		f.older.stop()
	}
}

func (f *fold) addFeatures(s *source, m mention) (stated bool, err error) {
	r := &f.features
	if s.stored || s.table.sparse {
		if (r.sparse || r.stored) && !bytes.Equal(r.whole, m.payload) {
			return true, f.clash(r.wholeAt, m.spot(), f.subject()+" has two different rows of features", "keep one of them")
		}
		r.whole, r.wholeAt, r.stored, r.sparse = append(r.whole[:0], m.payload...), m.spot(), s.stored, !s.stored
		return true, nil
	}
	for i, column := range s.table.columns {
		if column.place < 0 {
			continue
		}
		r.given[column.place] = true
		value, cell := floatAt(m.payload, i), &r.row.Dense[column.place]
		if !isNumber(value) {
			continue
		}
		if s.table.categorical[i] {
			value = column.values[int(value)]
		}
		if isNumber(*cell) && *cell != value {
			advice := fmt.Sprintf("keep one of them, or pass --ignore-column %q", column.name)
			return true, f.clash(r.at[column.place], m.spot(), f.subject()+" has two values of "+column.name, advice)
		}
		// Adding zero turns -0 into 0, so that it does not matter which came last.
		*cell, r.at[column.place], stated = value+0, m.spot(), true
	}
	return stated, nil
}

func (f *fold) writeFeatures() error {
	r := &f.features
	if r.stored {
		f.inputs |= byFeatures
		r.w.Put(f.id, r.whole)
		return nil
	}
	if r.sparse {
		n := len(r.whole) / 8
		r.row.Index, r.row.Values = slices.Grow(r.row.Index, n)[:n], slices.Grow(r.row.Values, n)[:n]
		copy(raw.Bytes(r.row.Values), r.whole[copy(raw.Bytes(r.row.Index), r.whole):])
	}
	if r.older != nil && !f.dropped {
		if err := r.keepOlder(f.id); err != nil {
			return err
		}
	}
	if !r.sparse && !slices.ContainsFunc(r.row.Dense, isNumber) {
		r.w.Put(f.id, nil)
		return nil
	}
	f.inputs |= byFeatures
	r.w.Features(f.id, r.row)
	return nil
}

// keepOlder takes from the store the cells that the update's tables do not have.
func (f *featureFold) keepOlder(id uint32) error {
	older, found, err := f.older.find(id)
	if !found {
		return err
	}
	for i, value := range older.Dense {
		if !f.given[i] {
			f.row.Dense[i] = value
		}
	}
	if !f.sparse && len(older.Index) > 0 {
		f.row.Index, f.row.Values, f.sparse = append(f.row.Index, older.Index...), append(f.row.Values, older.Values...), true
	}
	return nil
}

// olderFeatures finds the stored rows of ids that are asked for in rising order.
type olderFeatures struct {
	wanted uint32
	id     int64 // of row; -1 at the start
	row    store.FeatureRow
	next   func() (uint32, bool)
	stop   func()
	err    error
}

var errEnough = errors.New("no more rows are wanted")

func newOlderFeatures(from *store.Snapshot) *olderFeatures {
	o := &olderFeatures{id: -1}
	o.next, o.stop = iter.Pull(func(yield func(uint32) bool) {
		o.err = from.Features(0, from.IDs(), func(id uint32, row store.FeatureRow) error {
			if o.row = row; id >= o.wanted && !yield(id) {
				return errEnough
			}
			return nil
		})
	})
	return o
}

func (o *olderFeatures) find(id uint32) (row store.FeatureRow, found bool, err error) {
	if o.wanted = id; o.id < int64(id) {
		next, ok := o.next()
		if !ok {
			return row, false, o.err
		}
		o.id = int64(next)
	}
	return o.row, o.id == int64(id), nil
}
