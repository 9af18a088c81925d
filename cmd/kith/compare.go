package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline"
)

func newCompare() *cobra.Command {
	var (
		store pipeline.StoreOptions
		o     pipeline.CompareOptions
	)
	command := &cobra.Command{
		Use:   "compare --store DIR",
		Short: "Cross-validate the methods side by side",
		Long: `Cross-validate the methods on a store's checked labels, and print their scores
with intervals.

Each method runs once for each fold, without that fold's labels. A job that was
stopped keeps the methods that it finished when the same command is given again.`,
		Example: `  kith compare --store crawl.kith --group-by domain
  kith compare --store crawl.kith --methods prior,bp,auto --json`,
	}
	storeFlags(command, &store)
	flags := command.Flags()
	flags.StringSliceVar(&o.Methods, "methods", nil, "compare only these `methods`: "+strings.Join(learn.MethodNames(), ", "))
	flags.IntVar(&o.Folds, "folds", 5, "deal the labels into `N` folds")
	flags.StringVar(&o.GroupBy, "group-by", "node", "`what` stays in one fold: node, or domain for the hosts of a registered domain")
	flags.StringVar(&o.Learning.Positive, "positive", "", "the `class` that is scored (default: spam, or else the rarer of two, or else all in turn)")
	addLearnFlags(flags, &o.Learning)
	addThresholdFlags(flags, &o.Decision)
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Compare(ctx, b, store, o)
	})
}
