package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
)

// answer is what a method found, and what that leaves for the next run.
type answer struct {
	*learn.Result
	learned learn.Learned
	warm    *history.Warm
}

// solve runs a method. If warm, it takes the model of the last published run
// wherever that still fits.
func (e *engine) solve(ctx context.Context, method learn.Method, task *learn.Task, settings history.Settings, warm bool) (a answer, err error) {
	if warm {
		if a, err = e.solveWarm(ctx, method, task, settings); err != nil || a.Result != nil {
			return a, err
		}
	}
	if a.Result, err = method.Run(ctx, task); err != nil {
		return a, err
	}
	if e.store.Temporary() {
		a.learned.Model, err = a.Trained()
	} else {
		a.learned, err = task.Learned(ctx, a.Result)
	}
	return a, err
}

// solveWarm returns no result, and says why, if the run has to start cold.
func (e *engine) solveWarm(ctx context.Context, method learn.Method, task *learn.Task, settings history.Settings) (a answer, err error) {
	cold := func(format string, args ...any) answer {
		return answer{warm: &history.Warm{Cold: fmt.Sprintf(format, args...)}}
	}
	last, err := history.Baseline(e.snapshot)
	switch {
	case err != nil:
		return a, err
	case task.Model != nil:
		return cold("the model is given, so there is nothing to fit"), nil
	case last == nil:
		return cold("no run has been published yet"), nil
	case !sameJSON(last.Record.Settings, settings):
		return cold("run %d had another method or other options", last.Number), nil
	}
	if a.learned, err = last.Learned(); err != nil {
		return a, err
	} else if a.learned.Survey == nil {
		return cold("run %d has no fit that is worth reusing", last.Number), nil
	}
	a.warm = &history.Warm{FittedIn: last.Number}
	if w := last.Record.Warm; w != nil && w.FittedIn > 0 {
		a.warm.FittedIn = w.FittedIn
	}
	report := last.Record.Report
	if drift, err := task.Drift(ctx, a.learned, report); err != nil {
		return a, err
	} else if drift != "" {
		progress.Notef(ctx, "refitting, since the data have drifted")
		return answer{warm: &history.Warm{Refitted: true, Cold: fmt.Sprintf("since run %d, %s", a.warm.FittedIn, drift)}}, nil
	}
	if report.Fit.Sample, err = last.Sample(); err != nil {
		return a, err
	}
	a.Result, err = task.Reapply(ctx, method, a.learned, report)
	return a, err
}

func sameJSON(a, b history.Settings) bool {
	x, _ := json.Marshal(a) // both have been marshalled before
	y, _ := json.Marshal(b)
	return bytes.Equal(x, y)
}
