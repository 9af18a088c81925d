package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
	"kith.example/kith.git/pipeline/explain"
)

func newExplain() *cobra.Command {
	var (
		run pipeline.RunOptions
		o   explain.Options
	)
	command := &cobra.Command{
		Use:   "explain --store DIR NODE",
		Short: "Say why a node has its label",
		Long: `Show a node's label and prior, and the neighbours and features that moved it most.

It reads a kept run, so it answers while a job holds the store.`,
		Example: "  kith explain --store crawl.kith shop.example",
		Args:    cobra.ExactArgs(1),
	}
	keptRunFlags(command, &run)
	command.Flags().IntVar(&o.Top, "top", 10, "list the `N` strongest neighbours")
	command.Flags().StringVar(&o.Against, "against", "", "weigh the label against this `class` (default: the runner-up)")
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, args []string) (fmt.Stringer, error) {
		o.Node = args[0]
		return pipeline.Explain(ctx, b, run, o)
	})
}

// keptRunFlags adds --store and --run, for a command that reads one kept run.
func keptRunFlags(command *cobra.Command, o *pipeline.RunOptions) {
	storeFlag(command, &o.Store)
	command.Flags().IntVar(&o.Number, "run", 0, "`number` of the run, as status lists it (default: the last published)")
}
