package main

import (
	"strings"

	"github.com/spf13/pflag"

	"kith.example/kith.git/ingest/format"
)

// readingFlags adds the flags of every command that reads a table of nodes.
func readingFlags(flags *pflag.FlagSet, o *format.Options) {
	flags.BoolVar(&o.Names.Exact, "exact-names", false, "keep the case of host names, and URLs without a path")
	flags.Var(&o.Names.Level, "level", "what a URL names: page, host or domain")
	flags.StringVar(&o.Separator, "separator", "", "`name` of what parts cells: tab, comma, semicolon, pipe or space (default: detected)")
	flags.BoolVar(&o.Header, "header", false, "take a first row that could be data for a header")
	flags.BoolVar(&o.NoHeader, "no-header", false, "take a first row that could be a header for data")
	flags.BoolVar(&o.NoComments, "no-comments", false, "read lines that start with # or % as rows")
	flags.StringVar(&o.Columns.Node, "node-column", "", "`column` of nodes, by title or number from 1")
	flags.Int64Var(&o.SkipBadLines, "skip-bad-lines", 0, "pass over up to `N` bad lines, and write them to --rejects")
	flags.StringVar(&o.Rejects, "rejects", "kith-rejects.tsv", "`file` for the lines that were passed over")
}

// classFlags adds the flags of the commands that read labels, priors or predictions.
func classFlags(flags *pflag.FlagSet, o *format.Options) {
	flags.StringVar(&o.Columns.Class, "class-column", "", "`column` of classes, by title or number from 1")
	flags.StringVar(&o.Positive, "positive", "", "the `class` of interest, whose probability a file of \"node probability\" gives")
	flags.StringSliceVar(&o.MapClass, "map-class", nil, "read one class as another, as in `nonspam=normal` (repeats)")
	flags.StringSliceVar(&o.Classes, "classes", nil, "all the classes, as in `normal,spam`")
}

// crawlFlags adds every reading flag, for the commands that load a graph and its features.
func crawlFlags(flags *pflag.FlagSet, o *format.Options) {
	flags.StringVar(&o.Format, "format", "", "`format` of the edges: "+strings.Join(format.GraphFormats(), ", ")+" (default: detected)")
	flags.BoolVar(&o.Undirected, "undirected", false, "each edge is listed once and goes both ways")
	flags.BoolVar(&o.Names.Reversed, "reversed-names", false, "the edges and --names write hosts as example.a.www")
	flags.StringVar(&o.Columns.Src, "src-column", "", "`column` of the edges' sources, by title or number from 1")
	flags.StringVar(&o.Columns.Dst, "dst-column", "", "`column` of the edges' targets")
	flags.StringVar(&o.Columns.Weight, "weight-column", "", "`column` of the edges' weights, or none")
	flags.StringVar(&o.Columns.ID, "id-column", "", "`column` of ids in --names")
	flags.StringVar(&o.Columns.Name, "name-column", "", "`column` of names in --names")
	flags.StringSliceVar(&o.IgnoreColumns, "ignore-column", nil, "leave this `column` of features out (repeats)")
	flags.StringSliceVar(&o.KeepColumns, "keep-column", nil, "keep this `column` of features though it looks like the answer (repeats)")
	flags.StringSliceVar(&o.Categorical, "categorical", nil, "read this `column` of features as categories (repeats)")
	classFlags(flags, o)
	readingFlags(flags, o)
}
