package pipeline

import (
	"context"
	"fmt"
	"strings"

	"kith/eval"
	"kith/internal/fault"
	"kith/internal/progress"
	"kith/pipeline/history"
	"kith/store"
)

// DefaultKeep is how many runs a store keeps unless the user says otherwise.
const DefaultKeep = 5

// Gates are the limits that a run must meet to be published. Nil is no limit.
type Gates struct {
	MaxChanged, MaxShrink, MinAUC *float64
	Accept                        bool
}

// missed lists the limits that a run misses. There may be no baseline yet.
func (g Gates) missed(run history.Record, baseline *history.Run, auc eval.Score) (missed []string) {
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
	case !auc.Defined():
		miss("there are too few checked labels to measure the AUC that --min-auc asks for")
	case float64(auc) < *g.MinAUC:
		miss("the AUC on held-back labels is %s where --min-auc asks for %g", auc, *g.MinAUC)
	}
	return missed
}

// publication is a finished run on its way out.
type publication struct {
	history.Fresh
	auc eval.Score
	// beside writes the files that go out with the labels.
	beside func() error
}

// publish holds a run against its gates, writes its labels if it passes, and
// keeps it either way.
func (e *engine) publish(ctx context.Context, p publication, o PropagateOptions, summary *PropagateSummary) error {
	baseline, err := history.Baseline(e.snapshot)
	if err != nil {
		return err
	}
	var before *history.Labelling
	if baseline != nil {
		if before, err = baseline.Load(ctx, e.Space(), false); err != nil {
			return err
		}
		changes, err := history.Compare(ctx, before, p.Labels)
		if err != nil {
			return err
		}
		changes.Since = baseline.Number
		p.Record.Changes = &changes
	}
	p.Record.Missed = o.Gates.missed(p.Record, baseline, p.auc)
	summary.Changes, summary.Missed = p.Record.Changes, p.Record.Missed
	summary.Published = len(p.Record.Missed) == 0 || o.Gates.Accept

	var tx *store.Tx
	if !e.store.Temporary() {
		tx = e.store.Begin(ctx)
		defer tx.Abort()
		if summary.Run, err = p.Keep(ctx, tx, e.Space().Workers(), summary.Published); err != nil {
			return err
		}
		tx.Prune(o.Keep)
	}
	// The file goes first. After a crash in between, the next run is compared
	// with the older baseline, so --only-changed loses none of this run's rows.
	if summary.Published {
		for _, missed := range p.Record.Missed {
			progress.Notef(ctx, "accepted: %s", missed)
		}
		t := o.LabelOptions.table(p.Labels, before, p.Record.Positive)
		if summary.Written, err = e.write(ctx, t, o.Output); err != nil {
			return err
		}
		if err := p.beside(); err != nil {
			return err
		}
	}
	if tx != nil {
		if err := tx.Commit(); err != nil {
			return err
		}
	}
	if summary.Published {
		return nil
	}
	advice := "--accept lets a real change through"
	if baseline != nil {
		advice = fmt.Sprintf("kith diff shows what changed in run %d, kith rollback takes a broken crawl back out, and %s", summary.Run, advice)
	}
	return fault.Gate.Errorf("%s; nothing was published. %s", strings.Join(p.Record.Missed, "; "), advice)
}
