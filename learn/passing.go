package learn

import (
	"context"
	"fmt"

	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

var quantizedBits = []int{2, 3, 4, 8}

// MethodOf returns the flags of the method whose messages have so many bits, or "".
func MethodOf(bits, classes int) string {
	for _, code := range []propagate.Code{propagate.BP, propagate.SMP} {
		if bits == code.Bits(classes) {
			return "--method " + code.Name()
		}
	}
	for _, size := range quantizedBits {
		if bits == propagate.Code(size).Bits(classes) {
			return fmt.Sprint("--method quantized --bits ", size)
		}
	}
	return ""
}

// passing makes the method that passes messages in some code, under a given or a fitted model.
func passing(name string, code func(Options) propagate.Code) Method {
	return Method{
		Name: name,
		Bits: func(o Options, classes int) int { return code(o).Bits(classes) },
		Run: func(ctx context.Context, t *Task) (*Result, error) {
			return t.wary(ctx, func(t *Task, ctx context.Context) (*Result, error) { return t.pass(ctx, code(t.Options)) })
		},
	}
}

func (t *Task) pass(ctx context.Context, code propagate.Code) (*Result, error) {
	result := &Result{Report: Report{Method: code.String()}}
	var err error
	if t.Model == nil {
		result.Model, result.Fit, err = t.fit(ctx, code)
	} else {
		result.Model, err = t.complete(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t.passUnder(ctx, result, code)
}

// passUnder completes a result by passing messages under its model.
func (t *Task) passUnder(ctx context.Context, result *Result, code propagate.Code) (*Result, error) {
	rounds, chosen := t.rounds(result.Model)
	beliefs, err := propagate.Infer(ctx, t.Graph, t.Evidence, propagate.Settings{
		Model: result.Model, Code: code, Rounds: rounds, Tolerance: t.Tolerance, Checkpoint: t.Checkpoint, Trace: t.newTrace(t.CourseRounds),
	})
	if err != nil {
		return nil, err
	}
	result.describe(result.Model, beliefs.Outcome, chosen)
	result.Beliefs = beliefs
	result.Predictions, err = beliefs.Predict(ctx)
	return result, err
}

func (t *Task) newTrace(courseRounds int) *propagate.Trace {
	if !t.Traced {
		return nil
	}
	return &propagate.Trace{CourseRounds: courseRounds}
}

// rounds returns the most rounds to run, and whether the model chose that number.
func (t *Task) rounds(m *model.Model) (rounds int, chosen bool) {
	if rounds = t.Rounds; rounds < 0 {
		rounds = propagate.DefaultRounds
	}
	if m.Tuning == nil || m.Tuning.Rounds == 0 || t.Rounds >= 0 && (t.Tolerance == 0 || t.Rounds < m.Tuning.Rounds) {
		return rounds, false
	}
	return m.Tuning.Rounds, true
}

// complete returns the given model with the user's base rates, and with an
// estimate of the classifier's errors if it needs one.
func (t *Task) complete(ctx context.Context) (*model.Model, error) {
	m := *t.Model
	m.Stack = nil
	if len(t.BaseRates) > 0 {
		shares, err := t.withBaseRates(m.Shares)
		if err != nil {
			return nil, err
		}
		m = *m.WithShares(shares)
	}
	if m.Confusion == nil && propagate.Total(t.Evidence.Hard) > 0 {
		pairs, err := t.countPairs(ctx, propagate.Hidden{})
		if err != nil {
			return nil, err
		}
		m.Confusion = pairs.confusion()
	}
	return &m, nil
}
