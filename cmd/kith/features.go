package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
	"kith.example/kith.git/propagate/links"
)

func newFeatures() *cobra.Command {
	var (
		store pipeline.StoreOptions
		o     pipeline.FeaturesOptions
	)
	command := &cobra.Command{
		Use:   "features --store DIR -o FILE",
		Short: "Write the link features of every node",
		Long: `Write a table of link features: degrees, reciprocity, neighbours' degrees,
ranks with their truncated forms and ratios, and supporters up to four links away.

No node's own label reaches its row, so the table is safe to train on.`,
		Example: "  kith features --store crawl.kith -o links.parquet",
	}
	storeFlags(command, &store)
	flags := command.Flags()
	addOutputFlags(flags, &o.Output)
	flags.StringSliceVar(&o.Only, "only", nil, "compute only these `families`: "+strings.Join(links.FamilyNames(), ", "))
	addWalkFlags(flags, &o.WalkOptions, &o.Output.Reading.Positive)
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Features(ctx, b, store, o)
	})
}
