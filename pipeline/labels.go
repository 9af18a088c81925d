package pipeline

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/shard"
)

// LabelOptions says which labels to write, and where.
type LabelOptions struct {
	Output      OutputOptions
	TopClasses  int
	OnlyChanged bool
	SaveModel   string
}

func (o LabelOptions) check() error {
	if o.TopClasses < 0 {
		return fault.Usage.Errorf("--top-classes must be 1 or more")
	}
	if o.SaveModel != "" {
		if err := checkTarget("--save-model", o.SaveModel); err != nil {
			return err
		}
	}
	return o.Output.check()
}

// table returns the table of some labels. Before is nil if they are the first.
func (o LabelOptions) table(labels, before *history.Labelling, positive int) nodeTable {
	t := labelTable(labels, o.TopClasses, positive)
	if o.OnlyChanged && before != nil {
		t.only = func(ctx context.Context, k *keeper) error { return keepChanged(ctx, before, labels, k) }
	}
	return t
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
	r, run, err := RunOptions{dir, number}.open(ctx, &b)
	if err != nil {
		return summary, err
	}
	defer r.Close()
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
