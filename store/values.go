package store

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// The rows of the inputs' columns are:
//
//	Inputs         a varint
//	a class        one byte
//	floats         4 bytes each
//	features       a varint count of dense values, those as floats, then for each sparse one a varint gap in its index and a float

// Inputs has a bit for each kind of input that names a node. Their meanings are the writer's.
type Inputs uint64

// Class is an index into Snapshot.Classes, or one of these.
type Class int16

const (
	// NoClass stands for no label, or no prior.
	NoClass Class = -1
	// Soft stands for a prior that gives a probability for each class.
	Soft Class = -2
)

// Source says where a label comes from.
type Source uint8

// The sources of labels.
const (
	Unlabelled Source = iota
	Given
	Assumed
)

// FeatureRow holds one node's features.
type FeatureRow struct {
	Dense  []float32 // by Schema.Dense; NaN is missing
	Index  []uint32  // sparse columns, rising and below Schema.Sparse
	Values []float32 // by Index
}

// classColumns are the columns whose rows follow the list of classes.
var classColumns = []Column{StatedLabels, GivenLabels, AssumedLabels, Priors}

// Named writes which inputs name a node. With none the node is dead.
func (w *ColumnWriter) Named(id uint32, by Inputs) {
	if w.row = w.row[:0]; by != 0 {
		w.row = binary.AppendUvarint(w.row, uint64(by))
	}
	w.Put(id, w.row)
}

// Class writes a label, or a prior that names a class. NoClass withdraws it.
func (w *ColumnWriter) Class(id uint32, class Class) {
	if w.row = w.row[:0]; class >= 0 {
		w.row = append(w.row, byte(class))
	}
	w.Put(id, w.row)
}

// Floats writes a row of numbers: for a prior, the probability of each class.
func (w *ColumnWriter) Floats(id uint32, values []float32) {
	w.row = appendFloats(w.row[:0], values...)
	w.Put(id, w.row)
}

// FloatRows is Floats for the ids from first up, each with width values.
func (w *ColumnWriter) FloatRows(first uint32, width int, values []float32) {
	w.expect(first)
	w.floats = true
	for r, size := &w.rows, 4*width; len(values) > 0; {
		n := min(len(values)/width, w.room(size))
		for i := range n - 1 {
			r.ids, r.ends = append(r.ids, first+uint32(i)), append(r.ends, len(r.data)+size*(i+1))
		}
		r.data = appendFloats(r.data, values[:(n-1)*width]...)
		w.Floats(first+uint32(n-1), values[(n-1)*width:][:width]) // which ends a full chunk
		first, values = first+uint32(n), values[n*width:]
	}
}

// Features writes a node's features.
func (w *ColumnWriter) Features(id uint32, row FeatureRow) {
	w.row = appendFloats(binary.AppendUvarint(w.row[:0], uint64(len(row.Dense))), row.Dense...)
	before := uint32(0)
	for i, index := range row.Index {
		w.row = appendFloats(binary.AppendUvarint(w.row, uint64(index-before)), row.Values[i])
		before = index
	}
	w.Put(id, w.row)
}

func appendFloats(row []byte, values ...float32) []byte {
	start := len(row)
	row = slices.Grow(row, 4*len(values))[:start+4*len(values)]
	for i, value := range values {
		binary.LittleEndian.PutUint32(row[start+4*i:], math.Float32bits(value))
	}
	return row
}

func floatAt(row []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(row[4*i:]))
}

func readFloats(values []float32, row []byte) {
	for i := range min(len(values), len(row)/4) {
		values[i] = floatAt(row, i)
	}
}

func setAll[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

// Named reads which inputs name each node.
func (s *Snapshot) Named(first uint32, by []Inputs) error {
	clear(by)
	return s.fill(Named, first, len(by), func(r rows) {
		for id, row := range r.all() {
			if len(row) == 1 {
				by[id-first] = Inputs(row[0])
			} else {
				number, _ := binary.Uvarint(row)
				by[id-first] = Inputs(number)
			}
		}
	})
}

// Live reads whether any input names each node.
func (s *Snapshot) Live(first uint32, live []bool) error {
	clear(live)
	return s.fill(Named, first, len(live), func(r rows) {
		for id, row := range r.all() {
			live[id-first] = len(row) > 0
		}
	})
}

// Labels reads each node's checked label, or else its assumed one, or else NoClass.
func (s *Snapshot) Labels(first uint32, classes []Class, sources []Source) error {
	setAll(classes, NoClass)
	clear(sources)
	read := func(column Column, source Source) error {
		return s.fill(column, first, len(classes), func(r rows) {
			for id, row := range r.all() {
				if len(row) > 0 {
					classes[id-first], sources[id-first] = Class(row[0]), source
				}
			}
		})
	}
	return errors.Join(read(AssumedLabels, Assumed), read(GivenLabels, Given))
}

// Priors reads each node's prior: NoClass, a class, or Soft. Unless probabilities
// is nil it has a number for each node and class, which is zero where the prior is not Soft.
func (s *Snapshot) Priors(first uint32, classes []Class, probabilities []float32) error {
	setAll(classes, NoClass)
	clear(probabilities)
	k := len(s.contents.Classes)
	return s.fill(Priors, first, len(classes), func(r rows) {
		for id, row := range r.all() {
			switch i := int(id - first); {
			case len(row) == 1:
				classes[i] = Class(row[0])
			case len(row) > 1:
				if classes[i] = Soft; probabilities != nil {
					readFloats(probabilities[i*k:][:k], row)
				}
			}
		}
	})
}

// Floats reads a column of width numbers for each node, which are NaN where it has no row.
func (s *Snapshot) Floats(column Column, first uint32, width int, values []float32) error {
	setAll(values, float32(math.NaN()))
	return s.fill(column, first, len(values)/width, func(r rows) {
		for id, row := range r.all() {
			readFloats(values[int(id-first)*width:][:width], row)
		}
	})
}

// Features visits, in order, those of the n ids from first up that have features.
// A row is valid during the call.
func (s *Snapshot) Features(first uint32, n int, visit func(id uint32, row FeatureRow) error) error {
	row := FeatureRow{Dense: make([]float32, len(s.contents.Schema.Dense))}
	return s.Rows(Features, first, n, func(id uint32, raw []byte) error {
		r := varints(raw)
		dense := int(r.next())
		readFloats(row.Dense, r[:4*dense])
		setAll(row.Dense[min(dense, len(row.Dense)):], float32(math.NaN()))
		row.Index, row.Values = row.Index[:0], row.Values[:0]
		index := uint32(0)
		for r = r[4*dense:]; len(r) > 0; r = r[4:] {
			index += uint32(r.next())
			row.Index, row.Values = append(row.Index, index), append(row.Values, floatAt(r, 0))
		}
		return visit(id, row)
	})
}
