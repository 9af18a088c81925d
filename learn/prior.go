package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// trainer makes a method that trains a stack, or applies one that was saved.
func trainer(name string, run func(*Task, context.Context) (*Result, error)) Method {
	choose := func(t *Task, ctx context.Context) (*Result, error) {
		switch {
		case t.Model == nil:
			return run(t, ctx)
		case t.Model.Stack != nil:
			return t.applyStack(ctx)
		case name == autoMethod || t.Model.Tuning != nil && t.Model.Tuning.Strength == 0:
			return t.pass(ctx, propagate.BP)
		case name == priorMethod: // before the first round a node has heard from no link
			t.Rounds = 0
			return t.pass(ctx, propagate.BP)
		}
		return nil, fault.Usage.Errorf("--method %s trains classifiers, and the model given has none; use --method bp, or a model that %s saved", name, name)
	}
	return Method{Name: name, Bits: signalBits, Run: func(ctx context.Context, t *Task) (*Result, error) { return t.wary(ctx, choose) }}
}

// signalBits is the size of the messages of signals: four lanes, or the beliefs.
func signalBits(_ Options, classes int) int { return max(4*32, propagate.BP.Bits(classes)) }

// prior labels each node from its own features and prior.
func (t *Task) prior(ctx context.Context) (*Result, error) {
	return t.classify(ctx, priorMethod)
}

// classify trains one classifier on the features, the priors and some more
// signals. With nothing to train on or nothing to add, the priors stand.
func (t *Task) classify(ctx context.Context, method string, signals ...string) (*Result, error) {
	s, err := t.newStacker(ctx, method, 32*len(signals)+len(t.Evidence.Classes))
	if err != nil {
		return nil, err
	}
	st := s.ownStage(true, signals...)
	switch readable := len(signals)+len(st.Features)+len(st.Scarce) > 0; {
	case readable && s.lesson.teachable():
		trained, err := s.train(ctx, st, false)
		if err != nil {
			return nil, err
		}
		return s.finish(ctx, trained)
	case t.hasPriors():
		s.training.Reason = "the priors as they are, for want of features and labels to train on"
		unseen, _, err := s.judgePriors(ctx)
		if err != nil {
			return nil, err
		}
		return s.priorsAlone(ctx, unseen)
	case readable:
		return nil, tooFewLabels(method)
	}
	return nil, fault.Usage.Errorf("--method %s uses no links, so it needs --features or --priors", method)
}

func tooFewLabels(method string) error {
	return fault.Usage.Errorf("--method %s needs 8 labels or more to train on, with two each of two classes; --method bp needs none", method)
}

// unlinked returns the model in which links say nothing. Soft priors are taken at
// their word unless the user gave a base rate, and hard ones by their record.
func (t *Task) unlinked(p *pairs, shares []float64) *model.Model {
	m := t.model(&model.Model{Classes: t.Evidence.Classes, Shares: shares}, settings{PriorWeight: 1})
	m.Links, m.Tuning.Rounds = []model.Link{{Type: model.AnyType, Matrix: copying(0, shares)}}, 1
	if propagate.Total(t.Evidence.Hard) > 0 {
		m.Confusion = p.confusion()
	}
	if m.Tuning.PriorShares != nil && len(t.BaseRates) == 0 {
		m.Tuning.PriorShares = shares
	}
	return m
}

// judgePriors returns what the priors alone say of the lesson, as they are and calibrated.
func (s *stacker) judgePriors(ctx context.Context) (given verdict, calibrated trainedPriors, err error) {
	l, hidden := s.lesson, propagate.Hidden{Flags: propagate.Labelled}
	if l.judged() == 0 {
		return nil, calibrated, nil
	}
	hidden.Nodes = slices.Sorted(slices.Values(idsOf(l.nodes)))
	b, err := propagate.Infer(ctx, s.Graph, s.Evidence, propagate.Settings{Model: s.bp, Code: propagate.BP, Hidden: hidden})
	if err != nil {
		return nil, calibrated, err
	}
	evidence := l.targets
	if evidence.own, err = b.Own.Pick(nil, 0, idsOf(l.nodes)); err != nil {
		return nil, calibrated, err
	}
	evidence.heard = make([]float32, len(evidence.own))
	calibrated.calibration = evidence.calibrate(l.shares, nil)
	calibrated.unseen = evidence.chances(calibrated.calibration)
	return evidence.chances(asIs(l.shares)), calibrated, b.Close()
}

// trainedPriors is the priors with a calibration.
type trainedPriors struct {
	calibration *model.Calibration
	unseen      verdict
}

// priorsAlone labels all nodes under the model in which links say nothing.
func (s *stacker) priorsAlone(ctx context.Context, unseen verdict) (*Result, error) {
	b, err := propagate.Infer(ctx, s.Graph, s.Evidence, propagate.Settings{Model: s.bp, Code: propagate.BP})
	if err != nil {
		return nil, err
	}
	r := &Result{Report: Report{Method: priorMethod}, Beliefs: b}
	r.describe(s.bp, b.Outcome, false)
	s.judge(r, unseen)
	r.Predictions, err = b.Predict(ctx)
	return r, err
}
