package ingest

import (
	"fmt"
	"slices"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/store"
)

// fold makes each node's rows of its mentions, which come in any order. Nodes
// come in the order of their ids.
type fold struct {
	*job
	named, labels, priors *store.ColumnWriter
	before                *nodeCache // of the old store; nil when renumbering
	done                  uint32     // the ids before this one are written

	// The node at hand.
	open     bool
	id       uint32
	key      []byte
	inputs   store.Inputs
	listed   bool // a row of the table of names has come
	dropped  bool
	touched  store.Inputs // the kinds of rows that have come, withdrawals too
	rows     []rowCount
	label    store.Class
	labelAt  spot
	prior    priorFold
	features featureFold
}

// rowCount counts a node's rows in one source.
type rowCount struct {
	source      int
	line        uint64 // the first that states something
	all, stated int64
}

func (j *job) newFold() *fold {
	column := func(c store.Column, input store.Inputs) *store.ColumnWriter {
		if j.renumber || j.replaced&input != 0 {
			return j.tx.WriteColumn(c)
		}
		return j.tx.PatchColumn(c)
	}
	f := &fold{job: j, named: column(store.Named, 0), labels: column(store.StatedLabels, byLabels), priors: column(store.Priors, byPriors)}
	f.prior.p = make([]float32, len(j.classNames()))
	f.features = j.newFeatureFold(column(store.Features, byFeatures))
	if !j.renumber {
		f.before = newNodeCache(j.old)
		j.summary.hasGraph = j.old.Counts().Edges > 0 || j.old.BlobSize(namesBlob) > 0
	}
	return f
}

// begin ends the node at hand and starts the next.
func (f *fold) begin(id uint32, key []byte) error {
	if err := f.end(); err != nil {
		return err
	}
	f.open, f.id, f.key = true, id, append(f.key[:0], key...)
	f.inputs, f.touched, f.listed, f.dropped, f.rows = 0, 0, false, false, f.rows[:0]
	f.label, f.prior.class = store.NoClass, store.NoClass
	return nil
}

func (f *fold) add(m mention) (err error) {
	s, stated := f.sources[m.source], false
	switch s.role {
	case asNode, asEnd:
		if f.inputs |= s.names; s.names&byNames != 0 {
			f.summary.SharedNames += oneIf(f.listed)
			f.listed = true
		}
		if s.role == asEnd {
			err = f.slots.fill(m.place, f.id)
		}
		return err
	case asKept:
		if f.inputs |= store.Inputs(m.payload[0]); len(f.carried) > 0 {
			err = f.slots.fill(m.place, f.id)
		}
		return err
	case asRecrawled:
		return f.cuts.Add(0, cut(f.id, false))
	case asDropped:
		f.dropped, err = true, f.cuts.Add(0, cut(f.id, true))
	case asLabel:
		f.touched |= byLabels
		stated, err = f.addLabel(s, m)
	case asPrior:
		f.touched |= byPriors
		stated, err = f.addPrior(s, m)
	case asFeatures:
		if f.touched&byFeatures == 0 {
			f.features.reset()
		}
		f.touched |= byFeatures
		stated, err = f.addFeatures(s, m)
	}
	f.count(m, stated)
	return err
}

func (f *fold) count(m mention, stated bool) {
	i := slices.IndexFunc(f.rows, func(c rowCount) bool { return c.source == m.source })
	if i < 0 {
		i, f.rows = len(f.rows), append(f.rows, rowCount{source: m.source})
	}
	c := &f.rows[i]
	if c.all++; stated {
		if c.stated++; c.stated == 1 || m.place < c.line {
			c.line = m.place
		}
	}
}

func (f *fold) subject() string { return fmt.Sprintf("%q", name.OfKey(f.key)) }

func (f *fold) addLabel(s *source, m mention) (stated bool, err error) {
	class := store.Class(m.payload[0])
	if !s.stored {
		class = f.classAt(m.payload)
	}
	switch {
	case class == store.NoClass:
		return false, nil
	case f.label == store.NoClass:
		f.label, f.labelAt = class, m.spot()
	case f.label != class:
		names := f.classNames()
		err = f.clash(f.labelAt, m.spot(), f.subject()+" has two labels, "+both(names[f.label], names[class]), "a node has one class")
	}
	return true, err
}

func (f *fold) end() error {
	if !f.open {
		return nil
	}
	f.open = false
	var before store.Inputs
	if f.before != nil {
		if err := f.pass(f.id); err != nil {
			return err
		}
		var err error
		if before, _, err = f.before.at(f.id); err != nil {
			return err
		}
		if f.done++; f.dropped {
			f.touched |= byLabels | byPriors
		} else {
			f.inputs |= before &^ f.replaced &^ f.touched
		}
	}
	if f.touched != 0 {
		if err := f.writeRows(); err != nil {
			return err
		}
		if err := f.countRows(before); err != nil {
			return err
		}
	}
	if f.inputs != before {
		f.named.Named(f.id, f.inputs)
	}
	f.summary.hasGraph = f.summary.hasGraph || f.inputs&byGraph != 0
	return nil
}

// pass takes the replaced inputs from the nodes up to end, which have no mentions.
func (f *fold) pass(end uint32) error {
	for ; f.replaced != 0 && f.done < end; f.done++ {
		before, _, err := f.before.at(f.done)
		if err != nil {
			return err
		}
		if before&f.replaced != 0 {
			f.named.Named(f.done, before&^f.replaced)
		}
	}
	return nil
}

func (f *fold) writeRows() error {
	if f.touched&byLabels != 0 {
		if f.labels.Class(f.id, f.label); f.label != store.NoClass {
			f.inputs |= byLabels
		}
	}
	if f.touched&byPriors != 0 {
		if err := f.writePrior(); err != nil {
			return err
		}
	}
	if f.touched&byFeatures != 0 {
		return f.writeFeatures()
	}
	if f.dropped {
		f.features.w.Put(f.id, nil)
	}
	return nil
}

// countRows credits each source with the node's rows, as matched or not.
func (f *fold) countRows(before store.Inputs) error {
	// An update may overwrite the rows of any node that the store has.
	matched := f.inputs&byGraph != 0 || f.updating && before != 0
	for _, c := range f.rows {
		s := f.sources[c.source]
		s.stated += c.stated
		switch {
		case s.role == asDropped:
			s.file.Matched += c.all * oneIf(before != 0)
		case matched:
			s.join(c.all, c.stated)
		case c.stated > 0:
			if s.stray == nil || c.line < s.strayLine {
				s.stray, s.strayLine = append(s.stray[:0], f.key...), c.line
			}
			if s.role == asLabel {
				if err := f.addStray(f.key, c); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *source) join(rows, stated int64) {
	if s.joined += stated; s.file != nil {
		s.file.Matched += rows
	}
}

func (f *fold) close() error {
	return steps(f.end, func() error {
		if f.before == nil {
			return nil
		}
		return f.pass(uint32(f.old.IDs()))
	}, f.named.Close, f.labels.Close, f.priors.Close, f.features.w.Close)
}
