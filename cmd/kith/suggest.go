package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newSuggest() *cobra.Command {
	var (
		run pipeline.RunOptions
		o   pipeline.SuggestOptions
	)
	command := &cobra.Command{
		Use:   "suggest --store DIR",
		Short: "List the nodes to check next, and the labels that look wrong",
		Long: `List the unlabelled nodes whose labels would help most, and the labels that the
graph most disagrees with when it judges each node without its own label.

It reads a kept run, so it works while a job holds the store.`,
		Example: "  kith suggest --store crawl.kith --top 50 -o to-check.csv",
	}
	keptRunFlags(command, &run)
	flags := command.Flags()
	flags.IntVar(&o.Top, "top", 20, "list `N` nodes of each kind")
	flags.StringVar(&o.Only, "only", "", "list one `kind`: unlabelled or disputed")
	flags.StringArrayVar(&o.Nodes, "nodes", nil, "choose among the nodes that this `file` lists")
	flags.BoolVar(&o.Reading.Names.Exact, "exact-names", false, "keep the case of the host names in --nodes")
	flags.StringVarP(&o.Output, "output", "o", "", "write the lists as one table to this `file`, in the format of its extension")
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Suggest(ctx, b, run, o)
	})
}
