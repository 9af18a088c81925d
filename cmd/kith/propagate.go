package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline"
)

func newPropagate() *cobra.Command {
	var (
		store pipeline.StoreOptions
		o     pipeline.PropagateOptions
	)
	command := &cobra.Command{
		Use:   "propagate --store DIR -o FILE",
		Short: "Label every node of a store",
		Long: `Label every node of a store, from its links, labels and priors.

The model is fitted to the data unless --homophily or --model gives one. A job
that was stopped goes on where it was when the same command is given again.`,
		Example: "  kith propagate --store crawl.kith -o labels.tsv",
	}
	storeFlags(command, &store)
	addPropagateFlags(command.Flags(), &o)
	addPositiveFlag(command.Flags(), &o.Output)
	command.Flags().Func("max-shrink", "exit with code 5 if a larger `share` of the last published run's nodes or arcs is gone", optionalShare(&o.Gates.MaxShrink))
	command.Flags().BoolVar(&o.Gates.Accept, "accept", false, "pass the gates this once")
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Propagate(ctx, b, store, o)
	})
}

// addPropagateFlags adds the flags that propagate and run share.
func addPropagateFlags(flags *pflag.FlagSet, o *pipeline.PropagateOptions) {
	addLabelFlags(flags, &o.LabelOptions)
	flags.StringVar(&o.Method, "method", learn.MethodNames()[0], "one of "+strings.Join(learn.MethodNames(), ", "))
	addModelFlags(flags, &o.Model)
	flags.BoolVar(&o.Warm, "warm", false, "start from the last published run: revise it where a small change reaches, and refit only if the data have drifted")
	addLearnFlags(flags, &o.Learning)
	addThresholdFlags(flags, &o.Decision)
	flags.Func("min-confidence", "leave a node undecided if its label has a lower `chance`", optionalChance(&o.Decision.MinConfidence))
	flags.Func("max-changed", "exit with code 5 if a larger `share` of the last published labels changed or went", optionalShare(&o.Gates.MaxChanged))
	flags.Func("min-auc", "exit with code 5 if held-back labels score a lower `AUC`", optionalChance(&o.Gates.MinAUC))
	flags.IntVar(&o.Keep, "keep", pipeline.DefaultKeep, "keep the newest `N` runs in the store, and always the last published one")
}

// addThresholdFlags adds the flags that say when a node is of the positive class.
func addThresholdFlags(flags *pflag.FlagSet, d *learn.Decision) {
	flags.Func("threshold", "label a node with the positive class from this `chance` up", optionalChance(&d.Threshold))
	flags.Func("min-precision", "take the lowest threshold that has this `precision` on held-back labels", optionalChance(&d.MinPrecision))
}

// addLabelFlags adds the flags of a command that writes labels.
func addLabelFlags(flags *pflag.FlagSet, o *pipeline.LabelOptions) {
	addOutputFlags(flags, &o.Output)
	flags.IntVar(&o.TopClasses, "top-classes", 0, "write only each node's `K` likeliest classes")
	flags.StringVar(&o.SaveModel, "save-model", "", "write the model that was used to this JSON `file`")
	flags.BoolVar(&o.OnlyChanged, "only-changed", false, "write only the nodes that are new, or have another label than in the published run before")
}

func addPositiveFlag(flags *pflag.FlagSet, o *pipeline.OutputOptions) {
	flags.StringVar(&o.Reading.Positive, "positive", "", "the `class` that --top and a threshold go by (default: spam, or else the rarer of two)")
}

// optionalShare parses a flag that stays nil unless it is given.
func optionalShare(value **float64) func(string) error {
	return func(text string) error {
		*value = new(float64)
		return (*share)(*value).Set(text)
	}
}

// addLearnFlags adds the flags that the results of methods depend on.
func addLearnFlags(flags *pflag.FlagSet, o *learn.Options) {
	*o = learn.DefaultOptions()
	flags.IntVar(&o.Bits, "bits", o.Bits, "bits in a message of --method quantized: 2, 3, 4 or 8")
	flags.Func("rounds", "pass messages for at most `N` rounds (default: chosen from the data, up to 100)", func(text string) (err error) {
		if o.Rounds, err = strconv.Atoi(text); err != nil || o.Rounds < 0 {
			return errors.New("give a whole number from 0 up")
		}
		return nil
	})
	flags.Float64Var(&o.Tolerance, "tolerance", o.Tolerance, "stop when no probability moves by more; 0 runs exactly --rounds")
	flags.Func("base-rate", "a class's share of all nodes, as `CLASS=SHARE`, where the labels are no fair sample", func(text string) error {
		return parseBaseRates(o.BaseRates, text)
	})
	flags.StringVar(&o.Learner, "learner", "", "the `kind` of classifier that auto, stack, rdn and prior train: "+strings.Join(learn.LearnerNames, ", ")+" (default blend)")
	flags.IntVar(&o.Passes, "passes", o.Passes, "times that --method stack trains again on the neighbours' predictions")
	flags.Float64Var(&o.Cost, "cost", 0, "missing a node of the positive class costs as much as `R` false alarms")
	flags.StringVar(&o.Walk.Direction, "direction", "", "the `way` that --method walk follows links: forwards, backwards or both (default: chosen from the data)")
	flags.Float64Var(&o.Walk.Damping, "damping", 0, "`chance` that --method walk follows a link instead of restarting (default: chosen from the data)")
	flags.Func("cluster-thresholds", "the predicted shares `LOW,HIGH` of the positive class at which --method cluster relabels a piece (default: chosen from the data)", func(text string) error {
		low, high, _ := strings.Cut(text, ",")
		var t [2]share
		if t[0].Set(low) != nil || t[1].Set(high) != nil || t[0] >= t[1] {
			return errors.New("give two rising shares from 0 to 1, such as 0.1,0.6")
		}
		o.ClusterThresholds = &[2]float64{float64(t[0]), float64(t[1])}
		return nil
	})
	flags.Uint64Var(&o.Seed, "seed", o.Seed, "seed of all folds, samples and draws")
}

func parseBaseRates(rates map[string]float64, text string) error {
	for item := range strings.SplitSeq(text, ",") {
		class, number, _ := strings.Cut(item, "=")
		number, percent := strings.CutSuffix(strings.TrimSpace(number), "%")
		rate, err := strconv.ParseFloat(number, 64)
		if percent {
			rate /= 100
		}
		if err != nil || !(rate > 0 && rate < 1) {
			return errors.New("give a class and a share between 0 and 1, such as spam=0.05")
		}
		rates[strings.TrimSpace(class)] = rate
	}
	return nil
}
