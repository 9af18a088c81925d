package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"kith.example/kith.git/eval/report"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/safefile"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/explain"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// ReportOptions says what a report lists, and where it goes.
type ReportOptions struct {
	Output   string
	Top      int // suspects, and nodes that changed
	Positive string
}

// ReportSummary says what Report wrote.
type ReportSummary struct {
	Run    int    `json:"run"`
	Output string `json:"output"`
}

func (s ReportSummary) String() string {
	return fmt.Sprintf("wrote the report of run %d to %s\n", s.Run, s.Output)
}

// Report writes one HTML page for a kept run. It works while a job runs.
func Report(ctx context.Context, b budget.Budget, kept RunOptions, o ReportOptions) (summary ReportSummary, err error) {
	if o.Output == "" {
		return summary, fault.Usage.Errorf("-o needs the file to write, such as report.html")
	}
	if err := cmp.Or(checkListed(o.Top), checkTarget("-o", o.Output)); err != nil {
		return summary, err
	}
	r, run, err := kept.open(ctx, &b)
	if err != nil {
		return summary, err
	}
	defer r.Close()
	page, err := pageOf(run)
	if err == nil && o.Positive != "" {
		page.Positive, err = learn.PositiveOf(page.Classes, o.Positive, nil)
	}
	if err != nil {
		return summary, err
	}
	if err := o.listNodes(ctx, b, r.Snapshot, run, page); err != nil {
		return summary, err
	}
	if run.Inputs != nil {
		if page.Picture, err = explain.HeavyLinks(ctx, run.Inputs); err != nil {
			return summary, err
		}
	}
	var text bytes.Buffer
	if err := page.Write(&text); err != nil {
		return summary, err
	}
	return ReportSummary{run.Number, o.Output}, safefile.WriteFile(o.Output, text.Bytes())
}

// pageOf returns the parts of a page that do not grow with the graph.
func pageOf(run *history.Run) (page *report.Page, err error) {
	record := run.Record
	page = &report.Page{
		Run: run.Number, Time: run.Time, Published: run.Published, Missed: record.Missed,
		Summary: strings.Split(strings.TrimSpace(record.Report.String()), "\n"), Nodes: record.Inputs.Nodes, Arcs: record.Inputs.Arcs,
		Classes: record.Classes, Counts: record.Labels, Positive: record.Positive, Model: record.Report.Model, Moves: record.Report.Changes,
	}
	if fit := record.Report.Fit; fit != nil {
		for _, scores := range fit.ByRound {
			page.Losses = append(page.Losses, scores.LogLoss)
		}
	}
	if c := record.Changes; c != nil {
		const mostMoves = 20
		page.Changes = &report.Changes{Since: c.Since, Changed: c.Changed, Added: c.Added, Dropped: c.Dropped, Unchanged: c.Unchanged}
		for _, move := range c.Moves[:min(len(c.Moves), mostMoves)] {
			page.Changes.Moves = append(page.Changes.Moves, report.Move(move))
		}
	}
	page.HeldBack, err = run.Sample()
	return page, err
}

// listNodes adds the top suspects, and the largest moves if the earlier run is still kept.
func (o ReportOptions) listNodes(ctx context.Context, b budget.Budget, s *store.Snapshot, run *history.Run, page *report.Page) error {
	space := shard.NewSpace(b)
	defer space.Close()
	labels, err := run.Load(ctx, space, true)
	if err != nil {
		return err
	}
	var rows history.Rows
	chances := func(ids []uint32) ([]float32, error) {
		if err := labels.Pick(&rows, 0, ids); err != nil {
			return nil, err
		}
		scores, k := make([]float32, len(ids)), len(page.Classes)
		for i, source := range rows.Sources {
			scores[i] = -1 // not listed
			if source == propagate.Predicted {
				scores[i] = suspicion(rows.P[i*k:][:k], page.Positive)
			}
		}
		return scores, nil
	}
	top, err := OutputOptions{Top: int64(o.Top)}.highest(ctx, b, space.Heap(), run.Nodes, chances)
	if err != nil {
		return err
	}
	scores, err := chances(top.ids)
	for i, score := range scores {
		page.Suspects = append(page.Suspects, report.Host{Name: top.names.At(i), Label: history.ClassName(page.Classes, rows.Labels[i]), P: score})
	}
	if err != nil || page.Changes == nil || page.Changes.Changed == 0 {
		return err
	}
	earlier, err := history.Before(s, run.Number)
	if err != nil || earlier == nil || earlier.Number != page.Changes.Since {
		return err
	}
	before, err := earlier.Load(ctx, space, true)
	if err != nil {
		return err
	}
	diff, err := history.DiffRuns(ctx, b, space.Heap()/2, before, labels)
	if err != nil {
		return err
	}
	defer diff.Close()
	for c, err := range diff.Nodes {
		if err != nil || len(page.Changes.Largest) == o.Top || !c.Move.Defined() {
			return err
		}
		page.Changes.Largest = append(page.Changes.Largest, report.Change{Node: c.Node, From: c.Before, To: c.After, Move: c.Move})
	}
	return nil
}
