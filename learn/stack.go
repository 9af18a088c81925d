package learn

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate/model"
)

// stack is a chain of trained classifiers. Each gives every node an opinion, which
// the next reads in place of the priors; the last gives the answer. It is saved
// as the Stack of the model that its beliefs come from.
type stack struct {
	Method  string    `json:"method"`
	Classes []string  `json:"classes"`
	Shares  []float64 `json:"shares"`
	Stages  []*stage  `json:"stages"`
	// Sweeps, if not zero, makes the last stage the conditional of a Gibbs sampler.
	Sweeps    int        `json:"gibbs_sweeps,omitempty"`
	Positives *positives `json:"positives,omitempty"`
}

// Trained returns all that the method learned, as one value that can be saved.
// As the Model of a Task it labels this crawl or another without any training.
// It is nil for a method that learns nothing to keep.
func (r *Result) Trained() (_ *model.Model, err error) {
	if r.stacker == nil {
		return r.Model, nil
	}
	m := *r.Model
	m.Stack, err = json.Marshal(r.stacker.stack)
	return &m, err
}

// Stacked reports whether trained classifiers gave the answer. If not, and
// there is a Model, passing messages under it did.
func (r *Result) Stacked() bool { return r.stacker != nil }

// loadStack reads the stack of the task's model, and refuses one that does not fit the data.
func (t *Task) loadStack() (*stack, error) {
	var s stack
	err := json.Unmarshal(t.Model.Stack, &s)
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, fault.BadInput.Errorf(`the model's "stack" is damaged: %w; train it again with --save-model`, err)
	}
	if !slices.EqualFunc(s.Classes, t.Evidence.Classes, strings.EqualFold) {
		return nil, fault.BadInput.Errorf("the stack was trained on the classes %s, and the data have %s", strings.Join(s.Classes, ", "), strings.Join(t.Evidence.Classes, ", "))
	}
	stored := ownColumns(t.Snapshot.Schema())
	for _, st := range s.Stages {
		if slices.Contains(st.Signals, ownPriors) && !t.hasPriors() {
			return nil, fault.BadInput.Errorf("the stack was trained with priors, and the data have none; add --priors, or train without --model")
		}
		for _, column := range slices.Concat(st.Features, st.Averaged) {
			if !slices.Contains(stored, column) {
				return nil, fault.BadInput.Errorf("the stack was trained with the %s, which the data lack; add --features, or train without --model", column)
			}
		}
	}
	return &s, nil
}

func (s *stack) check() error {
	const mostSweeps = 1 << 20
	k := len(s.Classes)
	switch u := s.Positives; {
	case k < 2 || !sharesFit(s.Shares, k):
		return errors.New("it needs a share above zero for each class")
	case len(s.Stages) == 0 || s.Sweeps < 0 || s.Sweeps > mostSweeps:
		return errors.New("it has no stages, or its sweeps are out of range")
	case u != nil && (k != 2 || u.Class < 0 || u.Class > 1 || u.Hidden <= 0 || u.Odds <= 0):
		return errors.New("its positives need one of two classes, a share and odds")
	}
	for i, st := range s.Stages {
		if err := s.checkStage(st); err != nil {
			return fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return nil
}

func sharesFit(shares []float64, classes int) bool {
	return len(shares) == classes && slices.Min(shares) > 0 && slices.Max(shares) <= 1
}

func (s *stack) checkStage(st *stage) error {
	if st == nil || st.Full == nil {
		return errors.New("it has no classifier")
	}
	for _, name := range st.Signals {
		if _, known := signalNamed(name); !known {
			return fmt.Errorf("there is no signal %q", name)
		}
	}
	if slices.Contains(st.Signals, neighbourFeatures) != (len(st.Averaged) > 0) {
		return errors.New("its averaged features do not fit its signals")
	}
	if st.Bare != nil {
		if slices.ContainsFunc(slices.Concat(st.Bare.Columns, st.Scarce), func(c string) bool { return !slices.Contains(st.Full.Columns, c) }) {
			return errors.New("its classifiers do not share their columns")
		}
		if err := s.checkClassifier(st.Bare, st.Signals); err != nil {
			return err
		}
	}
	return s.checkClassifier(st.Full, st.Signals)
}

func (s *stack) checkClassifier(c *classifier, signals []string) error {
	k := len(s.Classes)
	if !sharesFit(c.Shares, k) || c.Calibration == nil || len(c.Calibration.Bias) != k {
		return errors.New("a classifier needs a share and a bias for each class")
	}
	if first := slices.IndexFunc(c.Columns, isBelief); first >= 0 &&
		(!slices.Contains(signals, beliefs) || !slices.Equal(c.Columns[first:min(first+sample.Outputs(k), len(c.Columns))], s.outputs(beliefColumns))) {
		return errors.New("a classifier lacks some beliefs")
	}
	for _, m := range c.Model {
		if (m.Trees == nil) == (m.Linear == nil) || !(m.Weight > 0 && m.Weight <= 1) {
			return errors.New("a member needs a weight, and trees or a linear model")
		}
		if width, classes := m.inner().Shape(); m.Pairing != nil && (!m.Pairing.fits() || width != m.Pairing.width() || classes != 2) {
			return errors.New("a member does not fit its pairing")
		}
		if width, classes := m.model().Shape(); width != len(c.Columns) || classes != k {
			return errors.New("a member does not fit its columns and classes")
		}
	}
	return nil
}

// outputs names a column for each class, or for the second of two.
func (s *stack) outputs(prefix string) []string {
	return prefixed(prefix, s.Classes[len(s.Classes)-sample.Outputs(len(s.Classes)):])
}
