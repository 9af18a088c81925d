package match

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sync"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
)

// intake reads the files into a sorter.
type intake struct {
	Options
	byNode *extsort.Records
	// With a file of names, rows wait in byID to meet their names.
	byID, names *extsort.Records

	workers []worker
	files   []format.Report
	lock    sync.Mutex
	columns map[int][]format.Spelling // of each file with a column for each class
}

type worker struct {
	key, twin []byte
	row       row
	truth     []int64 // rows by spelling
	undecided int64
	_         [64]byte // keeps workers off each other's cache lines
}

func newIntake(ctx context.Context, b budget.Budget, o Options, memory int64) *intake {
	in := &intake{
		Options: o, byNode: extsort.NewRecords(ctx, b, memory),
		workers: make([]worker, b.Threads), columns: map[int][]format.Spelling{},
	}
	if len(o.Names) > 0 {
		in.byID, in.names = extsort.NewRecords(ctx, b, memory), extsort.NewRecords(ctx, b, memory)
	}
	return in
}

func (in *intake) close() {
	in.byNode.Close()
	if in.names != nil {
		in.byID.Close()
		in.names.Close()
	}
}

func (in *intake) read(ctx context.Context, reader *format.Reader) error {
	if err := in.keep(reader.Predictions(ctx, in.Predictions, in.addPredictions)); err != nil {
		return err
	}
	predictions := in.files
	if err := in.keep(reader.Labels(ctx, in.Truth, in.addTruth)); err != nil {
		return err
	}
	if !slices.ContainsFunc(predictions, func(file format.Report) bool { return file.Rows > 0 }) {
		return fault.At(in.Predictions[0], 0, "there are no predictions")
	}
	if !slices.ContainsFunc(in.truthCounts(), func(rows int64) bool { return rows > 0 }) {
		return fault.At(in.Truth[0], 0, "no node has a class, so there is nothing to score")
	}
	if in.names == nil {
		return nil
	}
	if err := in.keep(reader.Names(ctx, in.Names, in.addNames)); err != nil {
		return err
	}
	return in.rename()
}

func (in *intake) keep(files []format.Report, err error) error {
	in.files = append(in.files, files...)
	return err
}

func (in *intake) place(origin *format.Origin, row int) place {
	return placeOf(len(in.files)+origin.Index, origin.Line(row))
}

func (in *intake) errorAt(at place, text string, args ...any) error {
	return fault.At(in.files[at.file()].File, at.line(), text, args...)
}

// conflict reports two lines that disagree about a node.
func (in *intake) conflict(a, b place, node, what string) error {
	first := min(a, b)
	return in.errorAt(max(a, b), "%q has another %s at %s:%d; keep one of them", node, what, in.files[first.file()].File, first.line())
}

// truthCounts returns the rows of the truth by spelling.
func (in *intake) truthCounts() (rows []int64) {
	for i := range in.workers {
		for spelling, n := range in.workers[i].truth {
			*grown(&rows, spelling) += n
		}
	}
	return rows
}

func grown(counts *[]int64, i int) *int64 {
	for len(*counts) <= i {
		*counts = append(*counts, 0)
	}
	return &(*counts)[i]
}

func (in *intake) addTruth(worker int, batch *format.Labels) error {
	w := &in.workers[worker]
	for i, class := range batch.Class {
		if class == format.NoLabel {
			w.undecided++
			continue
		}
		*grown(&w.truth, int(class))++
		w.row = appendRow(w.row[:0], truthForm, class, in.place(&batch.Origin, i), nil)
		if err := in.add(worker, &batch.Nodes, i); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) addPredictions(worker int, batch *format.Priors) error {
	w, width := &in.workers[worker], 0
	switch batch.Form {
	case format.Partial:
		width = 1
	case format.Full:
		width = len(batch.Columns)
		in.lock.Lock()
		in.columns[len(in.files)+batch.Index] = slices.Clone(batch.Columns)
		in.lock.Unlock()
	}
	for i := range batch.Nodes.Len() {
		flags, class, p := byte(batch.Form), format.NoLabel, batch.P[i*width:][:width]
		if len(batch.Class) > 0 {
			flags, class = flags|hasLabel, batch.Class[i]
		}
		if len(batch.Source) > 0 {
			flags |= isOutput | byte(batch.Source[i])<<sourceShift
		}
		if batch.Form == format.Full && math.IsNaN(float64(p[0])) {
			flags, p = flags&^formMask|byte(format.Hard), nil
		}
		if class == format.NoLabel && format.Form(flags&formMask) != format.Full {
			continue // no opinion
		}
		w.row = appendRow(w.row[:0], flags, class, in.place(&batch.Origin, i), p)
		if err := in.add(worker, &batch.Nodes, i); err != nil {
			return err
		}
	}
	return nil
}

// add files the worker's row under name i.
func (in *intake) add(worker int, nodes *name.List, i int) error {
	w := &in.workers[worker]
	if in.names != nil && w.row[0]&isOutput == 0 {
		w.key = nodes.AppendKey(w.key[:0], i)
		return in.byID.Add(worker, w.key, w.row)
	}
	return in.addByNode(worker, nodes, i)
}

const www = "www."

func (in *intake) addByNode(worker int, nodes *name.List, i int) error {
	w := &in.workers[worker]
	w.key = nodes.AppendKey(w.key[:0], i)
	if ref := nodes.Refs[i]; !ref.IsNumber() && !in.Reading.Names.Exact {
		if text := nodes.Bytes(ref); bytes.HasPrefix(text, []byte(www)) {
			var ok bool
			if w.twin, ok = name.AppendTwin(w.twin[:0], text); ok && len(w.twin) < len(text) && !bytes.HasPrefix(w.twin, []byte(www)) {
				w.key = name.AppendKey(w.key[:0], w.twin)
				w.row[0] |= isTwin
			}
		}
	}
	return in.byNode.Add(worker, w.key, w.row)
}

func (in *intake) addNames(worker int, batch *format.Names) error {
	w := &in.workers[worker]
	for i := range batch.IDs.Len() {
		w.key = batch.IDs.AppendKey(w.key[:0], i)
		w.row = batch.Names.AppendKey(appendRow(w.row[:0], 0, 0, in.place(&batch.Origin, i), nil), i)
		if err := in.names.Add(worker, w.key, w.row); err != nil {
			return err
		}
	}
	return nil
}

// rename moves the waiting rows on, each under the name of its id if it has one.
func (in *intake) rename() error {
	names := in.names.Cursor()
	defer names.Close()
	var id []byte
	var named row // the last line read of the names: a header, and a name's key
	more := names.Next()
	// advance reads the names up to an id, or with nil all that are left.
	advance := func(to []byte) error {
		for ; more && (to == nil || bytes.Compare(names.Key, to) <= 0); more = names.Next() {
			if named != nil && bytes.Equal(names.Key, id) && !bytes.Equal(names.Value[headerSize:], named[headerSize:]) {
				return in.conflict(named.place(), row(names.Value).place(), name.OfKey(id), "name")
			}
			id, named = append(id[:0], names.Key...), append(named[:0], names.Value...)
		}
		if !more {
			return names.Err()
		}
		return nil
	}
	var node name.List
	w := &in.workers[0]
	err := in.byID.Each(func(key, value []byte) error {
		if err := advance(key); err != nil {
			return err
		}
		if named != nil && bytes.Equal(key, id) {
			key = named[headerSize:]
		}
		node.Reset()
		node.AddKey(key)
		w.row = append(w.row[:0], value...)
		return in.addByNode(0, &node, 0)
	})
	if err != nil {
		return err
	}
	return advance(nil)
}
