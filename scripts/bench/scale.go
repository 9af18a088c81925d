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

// firstRun is the first propagate on a store, which lays the graph out and writes all labels.
type firstRun struct{ whole, layout, round, output benchmark }

func (g piped) first(rounds int, over limit, targets ...target) firstRun {
	name := fmt.Sprintf("layout, %d SMP rounds and all labels", rounds)
	whole := g.step(name, fmt.Sprint("propagate --method smp --tolerance 0 --keep 1 -o out.tsv --rounds ", rounds, paperModel), targets...)
	whole.setup = "rm -rf {" + g.store + "}/cache"
	f := firstRun{whole, whole.stage("layout, "+g.name, "lay out the graph", 1),
		whole.stage("SMP round, "+g.name, "pass messages", float64(rounds)), whole.stage("output, "+g.name, "write out.tsv", 1)}
	f.round.limit, f.output.rows = over, g.nodes
	return f
}

func (f firstRun) cases() []benchmark { return []benchmark{f.whole, f.layout, f.round, f.output} }

// stages are the cases of a graph, each within a multiple of another graph's time for each row.
// It takes some rounds to outweigh the first two, in which the kernel finds pages for the buffers.
func (g piped) stages(rounds int, factor float64, usual piped, rows string) []benchmark {
	first := g.first(rounds, messages(1).inMemory)
	cases := slices.Concat([]benchmark{g.ingest()}, first.cases(), g.passes("BP", "bp", rounds, messages(32).inMemory))
	for i := range cases {
		c := &cases[i]
		if c.name != first.output.name {
			c.rows = rows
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
	smp := g.first(3, messages(1).onDisk, errorAsPredicted(3, 20, g.table("truth")))
	smp.round.targets = want(times(1./3, bpRound))
	return slices.Concat([]benchmark{g.ingest(), smp.whole, smp.layout, smp.output, round, smp.round},
		g.passes("4-bit", "quantized --bits 4", 4, messages(4).onDisk, times(1/2.5, bpRound)))
}

// largest is one run in a temporary store, which spares the disk a kept run. It writes the labels of some nodes.
func (g piped) largest(degree float64) []benchmark {
	const some, rounds = "{1e7}", 2
	whole := benchmark{name: "run, " + g.name, rows: g.arcs, run: fmt.Sprintf(
		"kith run --memory %dMiB --edges %s --priors %s --method smp --tolerance 0 --rounds %d %s --nodes <(seq 0 $((%s - 1))) -o out.tsv",
		g.memory, g.table("edges"), g.table("priors"), rounds, paperModel, some)}
	whole.targets = want(errorAsPredicted(rounds, degree, "<(head -n "+some+" "+g.table("truth")+")"))
	cases := []benchmark{whole, whole.stage("SMP round, "+g.name, "pass messages", rounds)}
	for _, stage := range []string{"reading edges", "sorting links", "lay out the graph"} {
		cases = append(cases, whole.stage(stage+", "+g.name, stage, 1))
	}
	return cases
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
		crawl   = piped{"6.3B arcs", "crawl", "{247e6}", "{6.3e9}", "", 2048}
	)
	// Graphs with about as many nodes as arcs are compared by their nodes, and those of host names by both together.
	return slices.Concat(monthSections(), []section{
		{title: "Billion", disk: 42e9, ballast: true, cases: billion.onDisk()},
		{title: "Growth", disk: 18e9, cases: slices.Concat(small.stages(20, 0, small, small.arcs), large.stages(20, 1.5, small, large.arcs))},
		{title: "Usual", disk: 3e9, cases: slices.Concat(usual.stages(5, 0, usual, usual.nodes), named.stages(5, 0, named, "{30e6}"))},
		{title: "Sparse", disk: 42e9, cases: sparse.stages(5, 3, usual, sparse.nodes)},
		{title: "Hub", disk: 10e9, cases: hub.stages(5, 3, usual, hub.nodes)},
		{title: "Names", disk: 14e9, cases: hosts.stages(5, 3, named, "{150e6}")},
		{title: "Common Crawl's size", disk: 60e9, cases: crawl.largest(2 * 6.3e9 / 247e6)},
	})
}
