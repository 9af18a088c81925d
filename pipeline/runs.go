package pipeline

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// RunStatus is a kept run as status lists it.
type RunStatus struct {
	Number    int       `json:"number"`
	Time      time.Time `json:"time"`
	Published bool      `json:"published"`
	Digest    string    `json:"digest"` // of all its inputs
	history.Record
}

func runsOf(s *store.Snapshot) ([]RunStatus, error) {
	runs := []RunStatus{}
	for _, kept := range s.Runs() {
		run, err := history.Open(s, kept.Number)
		if err != nil {
			return nil, err
		}
		runs = append(runs, RunStatus{run.Number, run.Time, run.Published, run.Digest, run.Record})
	}
	return runs, nil
}

func (r RunStatus) String() string {
	parts := []string{r.Time.Format(time.RFC3339), "published", r.Report.Method, fmt.Sprint(r.Inputs.Nodes, " nodes")}
	if !r.Published {
		parts[1] = "not published"
	} else if len(r.Missed) > 0 {
		parts[1] = "published with --accept"
	}
	if r.Warm != nil && r.Warm.FittedIn > 0 {
		parts = append(parts, fmt.Sprint("model of run ", r.Warm.FittedIn))
	}
	if r.AUC.Defined() {
		parts = append(parts, "AUC "+r.AUC.String())
	}
	if r.Changes != nil {
		parts = append(parts, fmt.Sprintf("%d labels changed since run %d", r.Changes.Changed, r.Changes.Since))
	}
	return strings.Join(parts, ", ")
}

// LabelsSummary says what Labels wrote.
type LabelsSummary struct {
	Run     int    `json:"run"`
	Nodes   int64  `json:"nodes"`
	Output  string `json:"output"`
	Written int64  `json:"rows_written"`
}

func (s LabelsSummary) String() string {
	return fmt.Sprintf("wrote %d of the %d nodes of run %d to %s\n", s.Written, s.Nodes, s.Run, s.Output)
}

// Labels writes a kept run out again, or with the number 0 the last published
// one. It works while a job runs.
func Labels(ctx context.Context, b budget.Budget, dir string, number int, o LabelOptions) (summary LabelsSummary, err error) {
	if err := o.check(); err != nil {
		return summary, err
	}
	r, err := readStore(ctx, &b, dir)
	if err != nil {
		return summary, err
	}
	defer r.Close()
	run, err := history.Open(r.Snapshot, number)
	if err != nil {
		return summary, err
	}
	learned, err := run.Learned()
	if err == nil {
		err = saveModel(learned, o.SaveModel)
	}
	if err != nil {
		return summary, err
	}
	space := shard.NewSpace(b)
	defer space.Close()
	var before *history.Labelling
	if since := run.Record.Changes; o.OnlyChanged && since != nil {
		baseline, err := history.Open(r.Snapshot, since.Since)
		if err != nil {
			return summary, fmt.Errorf("--only-changed compares run %d with run %d: %w", run.Number, since.Since, err)
		}
		if before, err = baseline.Load(ctx, space, false); err != nil {
			return summary, err
		}
	}
	labels, err := run.Load(ctx, space, true)
	if err != nil {
		return summary, err
	}
	positive := run.Record.Positive
	if named := o.Output.Reading.Positive; named != "" {
		if positive, err = learn.PositiveOf(labels.Classes, named, nil); err != nil {
			return summary, err
		}
	}
	w, rows, err := o.table(labels, before, positive).write(ctx, b, space.Heap(), run.Nodes, o.Output)
	if err != nil {
		return summary, err
	}
	defer w.Discard()
	return LabelsSummary{run.Number, run.Record.Inputs.Nodes, o.Output.Path, rows}, w.Commit()
}

// PruneSummary says what Prune dropped.
type PruneSummary struct {
	Dropped []int `json:"dropped"`
	Kept    []int `json:"kept"`
	Freed   int64 `json:"bytes_freed"`
}

func (s PruneSummary) String() string {
	return fmt.Sprintf("dropped %d runs (%s), and kept %d\n", len(s.Dropped), budget.Size(s.Freed), len(s.Kept))
}

// Prune drops all but the newest keep runs and the last published one.
func Prune(ctx context.Context, b budget.Budget, o StoreOptions, keep int) (PruneSummary, error) {
	summary := PruneSummary{Dropped: []int{}, Kept: []int{}}
	if keep < 0 {
		return summary, errNegativeKeep
	}
	err := edit(ctx, b, o, "prune", func(before *store.Snapshot, tx *store.Tx) error {
		summary.Dropped = append(summary.Dropped, tx.Prune(keep)...)
		after, err := tx.Snapshot()
		for _, run := range after.Runs() {
			summary.Kept = append(summary.Kept, run.Number)
		}
		summary.Freed = before.Size() - after.Size()
		return err
	})
	return summary, err
}

var errNegativeKeep = fault.Usage.Errorf("--keep must be 0 or more")

// RollbackSummary says where Rollback went back to.
type RollbackSummary struct {
	Run     int   `json:"run"`
	Changed bool  `json:"changed"` // the inputs differed from that run's
	Nodes   int64 `json:"nodes"`
	Arcs    int64 `json:"arcs"`
}

func (s RollbackSummary) String() string {
	if !s.Changed {
		return fmt.Sprintf("the inputs are already those of run %d: %d nodes, %d arcs\n", s.Run, s.Nodes, s.Arcs)
	}
	return fmt.Sprintf("went back to the inputs of run %d: %d nodes, %d arcs\n", s.Run, s.Nodes, s.Arcs)
}

// Rollback undoes every ingest and update since the last published run.
func Rollback(ctx context.Context, b budget.Budget, o StoreOptions) (summary RollbackSummary, err error) {
	err = edit(ctx, b, o, "rollback", func(before *store.Snapshot, tx *store.Tx) error {
		run, err := tx.Rollback()
		if err != nil {
			return err
		}
		after := before.PublishedInputs()
		summary = RollbackSummary{run.Number, run.Digest != before.Digest(), after.Counts().Nodes, after.LayerCounts(store.Links).Arcs}
		return nil
	})
	return summary, err
}

// edit holds a store for one transaction.
func edit(ctx context.Context, b budget.Budget, o StoreOptions, verb string, change func(before *store.Snapshot, tx *store.Tx) error) error {
	h, err := hold(ctx, b, o, verb, needExisting)
	if err != nil {
		return err
	}
	defer h.release()
	tx := h.Begin(ctx)
	defer tx.Abort()
	if err := change(h.Snapshot(), tx); err != nil {
		return err
	}
	return tx.Commit()
}
