package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"kith.example/kith.git/eval/report"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// DiffOptions says what to compare, and what to show of it.
type DiffOptions struct {
	Store   string
	Sides   []string // two files, or up to two numbers of runs
	Reading format.Options
	Top     int    // nodes in the summary
	Output  string // receives all that differ
}

// DiffSummary says how two runs or two files differ.
type DiffSummary struct {
	Before string `json:"before"`
	After  string `json:"after"`
	history.Changes
	Classes []history.ClassCounts `json:"classes"`
	Largest []history.Change      `json:"largest"`
	piped   bool                  // standard output has the table
}

// Diff compares the labels of two kept runs, or of two files. It works while a job runs.
func Diff(ctx context.Context, b budget.Budget, o DiffOptions) (summary DiffSummary, err error) {
	if o.Top < 0 {
		return summary, fault.Usage.Errorf("--top must be 0 or more")
	}
	if o.Output != "" {
		if err := checkTarget("-o", o.Output); err != nil {
			return summary, err
		}
	}
	var numbers []int
	for _, side := range o.Sides {
		if number, err := strconv.Atoi(side); err == nil && number > 0 && o.Store != "" {
			numbers = append(numbers, number)
		}
	}
	switch {
	case len(numbers) == len(o.Sides) && o.Store != "":
		return o.runs(ctx, b, numbers)
	case len(numbers) > 0 || len(o.Sides) != 2:
		return summary, fault.Usage.Errorf("diff needs two files, or --store and up to two numbers of runs")
	}
	if err := spareInputs("-o", o.Output, o.Sides); err != nil {
		return summary, err
	}
	diff, err := history.DiffFiles(ctx, b, o.Reading, [2]string(o.Sides))
	if err != nil {
		return summary, err
	}
	defer diff.Close()
	return o.show(diff, o.Sides[0], o.Sides[1])
}

func (o DiffOptions) runs(ctx context.Context, b budget.Budget, numbers []int) (summary DiffSummary, err error) {
	r, err := readStore(ctx, &b, o.Store)
	if err != nil {
		return summary, err
	}
	defer r.Close()
	before, after, err := runsToCompare(r.Snapshot, numbers)
	if err != nil {
		return summary, err
	}
	space := shard.NewSpace(b)
	defer space.Close()
	var labels [2]*history.Labelling
	for i, run := range []*history.Run{before, after} {
		if labels[i], err = run.Load(ctx, space, true); err != nil {
			return summary, err
		}
	}
	diff, err := history.DiffRuns(ctx, b, space.Heap()/2, labels[0], labels[1])
	if err != nil {
		return summary, err
	}
	defer diff.Close()
	return o.show(diff, fmt.Sprint("run ", before.Number), fmt.Sprint("run ", after.Number))
}

// runsToCompare fills in what the user left out: the later run is the newest,
// and the earlier one the last that was published before it.
func runsToCompare(s *store.Snapshot, numbers []int) (before, after *history.Run, err error) {
	last := 0
	if runs := s.Runs(); len(numbers) == 2 {
		last = numbers[1]
	} else if len(runs) > 0 {
		last = runs[len(runs)-1].Number
	}
	if after, err = history.Open(s, last); err != nil {
		return nil, nil, err
	}
	if len(numbers) > 0 {
		before, err = history.Open(s, numbers[0])
	} else if before, err = history.Before(s, last); before == nil && err == nil {
		err = fault.Usage.Errorf("the store keeps no published run before run %d to compare it with", last)
	}
	return before, after, err
}

var diffColumns = []table.Column{
	{Name: "node", Type: table.Text}, {Name: "before", Type: table.Text}, {Name: "after", Type: table.Text},
	{Name: "move", Type: table.Float}, {Name: "p_before", Type: table.Float}, {Name: "p_after", Type: table.Float},
}

func (o DiffOptions) show(diff *history.Diff, before, after string) (s DiffSummary, err error) {
	s = DiffSummary{before, after, diff.Changes(), diff.Classes(), []history.Change{}, o.Output == "-"}
	var (
		w     *table.Writer
		block *table.Block
		held  int // about the bytes in the block
	)
	if o.Output != "" {
		if w, err = table.Create(o.Output, diffColumns, table.WithHeader); err != nil {
			return s, err
		}
		defer w.Discard()
		block = w.NewBlock()
	}
	for c, err := range diff.Nodes {
		switch {
		case err != nil:
			return s, err
		case len(s.Largest) < o.Top:
			s.Largest = append(s.Largest, c)
		case w == nil:
			return s, nil
		}
		if w == nil {
			continue
		}
		block.String(c.Node)
		block.String(c.Before)
		block.String(c.After)
		block.Float(float32(c.Move))
		block.Float(float32(c.PBefore))
		block.Float(float32(c.PAfter))
		if held += len(c.Node) + 64; held >= 1<<20 {
			if held, err = 0, w.Append(block); err != nil {
				return s, err
			}
		}
	}
	if held > 0 {
		err = w.Append(block)
	}
	if err == nil && w != nil {
		err = w.Commit()
	}
	return s, err
}

func (s DiffSummary) String() string {
	if s.piped {
		return ""
	}
	const mostMoves = 20
	w := table.NewAligned()
	fmt.Fprintf(w, "from %s to %s: %s\n\nlabel\tbefore\tafter\n", s.Before, s.After, s.Changes)
	for _, c := range s.Classes {
		fmt.Fprintf(w, "%s\t%d\t%d\n", c.Class, c.Before, c.After)
	}
	if len(s.Moves) > 0 {
		fmt.Fprint(w, "\nfrom\tto\tnodes\n")
	}
	for _, m := range s.Moves[:min(len(s.Moves), mostMoves)] {
		fmt.Fprintf(w, "%s\t%s\t%d\n", cmp.Or(m.From, "(added)"), cmp.Or(m.To, "(dropped)"), m.Nodes)
	}
	if more := len(s.Moves) - mostMoves; more > 0 {
		fmt.Fprintf(w, "and %d more, which --json has\n", more)
	}
	if len(s.Largest) > 0 {
		fmt.Fprint(w, "\nnode\tfrom\tto\tmove\n")
	}
	for _, c := range s.Largest {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", report.Text(c.Node), cmp.Or(c.Before, "(added)"), cmp.Or(c.After, "(dropped)"), c.Move)
	}
	if more := s.Changed + s.Added + s.Dropped - int64(len(s.Largest)); more > 0 && len(s.Largest) > 0 {
		fmt.Fprintf(w, "and %d more; -o writes them all\n", more)
	}
	return w.String()
}
