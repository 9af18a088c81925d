package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/ingest/generate"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/pipeline"
)

func newGenerate() *cobra.Command {
	o := pipeline.GenerateOptions{Spec: generate.Spec{Shape: generate.Random, Nodes: 10_000}, Table: generate.Edges}
	command := &cobra.Command{
		Use:   "generate (--out DIR | -o FILE)",
		Short: "Make a random graph with priors and truth",
		Long: `Generate draws a graph from one of the paper's models, or a web-like one. It needs
no memory for nodes or arcs, and the same flags always give the same graph, so
its tables can be written one at a time or piped into ingest.`,
		Example: `  kith generate --nodes 1e6 --homophily 0.7 --prior-error 0.3 --out graph
  kith generate --shape web --host-names --nodes 1e8 --arcs 1e9 -o - | kith ingest --store big --edges -`,
	}
	flags := command.Flags()
	flags.StringVar(&o.Dir, "out", "", "`folder` for edges.tsv, priors.tsv, truth.tsv, labels.tsv and model.json")
	flags.StringVarP(&o.Output, "output", "o", "", "write one table to this `file`, or to standard output for -")
	flags.Var(&o.Table, "table", "the table for -o: edges, priors, truth or labels")
	flags.Var(&o.Spec.Shape, "shape", "random (the paper's graph), tree (a forest of its trees) or web")
	flags.Var((*count)(&o.Spec.Nodes), "nodes", "number of nodes")
	flags.Var((*count)(&o.Spec.Arcs), "arcs", "number of arcs, in place of --degree")
	flags.Float64Var(&o.Spec.Degree, "degree", 20, "mean `number` of links at a node, in and out; in a tree, of children")
	flags.IntVar(&o.Spec.Depth, "depth", 2, "levels below the roots of a tree")
	flags.Var((*count)(&o.Spec.Hub), "hub", "add arcs from so many nodes to one hub")
	addRecipeFlags(flags, &o.Recipe)
	flags.Float64Var(&o.Spec.LabelShare, "label-share", 0, "`share` of the nodes that have a checked label")
	flags.BoolVar(&o.Hosts, "host-names", false, "name nodes like hosts, not by number")
	flags.Uint64Var(&o.Spec.Seed, "seed", 1, "`number` that picks the graph")
	command.MarkFlagsMutuallyExclusive("out", "output")
	command.MarkFlagsMutuallyExclusive("out", "table")
	command.MarkFlagsMutuallyExclusive("arcs", "degree")
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		switch {
		case o.Dir == "" && o.Output == "":
			return nil, fault.Usage.Errorf("give --out DIR for all the tables, or -o FILE for one")
		case flags.Changed("depth") && o.Spec.Shape != generate.Tree:
			return nil, fault.Usage.Errorf("--depth needs --shape tree")
		case flags.Changed("arcs"):
			o.Spec.Degree = 0
		}
		return pipeline.Generate(ctx, b, o)
	})
}
