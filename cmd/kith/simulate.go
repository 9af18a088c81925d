package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/pipeline"
)

func newSimulate() *cobra.Command {
	var (
		o     pipeline.SimulateOptions
		nodes = count(10_000)
	)
	command := &cobra.Command{
		Use:   "simulate",
		Short: "Repeat the paper's experiments on random graphs",
		Long: `Simulate draws random graphs, runs BP and SMP on them, and prints the errors
beside the paper's analysis. Given a model it lists that model's errors by round.
Otherwise it draws the paper's Figures 2, 3 and 4, or those that --figure names.`,
		Example: `  kith simulate --out figures
  kith simulate --homophily 0.7 --prior-error 0.45 --nodes 1e6 --graphs 1`,
	}
	flags := command.Flags()
	flags.StringSliceVar(&o.Figures, "figure", nil, "`names` of figures: "+strings.Join(pipeline.FigureNames(), ", "))
	flags.StringVar(&o.Dir, "out", "", "`folder` for each figure's table and plot")
	flags.Var(&nodes, "nodes", "nodes in a graph")
	flags.Float64Var(&o.Experiment.Degree, "degree", 20, "mean `number` of links at a node")
	flags.IntVar(&o.Experiment.Graphs, "graphs", 25, "graphs for each point")
	flags.IntVar(&o.Experiment.Rounds, "rounds", 12, "rounds among which the best is taken")
	flags.Uint64Var(&o.Experiment.Seed, "seed", 1, "seed of the graphs")
	addRecipeFlags(flags, &o.Recipe)
	flags.IntVar(&o.Bits, "bits", 0, "also run quantized messages of 2, 3, 4 or 8 bits")
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		o.Experiment.Nodes = int(nodes)
		switch modelled := slices.ContainsFunc([]string{"homophily", "prior-error", "model", "classes", "shares", "class-tree", "bits"}, flags.Changed); {
		case modelled && o.Figures != nil:
			return nil, fault.Usage.Errorf("a figure has its own models; give either --figure or a model")
		case !modelled && o.Figures == nil:
			o.Figures = []string{"2", "3", "4"}
		}
		return pipeline.Simulate(ctx, b, o)
	})
}
