package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/pipeline"
)

func newExtract() *cobra.Command {
	var o pipeline.ExtractOptions
	o.MaxDamaged = 0.2
	command := &cobra.Command{
		Use:   "extract ARCHIVE... --out DIR",
		Short: "Turn WARC and WAT archives into links and page features, for --crawl",
		Long: `Extract writes one part for each archive, with a row for each page: its content
features and its links. An archive is a file, a glob, a folder, or - for standard
input. A part appears whole or not at all, and is skipped on a rerun unless its
archive or the settings differ. Any number of runs may share one folder.`,
		Example: `  kith extract crawl/*.warc.gz --queries popular.txt --out pages
  kith run --crawl pages --labels checked.tsv -o labels.tsv`,
		Args: cobra.ArbitraryArgs,
	}
	flags := command.Flags()
	flags.StringVar(&o.Dir, "out", "", "`folder` for the parts")
	flags.StringArrayVar(&o.QueryFiles, "queries", nil, "`file` of words that people search for, for query precision and recall")
	flags.BoolVar(&o.KeepNofollow, "keep-nofollow", false, "keep the links that a page marks as nofollow, ugc or sponsored")
	flags.Var((*share)(&o.MaxDamaged), "max-damaged", "refuse an archive if more than this share of it is damaged")
	return withJob(command, asRemark, func(ctx context.Context, b budget.Budget, archives []string) (fmt.Stringer, error) {
		if o.Archives = archives; len(archives) == 0 || o.Dir == "" {
			return nil, fault.Usage.Errorf("give one or more archives, and --out DIR")
		}
		return pipeline.Extract(ctx, b, o)
	})
}
