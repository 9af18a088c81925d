package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
	"kith.example/kith.git/propagate/links"
)

func newRank() *cobra.Command {
	var (
		store pipeline.StoreOptions
		o     pipeline.RankOptions
	)
	command := &cobra.Command{
		Use:   "rank --store DIR -o FILE",
		Short: "Score every node by PageRank, TrustRank or anti-TrustRank",
		Long: `Score every node by a random walk with restart. The scores sum to one.

PageRank restarts at any node. TrustRank restarts at the nodes labelled good,
and anti-TrustRank walks backwards from those labelled bad. A job that was
stopped goes on where it was when the same command is given again.`,
		Example: `  kith rank --store crawl.kith -o - --top 20
  kith rank --store crawl.kith -o trust.tsv --method trustrank --seeds directory.txt`,
	}
	storeFlags(command, &store)
	flags := command.Flags()
	addOutputFlags(flags, &o.Output)
	flags.StringVar(&o.Method, "method", "pagerank", "one of pagerank, trustrank, antitrustrank")
	flags.StringArrayVar(&o.Seeds, "seeds", nil, "restart at the nodes that this `file` lists, and not by the labels")
	flags.IntVar(&o.Truncate, "truncate", 0, "leave out paths of `N` links or fewer")
	addWalkFlags(flags, &o.WalkOptions, &o.Output.Reading.Positive)
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Rank(ctx, b, store, o)
	})
}

// addWalkFlags adds the flags that rank and features share.
func addWalkFlags(flags *pflag.FlagSet, o *pipeline.WalkOptions, bad *string) {
	flags.Float64Var(&o.Damping, "damping", links.DefaultDamping, "chance that a walk follows a link instead of restarting")
	flags.BoolVar(&o.Weighted, "weighted", false, "follow links in proportion to their weights")
	flags.Float64Var(&o.Tolerance, "tolerance", links.DefaultTolerance, "stop when a round moves the scores by less than this in all; 0 runs exactly --rounds")
	flags.IntVar(&o.Rounds, "rounds", 0, "walk for at most `N` rounds (default: as many as the tolerance takes)")
	flags.StringVar(bad, "positive", "", "the bad `class` (default: spam, or else the rarer of two)")
}
