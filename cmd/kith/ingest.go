package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newIngest() *cobra.Command {
	var (
		store  pipeline.StoreOptions
		inputs ingest.Inputs
	)
	command := &cobra.Command{
		Use:   "ingest --store DIR [--edges F] [--labels F] [--priors F] ...",
		Short: "Load a crawl into a store",
		Long: `Load a crawl into a store, whole or not at all. Each kind of input that is given
replaces that kind; the others stay, joined by name.`,
		Example: "  kith ingest --store web --edges crawl.tsv.gz --labels checked.tsv",
	}
	storeFlags(command, &store)
	inputFlags(command, &inputs)
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Ingest(ctx, b, store, inputs)
	})
}
