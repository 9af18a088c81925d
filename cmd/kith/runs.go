package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newLabels() *cobra.Command {
	var (
		dir string
		run int
		o   pipeline.LabelOptions
	)
	command := &cobra.Command{
		Use:     "labels --store DIR [--run N] -o FILE",
		Short:   "Write the labels of a kept run out again",
		Example: "  kith labels --store web --run 3 -o monday.tsv",
	}
	storeFlag(command, &dir)
	command.Flags().IntVar(&run, "run", 0, "the run's `number`, as status lists it (default: the last published run)")
	addLabelFlags(command.Flags(), &o)
	addPositiveFlag(command.Flags(), &o.Output)
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Labels(ctx, b, dir, run, o)
	})
}

func newPrune() *cobra.Command {
	var (
		store pipeline.StoreOptions
		keep  int
	)
	command := &cobra.Command{
		Use:     "prune --store DIR [--keep N]",
		Short:   "Drop old runs",
		Long:    "Drop all but the newest runs. The last published run always stays.",
		Example: "  kith prune --store web --keep 2",
	}
	storeFlags(command, &store)
	command.Flags().IntVar(&keep, "keep", 1, "keep the newest `N` runs")
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Prune(ctx, b, store, keep)
	})
}

func newRollback() *cobra.Command {
	var store pipeline.StoreOptions
	command := &cobra.Command{
		Use:   "rollback --store DIR",
		Short: "Go back to the inputs of the last published run",
		Long: `Undo every ingest and update since the last published run. Their batches are
forgotten, so they can be applied again. Kept runs stay.`,
		Example: "  kith rollback --store web",
	}
	storeFlags(command, &store)
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Rollback(ctx, b, store)
	})
}
