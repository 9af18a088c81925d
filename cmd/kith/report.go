package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/pipeline"
)

func newReport() *cobra.Command {
	var (
		run pipeline.RunOptions
		o   pipeline.ReportOptions
	)
	command := &cobra.Command{
		Use:   "report --store DIR -o FILE",
		Short: "Write one self-contained HTML page for a run",
		Long: `Write one HTML page for a run: its curves, link matrices and convergence, what
changed, the top suspects, and a picture of the labelled hosts.

The page has no scripts or links, and loads nothing. The command reads a kept
run, so it works while a job holds the store.`,
		Example: "  kith report --store crawl.kith -o report.html",
	}
	keptRunFlags(command, &run)
	flags := command.Flags()
	flags.StringVarP(&o.Output, "output", "o", "", "`file` to write; - is standard output")
	flags.IntVar(&o.Top, "top", 20, "list `N` suspects, and N nodes that changed")
	flags.StringVar(&o.Positive, "positive", "", "the `class` of the suspects (default: that of the run)")
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, _ []string) (fmt.Stringer, error) {
		return pipeline.Report(ctx, b, run, o)
	})
}
