package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/eval/match"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newEval() *cobra.Command {
	var o match.Options
	command := &cobra.Command{
		Use:   "eval --predictions FILE --truth FILE",
		Short: "Score predictions, kith's or another tool's, against known classes",
		Long: `Score predictions, kith's or another tool's, against known classes.

Every node that has a class in the truth needs a prediction. Those whose source
is given or assumed are skipped and counted. With two classes, the AUC and F1 are
those of --positive: by default spam, or else the rarer class.`,
		Example: "  kith eval --predictions labels.tsv --truth test.tsv",
	}
	flags := command.Flags()
	flags.StringArrayVar(&o.Predictions, "predictions", nil, "`file` of predicted classes or probabilities (repeats)")
	flags.StringArrayVar(&o.Truth, "truth", nil, "`file` of nodes and their true classes (repeats)")
	flags.StringArrayVar(&o.Names, "names", nil, "`file` of ids and names, if the others differ in which they use (repeats)")
	flags.BoolVar(&o.Reading.Names.Reversed, "reversed-names", false, "--names writes hosts as example.a.www")
	flags.Float64Var(&o.Precision, "at-precision", 0.9, "the `precision` at which to read the recall")
	classFlags(flags, &o.Reading)
	readingFlags(flags, &o.Reading)
	return withJob(command, asResult, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Eval(ctx, b, o)
	})
}
