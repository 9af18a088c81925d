package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/pipeline"
)

func newAnalyze() *cobra.Command {
	var o pipeline.AnalyzeOptions
	command := &cobra.Command{
		Use:   "analyze",
		Short: "Predict the error of each round on a random graph",
		Long: `Analyze computes, without any graph, how often messages and nodes are wrong after
each round on a large random graph. The edge error of round i is the paper's p_i.`,
		Example: `  kith analyze --degree 20 --homophily 0.7 --prior-error 0.45 --nodes 10000
  kith analyze --model model.json --method quantized --bits 2 --json`,
	}
	flags := command.Flags()
	flags.Float64Var(&o.Degree, "degree", 20, "mean `number` of links at a node")
	flags.StringToStringVar(&o.Links, "links", nil, "mean `counts` by type, as in out=8,in=8,mutual=4, in place of --degree")
	flags.Lookup("links").DefValue = ""
	addRecipeFlags(flags, &o.Recipe)
	flags.Float64Var(&o.LabelShare, "label-share", 0, "`share` of the nodes that have a checked label")
	flags.StringVar(&o.Method, "method", "smp", "`name` of the method: smp, bp or quantized")
	flags.IntVar(&o.Bits, "bits", 4, "bits of a quantized message: 2, 3, 4 or 8")
	flags.IntVar(&o.Rounds, "rounds", 10, "rounds to predict")
	flags.Var((*count)(&o.Nodes), "nodes", "size of the graph, to mark the rounds that its short cycles make unsafe")
	command.MarkFlagsMutuallyExclusive("degree", "links")
	return withJob(command, asResult, func(ctx context.Context, _ budget.Budget, _ []string) (fmt.Stringer, error) {
		if flags.Changed("bits") && o.Method != "quantized" {
			return nil, fault.Usage.Errorf("--bits needs --method quantized")
		}
		return pipeline.Analyze(ctx, o)
	})
}
