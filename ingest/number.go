package ingest

import (
	"bytes"
	"encoding/binary"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

// numbered says how the small numbers of the links became ids.
type numbered struct {
	// unchanged says that each is its own id. Otherwise its slot is this one plus its rank.
	unchanged bool
	slot      uint64
	size      int
}

// walk gives ids to names that come in output order.
type walk struct {
	*job
	fold    *fold
	writer  *store.NameWriter
	pending name.List // new names that are not written yet
	next    uint32    // the id of the next new name

	// numbers holds the numbers that are not mentions, and upcoming is the next of them.
	numbers  *bitmap
	upcoming name.Ref
	rank     uint64
}

// number is the step that gives every node its id and its rows.
func (j *job) number() error {
	numbers := new(bitmap)
	if j.links != nil {
		numbers = j.links.numbers
		j.numbered.size = int(numbers.seal())
		j.numbered.slot = j.slots.reserve(j.numbered.size)
	}
	renamed, err := j.rename()
	if err != nil {
		return err
	}
	if j.numbered.unchanged = !renamed || j.numbered.size == 0; renamed {
		numbers = new(bitmap)
	}
	stage := progress.Start(j.ctx, "numbering nodes", 0)
	defer stage.End()
	w := &walk{job: j, fold: j.newFold(), writer: j.tx.WriteNames(), numbers: numbers, upcoming: numbers.next(0)}
	defer w.fold.features.close()
	w.next = w.writer.Next()
	assign := w.appendNames
	if j.renumber {
		assign = w.renumberAll
	}
	err = steps(assign, w.flush, w.writer.Close, w.fold.close, j.slots.seal)
	j.ids = int64(w.next)
	return err
}

// added gives the next id to the name that was last put in pending.
func (w *walk) added() (id uint32, err error) {
	if w.pending.Len() == span || len(w.pending.Text) > 1<<20 {
		err = w.flush()
	}
	w.next++
	return w.next - 1, err
}

func (w *walk) flush() error {
	defer w.pending.Reset()
	return w.writer.Append(&w.pending)
}

// renumberAll merges the mentions with the numbers. Ids rise, so rows are written as they come.
func (w *walk) renumberAll() error {
	var single name.List
	err := w.mentions.Each(func(key, value []byte) error {
		if !bytes.Equal(key, w.fold.key) {
			single.Reset()
			single.AddKey(key)
			if err := w.beginName(&single, key); err != nil {
				return err
			}
		}
		return w.fold.add(parseMention(value))
	})
	if err != nil {
		return err
	}
	return w.numbersBelow(noNumber)
}

func (w *walk) beginName(single *name.List, key []byte) error {
	if err := w.numbersBelow(single.Refs[0]); err != nil {
		return err
	}
	if w.upcoming == single.Refs[0] {
		return w.beginNumber(key)
	}
	w.pending.AddFrom(single, 0)
	id, err := w.added()
	if err != nil {
		return err
	}
	return w.fold.begin(id, key)
}

// numbersBelow makes nodes of the numbers before a name, which nothing else mentions.
func (w *walk) numbersBelow(end name.Ref) error {
	for w.upcoming < end {
		if err := w.beginNumber(nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) beginNumber(key []byte) error {
	w.pending.AddNumber(uint64(w.upcoming))
	id, err := w.added()
	if err == nil && (!w.numbered.unchanged || name.Ref(id) != w.upcoming) {
		err = w.fillNumber(id)
	}
	if err == nil {
		err = w.fold.begin(id, key)
	}
	w.fold.inputs |= byLinks
	w.upcoming = w.numbers.next(w.upcoming + 1)
	w.rank++
	return err
}

// fillNumber fills the slot of the upcoming number, and those that were left
// empty while every number was its own id.
func (w *walk) fillNumber(id uint32) error {
	if w.numbered.unchanged {
		w.numbered.unchanged = false
		for n, slot := w.numbers.next(0), w.numbered.slot; n < w.upcoming; n, slot = w.numbers.next(n+1), slot+1 {
			if err := w.slots.fill(slot, uint32(n)); err != nil {
				return err
			}
		}
	}
	return w.slots.fill(w.numbered.slot+w.rank, id)
}

// appendNames finds the mentions' names in the store, or adds them. Their ids do
// not rise, so the mentions are sorted again by id.
func (w *walk) appendNames() error {
	known, byID := w.newNameFinder(w.old), w.newRecords(3*w.eighth)
	var last, record []byte // the record's key is the id and the name's key
	err := w.mentions.Each(func(key, value []byte) error {
		if !bytes.Equal(key, last) {
			id, found, err := known.find(key)
			if err == nil && !found {
				w.pending.AddKey(key)
				id, err = w.added()
			}
			if err != nil {
				return err
			}
			record = append(binary.BigEndian.AppendUint32(record[:0], id), key...)
			last = record[4:]
		}
		return byID.Add(0, record, value)
	})
	if err != nil {
		return err
	}
	return byID.Each(func(record, value []byte) error {
		if !bytes.Equal(record[4:], w.fold.key) {
			if err := w.fold.begin(binary.BigEndian.Uint32(record), record[4:]); err != nil {
				return err
			}
		}
		return w.fold.add(parseMention(value))
	})
}

// nameFinder finds the ids of names whose keys are asked for in output order.
type nameFinder struct {
	names  *store.NameFinder
	wanted name.List
}

func (j *job) newNameFinder(s *store.Snapshot) *nameFinder {
	return &nameFinder{names: s.FindNames(j.ctx, j.budget.Threads)}
}

func (f *nameFinder) find(key []byte) (id uint32, found bool, err error) {
	f.wanted.Reset()
	f.wanted.AddKey(key)
	return f.names.Find(&f.wanted, 0)
}
