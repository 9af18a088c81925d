package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newUpdate() *cobra.Command {
	var (
		store   pipeline.StoreOptions
		changes ingest.Changes
	)
	command := &cobra.Command{
		Use:   "update --store DIR [--recrawled F] [--add F] [--labels F] ...",
		Short: "Apply a crawler's changes to a store",
		Long: `Apply a crawler's changes, whole or not at all, in this order: --drop-nodes,
--recrawled, --remove, --add. Then --labels, --priors and --features overwrite
the rows that they give; a ? withdraws one. A repeat of the last batch, or of any
--batch-id, is skipped.`,
		Example: "  kith update --store web --recrawled tonight.tsv.gz --drop-nodes gone.txt",
	}
	storeFlags(command, &store)
	flags := command.Flags()
	flags.StringArrayVar(&changes.DropNodes, "drop-nodes", nil, "`file` of nodes that go, with their edges, labels, priors and features")
	flags.StringArrayVar(&changes.Recrawled, "recrawled", nil, "`file` of arcs that replace their sources' out-links; a source alone keeps none")
	flags.StringArrayVar(&changes.Remove, "remove", nil, "`file` of arcs that go, whatever their weight")
	flags.StringArrayVar(&changes.Add, "add", nil, "`file` of arcs to add; a repeated arc adds its weight")
	flags.StringVar(&changes.BatchID, "batch-id", "", "a `name` for this batch, so that it is never applied twice")
	rowFlags(command, &changes.Options)
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Update(ctx, b, store, changes)
	})
}
