package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newRun() *cobra.Command {
	var (
		store  pipeline.StoreOptions
		inputs ingest.Inputs
		o      pipeline.PropagateOptions
	)
	command := &cobra.Command{
		Use:   "run --edges FILE --labels FILE -o FILE",
		Short: "Load a crawl and label every node",
		Long: `Load a crawl and label every node: ingest, then propagate. Without --store the
store is a temporary one, which is removed afterwards.`,
		Example: "  kith run --edges crawl.tsv.gz --labels checked.tsv -o labels.tsv",
	}
	inputFlags(command, &inputs)
	addPropagateFlags(command.Flags(), &o)
	storeFlags(command, &store)
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Run(ctx, b, store, inputs, o)
	})
}
