package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newDiff() *cobra.Command {
	var o pipeline.DiffOptions
	command := &cobra.Command{
		Use:   "diff (--store DIR [RUN [RUN]] | FILE FILE)",
		Short: "Show which labels changed between two runs, or two files",
		Long: `Count the labels that changed by class, and list their nodes, the largest move
first. Without numbers, the newest run is compared with the published run before
it; with one, that run is compared with the newest.`,
		Example: `  kith diff --store web
  kith diff --store web 3 5 -o changes.tsv
  kith diff monday.tsv tuesday.tsv`,
		Args: cobra.MaximumNArgs(2),
	}
	storeFlag(command, &o.Store)
	flags := command.Flags()
	flags.StringVarP(&o.Output, "output", "o", "", "write every node that differs to this `file`; - is standard output, in place of the summary")
	flags.IntVar(&o.Top, "top", 20, "list the `N` largest moves in the summary")
	classFlags(flags, &o.Reading)
	readingFlags(flags, &o.Reading)
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, args []string) (fmt.Stringer, error) {
		o.Sides = args
		return pipeline.Diff(ctx, b, o)
	})
}
