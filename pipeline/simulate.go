package pipeline

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"kith.example/kith.git/eval/simulate"
	"kith.example/kith.git/ingest/generate"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// SimulateOptions names figures, or else describes one experiment.
type SimulateOptions struct {
	Figures    []string
	Experiment simulate.Experiment // without its model
	Recipe     model.Recipe
	Bits       int // of quantized messages to run beside BP and SMP; 0 for none
	Dir        string
}

// Simulation holds the figures that Simulate drew.
type Simulation struct {
	Figures []*simulate.Figure `json:"figures"`
}

func (s Simulation) String() string {
	var tables []string
	for _, f := range s.Figures {
		tables = append(tables, f.String())
	}
	return strings.Join(tables, "\n")
}

// FigureNames returns what --figure takes.
func FigureNames() (names []string) {
	for _, d := range simulate.Drawings {
		names = append(names, d.Name)
	}
	return names
}

// Simulate runs the paper's experiments.
func Simulate(ctx context.Context, b budget.Budget, o SimulateOptions) (s Simulation, err error) {
	lab := &simulate.Lab{Base: o.Experiment, Space: shard.NewSpace(b)}
	defer func() { err = errors.Join(err, lab.Space.Close()) }()
	if lab.Base.Model, err = o.Recipe.Build(); err != nil {
		return s, err
	}
	if err := o.check(lab.Base, lab.Space.Heap()); err != nil {
		return s, err
	}
	if o.Dir != "" {
		if err := os.MkdirAll(o.Dir, 0o777); err != nil {
			return s, err
		}
	}
	keep := func(f *simulate.Figure, err error) error {
		if s.Figures = append(s.Figures, f); err != nil || o.Dir == "" {
			return err
		}
		return f.Save(o.Dir)
	}
	if len(o.Figures) == 0 {
		codes := []propagate.Code{propagate.BP, propagate.SMP}
		if o.Bits > 0 {
			codes = append(codes, propagate.Code(o.Bits))
		}
		err = keep(lab.Rounds(ctx, codes...))
	}
	for _, d := range simulate.Drawings {
		if err == nil && slices.Contains(o.Figures, d.Name) {
			err = keep(lab.Draw(ctx, d))
		}
	}
	return s, err
}

func (o SimulateOptions) check(x simulate.Experiment, heap int64) error {
	for _, name := range o.Figures {
		if !slices.Contains(FigureNames(), name) {
			return fault.Usage.Errorf("there is no figure %q; choose from %s", name, strings.Join(FigureNames(), ", "))
		}
	}
	if _, err := generate.New(x.Model.Spec(generate.Spec{Nodes: int64(x.Nodes), Degree: x.Degree})); err != nil {
		return fault.Usage.Errorf("%w", err)
	}
	if slices.Contains(o.Figures, "growth") {
		x.Nodes *= simulate.Growth
	}
	switch {
	case x.Graphs < 1 || x.Rounds < 1 || x.Rounds > maxAnalyzedRounds:
		return fault.Usage.Errorf("--graphs must be 1 or more, and --rounds from 1 to %d", maxAnalyzedRounds)
	case x.Model.Confusion == nil:
		return fault.At(o.Recipe.File, 0, `the model has no "confusion" matrix, so no node has evidence`)
	case x.Bytes() > heap:
		return fault.Usage.Errorf("drawing a graph of %d nodes takes %s, and this --memory leaves %s; raise it, or use generate and run, which stream", x.Nodes, budget.Size(x.Bytes()), budget.Size(heap))
	case o.Bits != 0:
		options := learn.DefaultOptions()
		options.Bits = o.Bits
		return options.Check()
	}
	return nil
}
