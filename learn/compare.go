package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
)

// mostFolds keeps a fold's number within a byte, and its AUC worth reading.
const mostFolds = 100

// Contest says how to compare methods.
type Contest struct {
	Methods  []Method
	Folds    int
	ByDomain bool     // keeps the hosts of a registered domain in one fold
	Positive int      // the class that is scored, or -1 for the mean over all
	Decision Decision // must not abstain
}

// Check refuses a contest that no graph allows.
func (c Contest) Check() error {
	if c.Folds < 2 || c.Folds > mostFolds {
		return fault.Usage.Errorf("--folds must be from 2 to %d", mostFolds)
	}
	return nil
}

// CheckLabels refuses counts of checked labels, by class, that are too few for Compare.
func CheckLabels(given []int64) error {
	if len(given) < 2 || slices.Sorted(slices.Values(given))[len(given)-2] < 2 {
		return fault.Usage.Errorf("compare needs checked labels, at least two each of two classes; ingest them with --labels")
	}
	return nil
}

// Comparison is how some methods did on the same folds.
type Comparison struct {
	Labels  int64      `json:"labels"` // that are checked
	Scored  int        `json:"scored"` // of those
	Groups  int        `json:"groups"`
	Folds   int        `json:"folds"`
	Best    string     `json:"best"` // by AUC
	Methods []Standing `json:"methods"`
	Skipped []Refusal  `json:"skipped,omitempty"`
}

// Standing is how one method did.
type Standing struct {
	Method string `json:"method"`
	eval.Metrics[eval.Estimate]
	AUCGap  eval.Estimate `json:"auc_gap"` // to the best
	Seconds float64       `json:"seconds"` // of one run
}

// Refusal is why a method cannot run on some inputs.
type Refusal struct {
	Method string `json:"method"`
	Reason string `json:"reason"`
}

// entry is a method's scores over all folds.
type entry struct {
	Scores  eval.Jackknife
	Seconds float64
}

// Compare cross-validates methods. Each run fits all that it fits anew, from
// evidence that has no trace of the fold's labels.
func Compare(ctx context.Context, t *Task, c Contest) (_ *Comparison, err error) {
	s, err := t.newSplit(ctx, c.Folds, c.ByDomain)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.hiddenIn.Close()) }()
	if err := t.weighSample(&s.Sample); err != nil {
		return nil, err
	}
	var (
		result  = &Comparison{Labels: propagate.Total(t.Evidence.Given), Scored: len(s.ids), Groups: s.groups, Folds: c.Folds}
		scores  []eval.Jackknife
		refusal error
	)
	for _, m := range c.Methods {
		e, err := propagate.Remember(t.Checkpoint, "compare "+m.Name, func() (entry, error) { return t.crossValidate(ctx, m, s, c) })
		if fault.KindOf(err) == fault.Usage {
			refusal, result.Skipped = cmp.Or(refusal, err), append(result.Skipped, Refusal{m.Name, err.Error()})
			continue
		} else if err != nil {
			return nil, fmt.Errorf("--method %s: %w", m.Name, err)
		}
		scores = append(scores, e.Scores)
		result.Methods = append(result.Methods, Standing{Method: m.Name, Metrics: e.Scores.Estimates(), Seconds: e.Seconds})
	}
	if scores == nil {
		return nil, refusal
	}
	best := 0
	for i, m := range result.Methods {
		if m.AUC.Value > result.Methods[best].AUC.Value {
			best = i
		}
	}
	for i := range scores {
		result.Methods[i].AUCGap = scores[i].AUCGap(scores[best])
	}
	result.Best = result.Methods[best].Method
	return result, nil
}

// weighSample makes a fair sample of labels where the user's base rates say that they are none.
func (t *Task) weighSample(s *eval.Sample) error {
	if len(t.BaseRates) == 0 {
		return nil
	}
	found := blend(t.Evidence.Given, uniform(s.Classes), 1)
	wanted, err := t.withBaseRates(found)
	for i := 0; err == nil && i < len(s.Truth); i++ {
		s.Weights = append(s.Weights, float32(wanted[s.Truth[i]]/found[s.Truth[i]]))
	}
	return err
}

func (t *Task) crossValidate(ctx context.Context, m Method, s *split, c Contest) (entry, error) {
	stage := progress.Start(ctx, "cross-validate "+m.Name, int64(c.Folds))
	defer stage.End()
	quiet, crossed, start := progress.With(ctx, nil), s.Crossed, time.Now()
	blind := *t
	blind.Checkpoint = nil // one fold's steps would be mistaken for another's
	for fold := range uint8(c.Folds) {
		var err error
		if blind.Evidence, err = t.revised(ctx, t.Evidence, t.Evidence.SoftPriors > 0, s.hide(fold)); err != nil {
			return entry{}, err
		}
		if err := errors.Join(blind.predictInto(quiet, &crossed.Sample, m, c, s.inFold(fold)), blind.Evidence.Close()); err != nil {
			return entry{}, err
		}
		stage.Add(1)
	}
	seconds := (time.Since(start) / time.Duration(c.Folds)).Round(time.Millisecond).Seconds()
	return entry{crossed.Jackknife(c.Positive), seconds}, nil
}

// predictInto runs a method, and appends what it says of some nodes to a sample.
func (t *Task) predictInto(ctx context.Context, s *eval.Sample, m Method, c Contest, ids []uint32) (err error) {
	result, err := m.Run(ctx, t)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, result.Close()) }()
	rule, err := t.Rule(ctx, c.Decision, m, result, c.Positive)
	if err != nil {
		return err
	}
	p, err := result.P.Pick(nil, 0, ids)
	for row := range slices.Chunk(p, s.Classes) {
		s.P, s.Labels = append(s.P, row...), append(s.Labels, int32(rule.Label(row)))
	}
	return err
}
