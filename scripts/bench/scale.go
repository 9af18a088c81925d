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

// passes is a run of some rounds, and then the time of one as that run prints it.
func (g piped) passes(name, method string, rounds int, over limit, targets ...target) []benchmark {
	whole := g.step(fmt.Sprintf("%d %s rounds", rounds, name), fmt.Sprint("propagate --method ", method, paperModel, briefly, " --tolerance 0 --rounds ", rounds))
	round := whole.stage(name+" round, "+g.name, "pass messages", float64(rounds), targets...)
	round.limit = over
	return []benchmark{whole, round}
}

// first is the first propagate on the store, which lays the graph out and writes all labels.
func (g piped) first(over limit, targets ...target) []benchmark {
	const rounds = 3
	whole := g.step("layout, 3 SMP rounds and all labels", fmt.Sprint("propagate --method smp --tolerance 0 --keep 1 -o out.tsv --rounds ", rounds, paperModel), targets...)
	whole.setup = "rm -rf {" + g.store + "}/cache"
	round := whole.stage("SMP round, "+g.name, "pass messages", rounds)
	round.limit = over
	return []benchmark{whole, whole.stage("layout, "+g.name, "lay out the graph", 1), round, whole.stage("output, "+g.name, "write out.tsv", 1)}
}

// stages are the cases of a graph, each within a multiple of another graph's time for each row.
func (g piped) stages(factor float64, usual piped, rows string) []benchmark {
	cases := slices.Concat([]benchmark{g.ingest()}, g.first(messages(1).inMemory), g.passes("BP", "bp", 3, messages(32).inMemory))
	for i := range cases {
		c := &cases[i]
		if c.rows = rows; strings.HasPrefix(c.name, "output") {
			c.rows = g.nodes
		}
		if g != usual {
			c.targets = want(times(factor, strings.TrimSuffix(c.name, g.name)+usual.name))
		}
	}
	return cases
}

// onDisk are the cases of a graph that the kernel cannot cache.
func (g piped) onDisk() []benchmark {
	bp, bpRound := messages(32), "BP round, "+g.name
	// The bytes that a round reads show only in the difference between two runs.
	round := g.step("BP round", "propagate --method bp"+paperModel+briefly+eachRound, timesLimit(2), bp.readsAtMost(1.15))
	round.rounds, round.limit = [2]int{1, 7}, bp.onDisk
	smp := g.first(messages(1).onDisk, errorAsPredicted(3, g.table("truth")))
	smp[2].targets = want(times(1./3, bpRound))
	return slices.Concat([]benchmark{g.ingest(), smp[0], smp[1], smp[3], round, smp[2]},
		g.passes("4-bit", "quantized --bits 4", 4, messages(4).onDisk, times(1/2.5, bpRound)))
}

func scaleSections() []section {
	var (
		small   = piped{"40M arcs", "small", "{4e6}", "{40e6}", "", 256}
		large   = piped{"400M arcs", "large", "{40e6}", "{400e6}", "", 256}
		usual   = piped{"40M arcs in 1 GiB", "usual", "{4e6}", "{40e6}", "", 1024}
		named   = piped{"10M host names", "named", "{10e6}", "{20e6}", "--host-names", 1024}
		sparse  = piped{"250M nodes", "sparse", "{250e6}", "{300e6}", "", 1024}
		hub     = piped{"a hub of 50M", "hub", "{51e6}", "{1e6}", "--hub {50e6}", 1024}
		hosts   = piped{"50M host names", "hosts", "{50e6}", "{100e6}", "--host-names", 1024}
		billion = piped{"1B arcs", "billion", "{100e6}", "{1e9}", "", 1024}
		past32  = piped{"4.4B arcs", "past32", "{170e6}", "{4.4e9}", "", 2048}
		crawl   = piped{"6.3B arcs", "crawl", "{247e6}", "{6.3e9}", "", 2048}
	)
	// Graphs of another mean degree are compared by their arcs and nodes together.
	return []section{
		{title: "Billion", disk: 42e9, ballast: true, cases: billion.onDisk()},
		{title: "Growth", disk: 18e9, cases: slices.Concat(small.stages(0, small, small.arcs), large.stages(1.5, small, large.arcs))},
		{title: "Usual", disk: 3e9, cases: slices.Concat(usual.stages(0, usual, "{44e6}"), named.stages(0, named, "{30e6}"))},
		{title: "Sparse", disk: 42e9, cases: sparse.stages(3, usual, "{550e6}")},
		{title: "Hub", disk: 10e9, cases: hub.stages(3, usual, "{102e6}")},
		{title: "Names", disk: 14e9, cases: hosts.stages(3, named, "{150e6}")},
		{title: "Past 2^32", disk: 52e9, cases: append([]benchmark{past32.ingest()}, past32.first(messages(1).onDisk)...)},
		{title: "Common Crawl's size", disk: 70e9, cases: append([]benchmark{crawl.ingest()}, crawl.first(messages(1).onDisk)...)},
	}
}
