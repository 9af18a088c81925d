//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
)

// piped is a generated graph that goes into a store with no copy as text.
type piped struct {
	name, store string
	nodes, arcs string
	flags       string // of generate
	memory      int    // MiB
}

func (g piped) table(table string) string {
	return fmt.Sprintf("<(kith generate -q --nodes %s --arcs %s %s --table %s -o -)", g.nodes, g.arcs, g.flags, table)
}

// step is a case that runs a command on the store, within the graph's budget.
func (g piped) step(name, command string, targets ...target) benchmark {
	run := fmt.Sprintf("kith %s --store {%s} --memory %dMiB", command, g.store, g.memory)
	return benchmark{name: name + ", " + g.name, run: run, rows: g.arcs, targets: targets}
}

// ingest includes the time that generate takes on the same cores.
func (g piped) ingest() benchmark {
	run := fmt.Sprintf("kith ingest --store %s --memory %dMiB --edges %s --priors %s", g.store, g.memory, g.table("edges"), g.table("priors"))
	return benchmark{name: "ingest, " + g.name, makes: g.store, run: run, rows: g.arcs, limit: writing}
}

// layout is the first propagate on the store. It leaves the layout for later ones.
func (g piped) layout() benchmark {
	c := g.step("layout and one SMP round", "propagate --method smp --rounds 1"+paperModel+briefly)
	c.makes, c.setup, c.limit = g.store+".laid", "rm -rf {"+g.store+"}/cache", writing
	return c
}

func (g piped) round(name, method string, over limit, targets ...target) benchmark {
	c := g.step(name+" round", "propagate --method "+method+paperModel+briefly+eachRound, targets...)
	c.setup, c.rounds, c.limit = ": {"+g.store+".laid}", [2]int{1, 4}, over
	return c
}

// labels runs SMP for three rounds and checks all its labels against the analysis.
func (g piped) labels() benchmark {
	return g.step("three SMP rounds, all labels written", "propagate --method smp --rounds 3 --tolerance 0 --keep 1 -o out.tsv"+paperModel, errorAsPredicted(3, g.table("truth")))
}

// stages are the cases of a graph, each within a multiple of another graph's time for each row.
func (g piped) stages(factor float64, usual piped, rows string) []benchmark {
	cases := []benchmark{g.ingest(), g.layout(), g.round("BP", "bp", messages(32).inMemory), g.round("SMP", "smp", messages(1).inMemory),
		g.step("one SMP round, all labels written", "propagate --method smp --rounds 1 --keep 1 -o out.tsv"+paperModel)}
	for i := range cases {
		c := &cases[i]
		if c.rows = rows; g != usual {
			c.targets = want(times(factor, strings.TrimSuffix(c.name, g.name)+usual.name))
		}
	}
	return cases
}

func scaleSections() []section {
	var (
		small   = piped{"40M arcs", "small", "{4e6}", "{40e6}", "", 256}
		large   = piped{"400M arcs", "large", "{40e6}", "{400e6}", "", 256}
		usual   = piped{"40M arcs in 1 GiB", "usual", "{4e6}", "{40e6}", "", 1024}
		named   = piped{"4M host names", "named", "{4e6}", "{8e6}", "--host-names", 1024}
		sparse  = piped{"250M nodes", "sparse", "{250e6}", "{300e6}", "", 1024}
		hub     = piped{"a hub of 50M", "hub", "{51e6}", "{1e6}", "--hub {50e6}", 1024}
		hosts   = piped{"50M host names", "hosts", "{50e6}", "{100e6}", "--host-names", 1024}
		billion = piped{"1B arcs", "billion", "{100e6}", "{1e9}", "", 1024}
		past32  = piped{"4.4B arcs", "past32", "{100e6}", "{4.4e9}", "", 2048}
		crawl   = piped{"6.3B arcs", "crawl", "{247e6}", "{6.3e9}", "", 2048}
		bp      = messages(32)
	)
	// Graphs of another mean degree are compared by their arcs and nodes together.
	return []section{
		{title: "Billion", disk: 42e9, ballast: true, cases: []benchmark{
			billion.ingest(), billion.layout(),
			billion.round("BP", "bp", bp.onDisk, timesLimit(2), bp.readsAtMost(1.15)),
			billion.round("SMP", "smp", messages(1).onDisk, times(1./3, "BP round, 1B arcs")),
			billion.round("4-bit", "quantized --bits 4", messages(4).onDisk, times(1/2.5, "BP round, 1B arcs")),
			billion.labels(),
		}},
		{title: "Growth", disk: 18e9, cases: slices.Concat(small.stages(0, small, small.arcs), large.stages(1.5, small, large.arcs))},
		{title: "Usual", disk: 3e9, cases: slices.Concat(usual.stages(0, usual, "{44e6}"), named.stages(0, named, "{12e6}"))},
		{title: "Sparse", disk: 42e9, cases: sparse.stages(3, usual, "{550e6}")},
		{title: "Hub", disk: 10e9, cases: hub.stages(3, usual, "{102e6}")},
		{title: "Names", disk: 14e9, cases: hosts.stages(3, named, "{150e6}")},
		{title: "Past 2^32", disk: 45e9, cases: []benchmark{past32.ingest(), past32.layout(), past32.round("SMP", "smp", messages(1).onDisk)}},
		{title: "Common Crawl's size", disk: 70e9, cases: []benchmark{crawl.ingest(), crawl.layout(), crawl.round("SMP", "smp", messages(1).onDisk)}},
	}
}
