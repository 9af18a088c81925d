package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newStatus() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "status --store DIR",
		Short: "Show a store's counts and runs, and the progress of the job that holds it",
	}
	storeFlag(command, &dir)
	return withJob(command, asResult, func(ctx context.Context, _ budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Status(ctx, dir)
	})
}
