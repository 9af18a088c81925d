package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kith.example/kith.git/ingest/generate"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate/model"
)

// GenerateOptions describes a random graph and where it goes.
type GenerateOptions struct {
	Spec   generate.Spec // its shares and matrices come from Recipe
	Recipe model.Recipe
	Hosts  bool
	Dir    string // receives every table and the model
	Output string // receives Table alone
	Table  generate.Table
}

// GenerateSummary says what Generate wrote.
type GenerateSummary struct {
	Nodes   int64    `json:"nodes"`
	Arcs    int64    `json:"arcs"` // as drawn, repeats included
	Roots   int64    `json:"roots,omitempty"`
	Classes []string `json:"classes"`
	Files   []string `json:"files"`
}

func (s GenerateSummary) String() string {
	text := fmt.Sprintf("Generated %d nodes of %d classes and %d arcs: %s\n", s.Nodes, len(s.Classes), s.Arcs, strings.Join(s.Files, ", "))
	if s.Roots > 0 {
		text += fmt.Sprintf("The first %d nodes are the roots.\n", s.Roots)
	}
	return text
}

// Generate writes a random graph with its priors and truth.
func Generate(ctx context.Context, b budget.Budget, o GenerateOptions) (GenerateSummary, error) {
	m, err := o.Recipe.Build()
	if err != nil {
		return GenerateSummary{}, err
	}
	spec := m.Spec(o.Spec)
	g, err := generate.New(spec)
	if err != nil {
		return GenerateSummary{}, fault.Usage.Errorf("%w", err)
	}
	missing := map[generate.Table]string{}
	if m.Confusion == nil {
		missing[generate.Priors] = `a model with a "confusion" matrix`
	}
	if spec.LabelShare == 0 {
		missing[generate.Labels] = "--label-share"
	}

	summary := GenerateSummary{Nodes: g.Nodes(), Arcs: g.Arcs(), Roots: g.Roots(), Classes: m.Classes}
	w := generate.Writer{Graph: g, Classes: m.Classes, Hosts: o.Hosts}
	if o.Dir == "" {
		if needs := missing[o.Table]; needs != "" {
			return summary, fault.Usage.Errorf("--table %s needs %s", o.Table, needs)
		}
		summary.Files = []string{o.Output}
		return summary, w.Write(ctx, b, o.Table, o.Output)
	}
	if err := os.MkdirAll(o.Dir, 0o777); err != nil {
		return summary, err
	}
	for _, t := range []generate.Table{generate.Edges, generate.Priors, generate.Truth, generate.Labels} {
		path := filepath.Join(o.Dir, string(t)+".tsv")
		if missing[t] != "" {
			if _, err := os.Stat(path); err == nil {
				progress.Notef(ctx, "%s was there before and does not belong to this graph", path)
			}
			continue
		}
		if err := w.Write(ctx, b, t, path); err != nil {
			return summary, err
		}
		summary.Files = append(summary.Files, path)
	}
	path := filepath.Join(o.Dir, "model.json")
	summary.Files = append(summary.Files, path)
	return summary, m.Save(path)
}
