package ingest

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/store"
)

// rowKind is an input with a row for each node.
type rowKind struct {
	what   string // also its flag
	input  store.Inputs
	column store.Column
}

var rowKinds = map[role]rowKind{
	asLabel:    {"labels", byLabels, store.StatedLabels},
	asPrior:    {"priors", byPriors, store.Priors},
	asFeatures: {"features", byFeatures, store.Features},
}

var rowRoles = []role{asLabel, asPrior, asFeatures}

// RulesOf adds to some rules those by which a store's links were named, so that
// later files name its nodes without repeating --level or --exact-names.
func RulesOf(s *store.Snapshot, rules name.Rules) name.Rules {
	kept := noteOf[name.Rules](s, rulesNote)
	rules.Exact, rules.Level = rules.Exact || kept.Exact, max(rules.Level, kept.Level)
	return rules
}

// reading runs the steps that need the reader.
func (j *job) reading(each ...func() error) (err error) {
	if rules := &j.options.Reading.Names; j.replaced&byLinks != 0 {
		setNote(j.tx, rulesNote, *rules)
		setNote(j.tx, undirectedNote, j.options.Reading.Undirected)
	} else {
		*rules = RulesOf(j.old, *rules)
		j.options.Reading.Undirected = j.options.Reading.Undirected || j.updating && noteOf[bool](j.old, undirectedNote)
	}
	j.options.Reading.Columns.ForLabels = len(j.options.Labels) > 0
	if j.reader, err = format.NewReader(j.options.Reading, j.budget); err != nil {
		return err
	}
	if err := steps(each...); err != nil {
		return errors.Join(err, j.reader.Close())
	}
	return j.reader.Close()
}

func (j *job) readRows(moreFeatures []FeatureSource) error {
	return steps(j.readLabels, j.readPriors, func() error { return j.readFeatures(append(featureFiles(j.options.Features), moreFeatures...)) })
}

// addRowFiles registers the files of a kind of rows, of which some must have
// stated something if they replace that kind.
func (j *job) addRowFiles(role role, reports []format.Report, stated bool) error {
	kind, first := rowKinds[role], len(j.files)
	if j.addFiles(kind.what, reports, source{role: role}); !stated && j.replaced&kind.input != 0 {
		return emptyInput(j.files[first:], kind.what)
	}
	return nil
}

func appendSpelling(dst []byte, s format.Spelling) []byte {
	return binary.LittleEndian.AppendUint16(dst, uint16(s))
}

func (j *job) classAt(payload []byte) store.Class {
	return store.Class(j.classes.Of(format.Spelling(binary.LittleEndian.Uint16(payload))))
}

func floatAt(data []byte, i int) float32 {
	return math.Float32frombits(binary.NativeEndian.Uint32(data[4*i:]))
}

func isClass(s format.Spelling) bool { return s != format.NoLabel }

func isNumber(x float32) bool { return !math.IsNaN(float64(x)) }

func (j *job) readLabels() error {
	if len(j.options.Labels) == 0 {
		return nil
	}
	var stated atomic.Bool
	first := len(j.sources)
	reports, err := j.reader.Labels(j.ctx, j.options.Labels, func(worker int, b *format.Labels) error {
		if slices.ContainsFunc(b.Class, isClass) {
			stated.Store(true)
		}
		return j.mentionRows(worker, first, &b.Origin, &b.Nodes, func(dst []byte, row int) []byte { return appendSpelling(dst, b.Class[row]) })
	})
	if err != nil {
		return err
	}
	return j.addRowFiles(asLabel, reports, stated.Load())
}

func (j *job) readPriors() error {
	if len(j.options.Priors) == 0 {
		return nil
	}
	var mutex sync.Mutex
	first, stated, columns := len(j.sources), false, map[int][]format.Spelling{}
	reports, err := j.reader.Priors(j.ctx, j.options.Priors, func(worker int, b *format.Priors) error {
		mutex.Lock()
		stated = stated || slices.ContainsFunc(b.Class, isClass) || b.Form == format.Full && slices.ContainsFunc(b.P, isNumber)
		if columns[b.Index] == nil {
			columns[b.Index] = slices.Clone(b.Columns)
		}
		mutex.Unlock()
		return j.mentionRows(worker, first, &b.Origin, &b.Nodes, func(dst []byte, row int) []byte { return appendPrior(dst, b, row) })
	})
	if err == nil {
		err = j.addRowFiles(asPrior, reports, stated)
	}
	if err != nil {
		return err
	}
	for file, classes := range columns {
		j.sources[first+file].classes = classes
	}
	return nil
}

// appendPrior appends the form of a prior, and then a class, a class and its
// probability, or a probability for each of the file's columns.
func appendPrior(dst []byte, b *format.Priors, row int) []byte {
	dst = append(dst, byte(b.Form))
	switch b.Form {
	case format.Full:
		return append(dst, raw.Bytes(b.P[row*len(b.Columns):][:len(b.Columns)])...)
	case format.Partial:
		return append(appendSpelling(dst, b.Class[row]), raw.Bytes(b.P[row:row+1])...)
	}
	return appendSpelling(dst, b.Class[row])
}
