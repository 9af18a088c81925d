package pipeline

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/store"
)

// StatusSummary describes a store as of its last commit, and the job that holds it.
type StatusSummary struct {
	Store string `json:"store"`
	Bytes int64  `json:"bytes"` // without the cache
	ingest.Totals
	Classes []ClassStatus  `json:"classes"`
	Layers  []LayerStatus  `json:"layers"`
	Files   []*ingest.File `json:"files"` // of the last ingest or update
	Runs    []RunStatus    `json:"runs"`
	Job     *store.Job     `json:"job"`
}

// ClassStatus counts the labels of one class.
type ClassStatus struct {
	Class   string `json:"class"`
	Labels  int64  `json:"labels"`
	Assumed int64  `json:"assumed"`
}

// LayerStatus counts the edges of one layer.
type LayerStatus struct {
	Layer string `json:"layer"`
	store.EdgeCounts
}

// Status describes the store in dir. It changes nothing, and works while a job runs.
func Status(ctx context.Context, dir string) (StatusSummary, error) {
	if dir == "" {
		return StatusSummary{}, errNoStore
	}
	job := store.Running(dir)
	r, err := store.Read(ctx, dir)
	if err != nil {
		return StatusSummary{}, err
	}
	defer r.Close()
	counts := r.Counts()
	s := StatusSummary{
		Store: dir, Bytes: r.Size(), Totals: ingest.TotalsOf(r.Snapshot),
		Classes: []ClassStatus{}, Files: ingest.FilesOf(r.Snapshot), Job: job,
	}
	if s.Runs, err = runsOf(r.Snapshot); err != nil {
		return s, err
	}
	for i, class := range r.Classes() {
		s.Classes = append(s.Classes, ClassStatus{class, counts.Given[i], counts.Assumed[i]})
	}
	for _, layer := range r.Layers() {
		s.Layers = append(s.Layers, LayerStatus{layer, r.LayerCounts(layer)})
	}
	return s, nil
}

func (s StatusSummary) String() string {
	w := table.NewAligned()
	fmt.Fprintf(w, "store\t%s (%s)\nnodes\t%d\narcs\t%d (%d loops)\n", s.Store, budget.Size(s.Bytes), s.Nodes, s.Arcs, s.Loops)
	if len(s.Layers) > 1 {
		for _, layer := range s.Layers {
			fmt.Fprintf(w, "  %s\t%d\n", layer.Layer, layer.Arcs)
		}
	}
	fmt.Fprintf(w, "labels\t%d checked, %d assumed\n", s.Labels, s.Assumed)
	for _, class := range s.Classes {
		fmt.Fprintf(w, "  %s\t%d checked, %d assumed\n", class.Class, class.Labels, class.Assumed)
	}
	fmt.Fprintf(w, "priors\t%d\nfeatures\t%d\n", s.Priors, s.Features)
	for _, run := range s.Runs {
		fmt.Fprintf(w, "run %d\t%s\n", run.Number, run)
	}
	if s.Job != nil {
		fmt.Fprintf(w, "held by\t%s\n", s.Job)
	}
	return w.String()
}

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
