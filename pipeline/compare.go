package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
)

// CompareOptions says which methods to cross-validate, and how.
type CompareOptions struct {
	Methods  []string // none for all
	Folds    int
	GroupBy  string // "node" or "domain"
	Learning learn.Options
	Decision learn.Decision
}

// CompareSummary is how the methods did.
type CompareSummary struct {
	GroupBy  string `json:"group_by"`
	Positive string `json:"positive,omitempty"`
	*learn.Comparison
}

func (o CompareOptions) contest() (c learn.Contest, err error) {
	if o.GroupBy != "node" && o.GroupBy != "domain" {
		return c, fault.Usage.Errorf("--group-by must be node or domain")
	}
	c = learn.Contest{Folds: o.Folds, ByDomain: o.GroupBy == "domain", Decision: o.Decision}
	if len(o.Methods) == 0 {
		o.Methods = learn.MethodNames()
	}
	for _, name := range o.Methods {
		m, err := learn.MethodNamed(name)
		if err != nil {
			return c, err
		}
		if !slices.ContainsFunc(c.Methods, func(known learn.Method) bool { return known.Name == m.Name }) {
			c.Methods = append(c.Methods, m)
		}
	}
	return c, cmp.Or(c.Check(), o.Learning.Check(), o.Decision.Check(o.Learning.Cost))
}

// Compare cross-validates methods on the checked labels of a store.
func Compare(ctx context.Context, b budget.Budget, s StoreOptions, o CompareOptions) (summary CompareSummary, err error) {
	contest, err := o.contest()
	if err != nil {
		return summary, err
	}
	h, err := hold(ctx, b, s, "compare", needExisting)
	if err != nil {
		return summary, err
	}
	defer h.release()
	task := &learn.Task{Options: o.Learning, Snapshot: h.Snapshot()}
	classes, given := task.Snapshot.Classes(), task.Snapshot.Counts().Given
	if err := learn.CheckLabels(given); err != nil {
		return summary, err
	}
	if contest.Positive, err = learn.PositiveOf(classes, o.Learning.Positive, func(class int) float64 { return float64(given[class]) }); err != nil {
		return summary, err
	}
	d := demand{width: propagate.Width(len(classes))}
	for _, m := range contest.Methods {
		d.bits = max(d.bits, m.Bits(o.Learning, len(classes)))
	}
	e, err := h.openEngine(ctx, d)
	if err != nil {
		return summary, err
	}
	defer e.close()
	task.Graph = e.Graph
	if task.Evidence, err = propagate.StoredEvidence(ctx, e.Graph, e.snapshot); err != nil {
		return summary, err
	}
	o.Methods = nil // a method's scores do not depend on its rivals
	settings, err := json.Marshal(o)
	if err != nil {
		return summary, err
	}
	if task.Checkpoint, err = e.checkpoint("compare", string(settings)); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, task.Checkpoint.Close(err == nil)) }()

	if summary.Comparison, err = learn.Compare(ctx, task, contest); err != nil {
		return summary, err
	}
	if summary.GroupBy = o.GroupBy; contest.Positive >= 0 {
		summary.Positive = classes[contest.Positive]
	}
	if contest.ByDomain && summary.Groups == summary.Scored {
		progress.Notef(ctx, "no two labels share a registered domain, so --group-by changes nothing; nodes that are ids need their --names")
	}
	return summary, nil
}

func (s CompareSummary) String() string {
	w := table.NewAligned()
	fmt.Fprintf(w, "%d of %d checked labels in %d folds", s.Scored, s.Labels, s.Folds)
	if s.GroupBy == "domain" {
		fmt.Fprintf(w, " of %d domains in all", s.Groups)
	}
	if s.Positive == "" {
		fmt.Fprint(w, "; scores are means over the classes")
	} else {
		fmt.Fprintf(w, "; the positive class is %s", s.Positive)
	}
	fmt.Fprint(w, "\n\n")
	fmt.Fprintln(w, "method\tAUC\tF1\tprecision\trecall\tfalse-pos. rate\taccuracy\tlog loss\tseconds")
	for _, m := range s.Methods {
		if fmt.Fprint(w, m.Method); m.AUCGap.High >= 0 {
			fmt.Fprint(w, " *")
		}
		for _, e := range []eval.Estimate{m.AUC, m.F1, m.Precision, m.Recall, m.FalsePositiveRate, m.Accuracy, m.LogLoss} {
			fmt.Fprintf(w, "\t%v", e)
		}
		fmt.Fprintf(w, "\t%.2f\n", m.Seconds)
	}
	fmt.Fprint(w, "\n± is two standard errors. * marks the best AUC and those that cannot be told from it.\n")
	for _, m := range s.Skipped {
		fmt.Fprintf(w, "skipped %s: %s\n", m.Method, m.Reason)
	}
	return w.String()
}
