package learn

import (
	"context"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// Learned is what a run leaves for the next: its model, and the data that it was fitted to.
type Learned struct {
	Model *model.Model `json:"model"` // as Result.Trained returns it
	// Survey is nil where nothing is worth reusing: the model was given, or only counted.
	Survey *Survey `json:"survey,omitempty"`
}

// Learned returns what a result of the task leaves for the next run.
func (t *Task) Learned(ctx context.Context, r *Result) (l Learned, err error) {
	if l.Model, err = r.Trained(); err != nil || r.Fit == nil || r.Fit.Trials == 0 && r.Training == nil {
		return l, err
	}
	l.Survey, err = t.takeSurvey(ctx, r.Training != nil)
	return l, err
}

// Drift tells why the task needs a new fit in place of an earlier run's, or
// returns "". Data are held against those of the fit, not those of the last
// run, so that small steps add up.
func (t *Task) Drift(ctx context.Context, l Learned, earlier Report) (string, error) {
	today, err := t.takeSurvey(ctx, earlier.Training != nil)
	if err != nil {
		return "", err
	}
	return l.Survey.drift(today), nil
}

// Reapply labels the graph under an earlier run's model, and fits nothing. It takes
// beliefs that were revised from that run's, or without them goes over the whole graph.
func (t *Task) Reapply(ctx context.Context, m Method, l Learned, earlier Report, revised *propagate.Beliefs) (r *Result, err error) {
	run := func(t *Task, ctx context.Context) (_ *Result, err error) {
		if revised == nil {
			return m.Run(ctx, t.under(l.Model, earlier))
		}
		r := &Result{Report: earlier, Beliefs: revised}
		r.Predictions, err = revised.Predict(ctx)
		return r, err
	}
	if earlier.TooGood != nil && l.Model.Stack == nil {
		r, err = t.wary(ctx, run) // what is held back later needs the stand-ins
	} else {
		r, err = run(t, ctx)
	}
	if err != nil {
		return nil, err
	}
	r.Method, r.Fit, r.Training, r.reapplied = earlier.Method, earlier.Fit, earlier.Training, l.Model
	if r.Training != nil && r.Training.Error != nil {
		r.heldBack = &r.Fit.Sample
	}
	return r, nil
}

// under returns the task with the model of a run that had the same options.
func (t *Task) under(m *model.Model, run Report) *Task {
	given := *t
	given.Model, given.BaseRates = m, nil // the model has them
	if run.Method == priorMethod && m.Stack == nil {
		given.Rounds = 0
	}
	return &given
}

// AUC returns how well a result ranks held-back labels of today's data. Unless
// its fit has just measured that, it takes a run for each fold.
func (t *Task) AUC(ctx context.Context, m Method, r *Result) (eval.Score, error) {
	fitted := r.Fit.AUC()
	if r.reapplied == nil && fitted.Defined() || !t.enoughLabels() {
		return fitted, nil
	}
	blind := *t
	if blind.Traced = false; r.reapplied != nil {
		blind.Model = r.reapplied
	}
	held, err := blind.rerun(ctx, m, r)
	if err != nil {
		return fitted, err
	}
	// Trained classifiers have seen these labels, so they may flatter themselves.
	if r.Stacked() && fitted < held.AUC() {
		return fitted, nil
	}
	return held.AUC(), nil
}

// AUC returns the AUC on held-back labels. It is undefined without a fit or labels.
func (f *Fit) AUC() eval.Score {
	if f == nil || f.Scores == nil {
		return eval.Undefined()
	}
	return f.Scores.AUC
}
