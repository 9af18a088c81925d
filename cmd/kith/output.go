package main

import (
	"github.com/spf13/pflag"

	"kith.example/kith.git/pipeline"
)

// addOutputFlags adds the flags of a command that writes a row for each node.
func addOutputFlags(flags *pflag.FlagSet, o *pipeline.OutputOptions) {
	flags.StringVarP(&o.Path, "output", "o", "", "`file` to write: TSV, .csv, .jsonl or .parquet, text also as .gz or .zst; - is standard output")
	flags.StringArrayVar(&o.Nodes, "nodes", nil, "write only the nodes that this `file` lists")
	flags.Int64Var(&o.Top, "top", 0, "write only the `N` nodes of the highest score, the highest first")
}
