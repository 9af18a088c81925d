package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"kith.example/kith.git/ingest"
)

// inputFlags adds the flags that name a whole crawl and say how to read it,
// with --max-shrink and --accept.
func inputFlags(command *cobra.Command, in *ingest.Inputs) {
	flags := command.Flags()
	flags.StringArrayVar(&in.Edges, "edges", nil, "links, as src dst [weight]; like each input a `file`, a glob, a folder or -, and it repeats")
	flags.StringArrayVar(&in.Crawl, "crawl", nil, "`folder` from kith extract: gives the links between hosts, and their features")
	flags.StringArrayVar(&in.Names, "names", nil, "`file` of id name; other inputs may then use either")
	flags.StringArrayVar(&in.Lists, "list", nil, "assumed labels: `CLASS=FILE`, with a domain on each line")
	flags.StringArrayVar(&in.EdgeTypes, "edge-type", nil, "edges of another type, such as co-visits: `NAME=FILE`")
	flags.Func("co-citation", "also link the targets of each source that has at most `N` out-links; 0 turns it off", func(text string) error {
		hubs, err := strconv.Atoi(text)
		in.CoCitation = &hubs
		return err
	})
	rowFlags(command, &in.Options)
}

// rowFlags adds the flags that ingest and update share.
func rowFlags(command *cobra.Command, o *ingest.Options) {
	flags := command.Flags()
	flags.StringArrayVar(&o.Labels, "labels", nil, "checked labels: a `file` of node class")
	flags.StringArrayVar(&o.Priors, "priors", nil, "a classifier's opinions: a `file` of classes or probabilities")
	flags.StringArrayVar(&o.Features, "features", nil, "a `table` with a header, the node first")
	flags.BoolVar(&o.AllowUnmatched, "allow-unmatched", false, "accept a file most of whose nodes are not in the graph")
	o.MaxShrink = 0.5
	flags.Var((*share)(&o.MaxShrink), "max-shrink", "exit with code 5 if the store would lose more of its nodes or arcs")
	flags.BoolVar(&o.Accept, "accept", false, "pass the gates this once")
	crawlFlags(flags, &o.Reading)
}
