package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newVerify() *cobra.Command {
	var dir string
	command := &cobra.Command{Use: "verify --store DIR", Short: "Check every checksum of a store; exit with code 1 if it is damaged"}
	storeFlag(command, &dir)
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Verify(ctx, b, dir)
	})
}
