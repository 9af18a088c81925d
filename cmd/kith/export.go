package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newExport() *cobra.Command {
	var dir, output string
	command := &cobra.Command{
		Use:   "export --store DIR -o FILE",
		Short: "Write a store's arcs as SRC<TAB>DST, sorted, with no header",
	}
	storeFlag(command, &dir)
	command.Flags().StringVarP(&output, "output", "o", "-", "`file` to write, in the format of its extension")
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Export(ctx, b, dir, output)
	})
}
