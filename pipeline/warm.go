package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// answer is what a method found, and what that leaves for the next run.
type answer struct {
	*learn.Result
	learned learn.Learned
}

// start is what a warm run takes from the last published one, and its account of that.
type start struct {
	history.Warm
	last    *history.Run // nil if it takes nothing
	learned learn.Learned
	report  learn.Report
}

// warmStart finds what the baseline has for a run with some settings.
func warmStart(s *store.Snapshot, settings history.Settings) (*start, error) {
	cold := func(format string, args ...any) (*start, error) {
		return &start{Warm: history.Warm{Cold: fmt.Sprintf(format, args...)}}, nil
	}
	last, err := history.Baseline(s)
	switch {
	case err != nil:
		return nil, err
	case last == nil:
		return cold("no run has been published yet")
	case !sameJSON(last.Record.Settings, settings):
		return cold("run %d had another method or other options", last.Number)
	}
	from := &start{last: last, report: last.Record.Report}
	if from.learned, err = last.Learned(); err != nil {
		return nil, err
	}
	if settings.Model == "" {
		if from.learned.Survey == nil {
			return cold("run %d has no fit that is worth reusing", last.Number)
		}
		if from.FittedIn = last.Number; last.Record.Warm != nil && last.Record.Warm.FittedIn > 0 {
			from.FittedIn = last.Record.Warm.FittedIn
		}
		if from.report.Fit.Sample, err = last.Sample(); err != nil {
			return nil, err
		}
	}
	return from, nil
}

func sameJSON(a, b history.Settings) bool {
	x, _ := json.Marshal(a) // both have been marshalled before
	y, _ := json.Marshal(b)
	return bytes.Equal(x, y)
}

// solve takes the cheapest way to an answer that a start allows: it revises the last
// run, or applies its model to the whole graph, or runs the method afresh.
func (e *engine) solve(ctx context.Context, method learn.Method, task *learn.Task, from *start) (a answer, err error) {
	if err := from.checkDrift(ctx, task); err != nil {
		return a, err
	}
	revised, err := e.revise(ctx, task, from)
	switch {
	case err != nil:
		return a, err
	case revised != nil || from.FittedIn > 0:
		a.Result, err = task.Reapply(ctx, method, from.learned, from.report, revised)
		return answer{a.Result, from.learned}, err
	case from.last != nil:
		from.Cold = "the model is given, so there is nothing to fit"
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

// revise returns no beliefs, and notes why, if the run has to go over the whole graph.
func (e *engine) revise(ctx context.Context, task *learn.Task, from *start) (*propagate.Beliefs, error) {
	if from.last == nil {
		return nil, nil
	}
	var beliefs *propagate.Beliefs
	course, err := from.last.Course(ctx, e.snapshot, e.Graph)
	if err == nil {
		beliefs, err = propagate.Revise(ctx, e.Graph, task.Evidence, *course)
	} else if errors.Is(err, propagate.ErrTooWide) {
		task.CourseRounds = 0 // the next night is likely to change as many edges
	}
	if why, is := errors.AsType[propagate.Unrevisable](err); is {
		from.Whole = string(why)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	from.Revised = &history.Revised{Run: from.last.Number, Nodes: len(beliefs.Revision.Nodes), Links: beliefs.Revision.Links}
	return beliefs, nil
}

// checkDrift gives up the start, and notes why, if its fit no longer suits the data.
func (s *start) checkDrift(ctx context.Context, task *learn.Task) error {
	if s.FittedIn == 0 || s.last.Digest == task.Snapshot.Digest() {
		return nil
	}
	drift, err := task.Drift(ctx, s.learned, s.report)
	if drift != "" {
		progress.Notef(ctx, "refitting, since the data have drifted")
		*s = start{Warm: history.Warm{Refitted: true, Cold: fmt.Sprintf("since run %d, %s", s.FittedIn, drift)}}
	}
	return err
}
