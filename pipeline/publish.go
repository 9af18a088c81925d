package pipeline

import (
	"context"
	"fmt"
	"strings"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/store"
)

// DefaultKeep is how many runs a store keeps unless the user says otherwise.
const DefaultKeep = 5

// Gates are the limits that a run must meet to be published. Nil is no limit.
type Gates struct {
	MaxChanged, MaxShrink, MinAUC *float64
	Accept                        bool
}

// missed lists the limits that a run misses. There may be no baseline yet.
func (g Gates) missed(run history.Record, baseline *history.Run) (missed []string) {
	miss := func(format string, args ...any) { missed = append(missed, fmt.Sprintf(format, args...)) }
	if c := run.Changes; g.MaxChanged != nil && c != nil && c.Share() > *g.MaxChanged {
		miss("%.4g%% of the labels of run %d changed or went (%s) where --max-changed allows %.4g%%", 100*c.Share(), c.Since, c, 100**g.MaxChanged)
	}
	if g.MaxShrink != nil && baseline != nil {
		shrinks := func(what string, before, after int64) {
			if float64(before-after) > *g.MaxShrink*float64(before) {
				miss("the graph shrank from %d %s in run %d to %d where --max-shrink allows %.4g%%", before, what, baseline.Number, after, 100**g.MaxShrink)
			}
		}
		shrinks("nodes", baseline.Record.Inputs.Nodes, run.Inputs.Nodes)
		shrinks("arcs", baseline.Record.Inputs.Arcs, run.Inputs.Arcs)
	}
	switch {
	case g.MinAUC == nil:
	case !run.AUC.Defined():
		miss("there are too few checked labels to measure the AUC that --min-auc asks for")
	case float64(run.AUC) < *g.MinAUC:
		miss("the AUC on held-back labels is %s where --min-auc asks for %g", run.AUC, *g.MinAUC)
	}
	return missed
}

// publish holds a run against its gates, writes its labels if it passes, and
// keeps it either way.
func (e *engine) publish(ctx context.Context, run history.Fresh, o PropagateOptions) (s PropagateSummary, err error) {
	baseline, err := history.Baseline(e.snapshot)
	if err != nil {
		return s, err
	}
	var before *history.Labelling
	if baseline != nil {
		if before, err = baseline.Load(ctx, e.Space(), false); err != nil {
			return s, err
		}
		changes, err := history.Compare(ctx, before, run.Labels)
		if err != nil {
			return s, err
		}
		changes.Since = baseline.Number
		run.Record.Changes = &changes
	}
	run.Record.Missed = o.Gates.missed(run.Record, baseline)
	s = summaryOf(run.Record, o)

	var tx *store.Tx
	if !e.store.Temporary() {
		tx = e.store.Begin(ctx)
		defer tx.Abort()
		if s.Run, err = run.Keep(ctx, tx, e.Space().Workers(), s.Published); err != nil {
			return s, err
		}
		tx.Prune(o.Keep)
	}
	// The file goes first. After a crash in between, the next run is compared
	// with the older baseline, so --only-changed loses none of this run's rows.
	if s.Published {
		s.Written, err = e.writeRun(ctx, run, before, o)
	}
	if err == nil && tx != nil {
		err = tx.Commit()
	}
	if err != nil || s.Published {
		return s, err
	}
	advice := "--accept lets a real change through"
	if baseline != nil {
		advice = fmt.Sprintf("kith diff shows what changed in run %d, kith rollback takes a broken crawl back out, and %s", s.Run, advice)
	}
	return s, fault.Gate.Errorf("%s; nothing was published. %s", strings.Join(s.Missed, "; "), advice)
}

func summaryOf(r history.Record, o PropagateOptions) PropagateSummary {
	s := PropagateSummary{
		Published: len(r.Missed) == 0 || o.Gates.Accept, Nodes: r.Inputs.Nodes, Output: o.Output.Path, Labelled: map[string]int64{},
		AUC: r.AUC, Warm: r.Warm, Changes: r.Changes, Missed: r.Missed, Report: r.Report,
	}
	for class, nodes := range r.Labels {
		s.Labelled[r.Classes[class]] = nodes
	}
	return s
}

// writeRun writes the labels of a run, and its model if the user asked for it.
func (e *engine) writeRun(ctx context.Context, run history.Fresh, before *history.Labelling, o PropagateOptions) (rows int64, err error) {
	for _, missed := range run.Record.Missed {
		progress.Notef(ctx, "accepted: %s", missed)
	}
	if err := saveModel(run.Learned, o.SaveModel); err != nil {
		return 0, err
	}
	return e.write(ctx, o.table(run.Labels, before, run.Record.Positive), o.Output)
}

func saveModel(l learn.Learned, path string) error {
	switch {
	case path == "":
		return nil
	case l.Model == nil:
		return fault.Usage.Errorf("--save-model: this method has no model")
	}
	return l.Model.Save(path)
}
