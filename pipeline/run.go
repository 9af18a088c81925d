package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/store"
)

// RunSummary is what run did.
type RunSummary struct {
	*ingest.Summary
	PropagateSummary `json:"propagate"`
}

func (s RunSummary) String() string { return s.Summary.String() + s.PropagateSummary.String() }

// Run loads inputs and labels every node. Without a folder, the store is a temporary one.
func Run(ctx context.Context, b budget.Budget, s StoreOptions, in ingest.Inputs, o PropagateOptions) (summary RunSummary, err error) {
	if err := o.check(); err != nil {
		return summary, err
	}
	if err := o.prepare(&in); err != nil {
		return summary, err
	}
	if in.Empty() {
		return summary, fault.Usage.Errorf("run needs --edges or --crawl, and --labels or --priors; to label a store as it is, use kith propagate")
	}
	if s.Dir == "" && (o.OnlyChanged || o.Gates.MaxChanged != nil) {
		return summary, fault.Usage.Errorf("--only-changed and --max-changed compare with the last run, so they need --store")
	}
	o.Gates.Accept = in.Accept
	h, err := hold(ctx, b, s, "run", needTemporary)
	if err != nil {
		return summary, err
	}
	defer h.release()
	// Inputs that cannot be labelled must not replace those that could.
	in.Approve = func(s *store.Snapshot) error {
		return o.checkClasses(s, strings.Join(slices.Concat(in.Labels, in.Priors, in.Lists), ", "))
	}
	if summary.Summary, err = h.ingest(ctx, in); err != nil {
		return summary, err
	}
	o.Output.Reading.Names, o.Output.Reading.Positive = in.Reading.Names, in.Reading.Positive
	summary.PropagateSummary, err = h.propagate(ctx, o)
	return summary, err
}

// checkClasses refuses evidence that leaves nothing to choose between, or that
// the user's model does not fit. It names the files as where.
func (o PropagateOptions) checkClasses(s *store.Snapshot, where string) error {
	counts, classes := s.Counts(), s.Classes()
	var seen []string
	for class, name := range classes {
		if counts.SoftPriors+counts.Given[class]+counts.Assumed[class]+counts.HardPriors[class] > 0 {
			seen = append(seen, name)
		}
	}
	if where == "" {
		where = "the store"
	}
	switch {
	case len(seen) == 0:
		return fault.At(where, 0, "no node has a label or a prior, so there is nothing to spread; add --labels, --priors or a --list that matches some node")
	case len(classes) < 2:
		return fault.At(where, 0, "the only class is %q, and it takes two to choose; name the other with --classes", seen[0])
	case len(seen) < 2 && len(o.Learning.BaseRates) == 0 && o.Model.Homophily == nil && o.Model.File == "":
		return fault.At(where, 0, "every label is %q; add labels of another class, or --priors, or give its share of all nodes with --base-rate", seen[0])
	}
	_, err := o.Model.Resolve(classes)
	return err
}

// prepare checks a run's inputs against its outputs, and has them read with the
// classes of the user's model, so that any other class is named with its line.
func (o PropagateOptions) prepare(in *ingest.Inputs) error {
	sources := slices.Concat(in.Edges, in.Names, in.Labels, in.Priors, in.Features)
	for _, named := range slices.Concat(in.Lists, in.EdgeTypes) {
		_, source, _ := strings.Cut(named, "=")
		sources = append(sources, source)
	}
	if err := cmp.Or(spareInputs("-o", o.Output.Path, sources), spareInputs("--save-model", o.SaveModel, sources)); err != nil {
		return err
	}
	if o.Model.File == "" || len(in.Reading.Classes) > 0 {
		return nil
	}
	m, err := model.Load(o.Model.File)
	if err != nil {
		return err
	}
	in.Reading.Classes, in.Reading.Model = m.Classes, o.Model.File
	return nil
}
