package history

import (
	"math"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

const (
	labelColumn   store.Column = "run/labels"
	chanceColumn  store.Column = "run/p"
	ownColumn     store.Column = "run/own"
	heardColumn   store.Column = "run/heard"
	learnedColumn store.Column = "run/model"
	traceColumn   store.Column = "run/trace"
	reachColumn   store.Column = "run/reach"
	reasonColumn  store.Column = "run/reasons"
	wordsColumn   store.Column = "run/words"
	sampleColumn  store.Column = "run/sample"
)

// Run is a kept run. It lasts as long as the snapshot that it was opened from.
//
// Methods that take a first id fill their slices for the ids from first up. Each
// call decodes chunks of up to 8,192 nodes, so ask for long ranges.
type Run struct {
	store.Run
	Record Record
	// Nodes has the names, classes and checked labels of the run's time.
	Nodes *store.Snapshot
	// Inputs has its links, priors and features too, under the same ids. It is nil
	// unless the run is the last published one or its inputs are still today's.
	Inputs *store.Snapshot
}

// Open opens a kept run, or with the number 0 the last published one. The
// snapshot may be that of a store.Reader, which needs no lock.
func Open(s *store.Snapshot, number int) (*Run, error) {
	published, ok := s.LastPublished()
	if number == 0 {
		if !ok {
			return nil, fault.Usage.Errorf("the store has no published run; make one with kith propagate")
		}
		number = published.Number
	}
	nodes, err := s.Run(number)
	if err != nil {
		return nil, err
	}
	runs := s.Runs()
	r := &Run{Run: runs[slices.IndexFunc(runs, func(r store.Run) bool { return r.Number == number })], Nodes: nodes}
	switch r.Digest {
	case published.Digest:
		r.Inputs = s.PublishedInputs()
	case s.Digest():
		r.Inputs = s
	}
	r.Record, err = decode(number, r.Run.Record)
	return r, err
}

// Before opens the last run that was published before the given number and is
// still kept. It returns nil if there is none.
func Before(s *store.Snapshot, number int) (*Run, error) {
	for _, run := range slices.Backward(s.Runs()) {
		if run.Published && run.Number < number {
			return Open(s, run.Number)
		}
	}
	return nil, nil
}

// Baseline opens the last published run, or returns nil if there is none.
func Baseline(s *store.Snapshot) (*Run, error) { return Before(s, math.MaxInt) }

// Labels reads each node's class, or store.NoClass, and its source.
func (r *Run) Labels(first uint32, classes []store.Class, sources []propagate.Source) error {
	for i := range classes {
		classes[i], sources[i] = store.NoClass, propagate.Absent
	}
	return r.Nodes.Rows(labelColumn, first, len(classes), func(id uint32, row []byte) error {
		classes[id-first], sources[id-first] = decodeLabel(row)
		return nil
	})
}

// Probabilities reads a probability for each node and class.
func (r *Run) Probabilities(first uint32, p []float32) error {
	return r.Nodes.Floats(chanceColumn, first, len(r.Record.Classes), p)
}

// HasBeliefs reports whether the run has what Beliefs reads.
func (r *Run) HasBeliefs() bool { return r.Nodes.Has(heardColumn) }

// Beliefs reads the Own and Heard of the run's propagate.Beliefs, in rows of propagate.Width.
func (r *Run) Beliefs(first uint32, own, heard []float32) error {
	width := propagate.Width(len(r.Record.Classes))
	if err := r.Nodes.Floats(ownColumn, first, width, own); err != nil {
		return err
	}
	return r.Nodes.Floats(heardColumn, first, width, heard)
}

// Learned returns the run's model, with any trained classifiers.
func (r *Run) Learned() (l learn.Learned, err error) {
	err = readJSON(r, learnedColumn, &l)
	return l, err
}

// Sample returns what the run's method predicted for labels that were held back
// from it. It has no rows if none were.
func (r *Run) Sample() (eval.Sample, error) {
	sample, rows := eval.Sample{Classes: len(r.Record.Classes)}, 0
	if err := r.Nodes.Rows(sampleColumn, 0, math.MaxInt32, func(uint32, []byte) error { rows++; return nil }); err != nil {
		return sample, err
	}
	width := 2 + sample.Classes
	values := make([]float32, rows*width)
	err := r.Nodes.Floats(sampleColumn, 0, width, values)
	for row := range slices.Chunk(values, width) {
		sample.Add(int(row[0]), row[2:])
		sample.Weights = append(sample.Weights, row[1])
	}
	return sample, err
}
