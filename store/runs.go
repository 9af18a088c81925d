package store

import (
	"encoding/json"
	"slices"
	"time"

	"kith.example/kith.git/internal/fault"
)

// Run is a kept run.
type Run struct {
	Number    int             `json:"number"` // from 1, never used twice
	Time      time.Time       `json:"time"`
	Published bool            `json:"published"` // it passed its gates
	Digest    string          `json:"digest"`    // Snapshot.Digest of its inputs
	Record    json.RawMessage `json:"record,omitempty"`
}

type keptRun struct {
	Run
	Contents contents `json:"contents"`
}

// KeepRun keeps a run of the transaction's inputs, with a record of the caller's
// making, and returns its number. The columns named, which the transaction has
// written, move to the run. A published run's inputs are what Rollback returns to.
func (t *Tx) KeepRun(record json.RawMessage, published bool, columns ...Column) (int, error) {
	if _, err := t.Snapshot(); err != nil {
		return 0, err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	m, inputs := &t.manifest, &t.manifest.Inputs
	kept := contents{Segments: inputs.Segments, Classes: inputs.Classes, Nodes: inputs.Nodes, Columns: map[Column][]columnSet{}}
	for _, column := range append([]Column{Named, GivenLabels, AssumedLabels}, columns...) {
		if stack, ok := inputs.Columns[column]; ok {
			kept.Columns[column] = stack
		}
	}
	for _, column := range columns {
		delete(inputs.Columns, column)
	}
	m.LastRun++
	run := Run{m.LastRun, time.Now().UTC().Truncate(time.Second), published, newSnapshot(t, m, *inputs).Digest(), slices.Clone(record)}
	m.Runs = stacked(m.Runs, keptRun{run, kept})
	if published {
		m.Published = new(inputs.clone())
	}
	return run.Number, nil
}

// Prune drops all but the newest keep runs and the last published one. It
// returns the numbers of those that it dropped.
func (t *Tx) Prune(keep int) (dropped []int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var kept []keptRun
	baseline, _ := t.manifest.lastPublished()
	for i, run := range t.manifest.Runs {
		if i >= len(t.manifest.Runs)-keep || run.Number == baseline.Number {
			kept = append(kept, run)
		} else {
			dropped = append(dropped, run.Number)
		}
	}
	t.manifest.Runs = kept
	return dropped
}

// ThinRuns takes some columns from every run but the newest and the last published one.
func (t *Tx) ThinRuns(columns ...Column) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	runs := slices.Clone(t.manifest.Runs)
	baseline, _ := t.manifest.lastPublished()
	for i := range len(runs) - 1 {
		if runs[i].Number != baseline.Number {
			runs[i].Contents = runs[i].Contents.clone()
			for _, column := range columns {
				delete(runs[i].Contents.Columns, column)
			}
		}
	}
	t.manifest.Runs = runs
}

// Rollback returns to the inputs of the last published run, with the blobs,
// notes and batch ids of that time, and returns that run.
func (t *Tx) Rollback() (Run, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	run, ok := t.manifest.lastPublished()
	if !ok {
		return run, fault.Usage.Errorf("the store %s has no published run to go back to", t.store.dir)
	}
	t.manifest.Inputs = t.manifest.Published.clone()
	return run, nil
}

func (m *manifest) lastPublished() (Run, bool) {
	for _, run := range slices.Backward(m.Runs) {
		if run.Published {
			return run.Run, true
		}
	}
	return Run{}, false
}

// LastPublished returns the newest run that was published, if there is one.
func (s *Snapshot) LastPublished() (Run, bool) { return s.manifest.lastPublished() }

// PublishedInputs returns the inputs of the last published run, or nil.
func (s *Snapshot) PublishedInputs() *Snapshot {
	if s.manifest.Published == nil {
		return nil
	}
	return newSnapshot(s.from, s.manifest, *s.manifest.Published)
}

// Runs returns the kept runs, oldest first.
func (s *Snapshot) Runs() []Run {
	runs := make([]Run, len(s.manifest.Runs))
	for i, run := range s.manifest.Runs {
		runs[i] = run.Run
	}
	return runs
}

// Run returns a kept run's own columns, with the names, nodes, classes and labels
// of its time; Extends tells whether its ids are still today's. It has no edges,
// priors or features.
func (s *Snapshot) Run(number int) (*Snapshot, error) {
	for _, run := range s.manifest.Runs {
		if run.Number == number {
			return newSnapshot(s.from, s.manifest, run.Contents), nil
		}
	}
	return nil, fault.Usage.Errorf("the store keeps no run %d; kith status lists its runs", number)
}
