//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	yardstick  = "yardstick -nodes {4e6} -arcs {40e6}"
	paperModel = " --homophily 0.7 --prior-error 0.3"
	eachRound  = " --rounds $ROUNDS --tolerance 0"
	// briefly keeps the writing of labels, and its noise, out of the time of a round.
	briefly = " --top 1 -o out.tsv --keep 1"
	arcs    = "{40e6}"
	nodes   = "{4e6}"
)

func sections() []section {
	return slices.Concat([]section{
		{title: "Yardstick's graph", disk: 6e9, cases: yardstickCases()},
		{title: "Many classes", disk: 8e9, cases: classCases()},
		{title: "Nightly", disk: 8e9, cases: nightlyCases()},
		{title: "Suggestions", real: "$DATA", cases: suggestCases()},
		{title: "Formats", disk: 5e9, cases: formatCases()},
		{title: "Real files", real: "$DATA", cases: realFileCases()},
		{title: "Archives", cases: archiveCases()},
		{title: "Paper", cases: paperCases()},
	}, commandSections())
}

func input(file, run string) benchmark { return benchmark{makes: file, run: run} }

// round is the time of one round of a command on 40 million arcs.
func round(name, command string, t traffic, targets ...target) benchmark {
	return benchmark{name: name, run: command + eachRound, rounds: [2]int{5, 85}, twice: true, rows: arcs, limit: t.inMemory, targets: targets}
}

// slowRound is a round that shows above the noise with fewer of them.
func slowRound(name, command string, t traffic, targets ...target) benchmark {
	c := round(name, command, t, targets...)
	c.rounds = [2]int{5, 55}
	return c
}

// wideRound is the mean round of one long run. Mapping gigabytes of buffers takes so
// uneven a time that the difference between two runs says little.
func wideRound(name, command string, t traffic, targets ...target) []benchmark {
	const rounds = 40
	whole := job(fmt.Sprint(rounds, " times: ", name), fmt.Sprint(command, " --tolerance 0 --rounds ", rounds), arcs, nil).bestOfTwo()
	one := whole.stage(name, "pass messages", rounds, targets...)
	one.limit = t.inMemory
	return []benchmark{whole, one}
}

func job(name, run, rows string, over limit, targets ...target) benchmark {
	return benchmark{name: name, run: run, rows: rows, limit: over, targets: targets}
}

func (c benchmark) making(file string) benchmark { c.makes = file; return c }
func (c benchmark) bestOfTwo() benchmark         { c.twice = true; return c }
func (c benchmark) after(setup string) benchmark { c.setup = setup; return c }

// ingest loads files of edges into a new store.
func ingest(name, files, flags, rows string, targets ...target) benchmark {
	return job(name, "kith ingest --store out --edges \""+files+"\" "+flags, rows, reading(files), targets...)
}

func yardstickCases() []benchmark {
	const (
		run   = "kith run --edges {g}/edges.tsv --priors {g}/priors.tsv --method bp --rounds 10 --tolerance 0" + paperModel
		bp    = " propagate --store {g.kith} --method bp" + briefly
		truth = "{g}/truth.tsv"
		load  = "kith ingest --edges {g}/edges.tsv "
	)
	return []benchmark{
		input("g", yardstick+" gen g; awk 'NR%100 == 0' g/truth.tsv > g/labels.tsv"),
		input("g.kith", load+"--priors {g}/priors.tsv --store g.kith; kith propagate --store g.kith --rounds 1"+paperModel+briefly),
		input("kith-purego", `go build -C "$REPO" -tags purego -o "$PWD/kith-purego" ./cmd/kith`),
		ingest("ingest", "{g}/edges.tsv", "", arcs, inY(2), inY(1.2), bytesPerArc(3.3)),
		job("run, 10 rounds of BP", run+" -o ten.tsv", arcs, writing, inY(3)).making("ten.tsv"),
		job("the same in 256 MiB", run+" -o out.tsv --memory 256MiB", arcs, writing, sameBytes("out.tsv", "{ten.tsv}"), inY(5)).after(": {ten.tsv}"),
		round("BP round", "kith"+bp+paperModel, messages(32), inY(1./12), inY(1./17), times(1/1.7, "BP round, one thread")),
		slowRound("BP round, one thread", "kith"+bp+paperModel+" --threads 1", messages(32)),
		slowRound("BP round, no assembly", "./{kith-purego}"+bp+paperModel, messages(32), inY(1./8)),
		job("BP fitted to the priors", "kith propagate --store {g.kith} --method bp -o out.tsv --save-model fitted.json", arcs, nil, errorAtMost(0.042, truth)).making("fitted.json"),
		round("BP round, fitted", "kith"+bp+" --model {fitted.json}", messages(32), inY(1./8), inY(1./12)),
		round("SMP round", "kith propagate --store {g.kith} --method smp"+paperModel+briefly, messages(1), inY(1./20), inY(1./40), times(1, "BP round")),
		round("4-bit round", "kith propagate --store {g.kith} --method quantized --bits 4"+paperModel+briefly, messages(4), times(1, "BP round")),
		round("PageRank round", "kith rank --store {g.kith} --top 1 -o out.tsv", pairs, inY(1./24)),
		job("auto, priors and 1% labels", "kith propagate --store out -o out.tsv", arcs, nil, errorAtMost(0.042, truth), inY(30)).
			after("cp -r {g.kith} out; kith ingest --store out --labels {g}/labels.tsv"),
		job("eval, 4M nodes", "kith eval --predictions {ten.tsv} --truth "+truth, nodes, reading("{ten.tsv}")),
		job("export, 40M arcs", "kith export --store {g.kith} -o out.tsv", arcs, writing),
		job("verify, 40M arcs", "kith verify --store {g.kith}", arcs, reading("{g.kith}/db/*.sst")),
	}
}

func classCases() []benchmark {
	const bp = "kith propagate --store {eight} --method bp" + briefly
	// The graph is piped in, since only its store is needed.
	eight := piped{nodes: nodes, arcs: arcs, flags: "--classes 8"}
	return slices.Concat([]benchmark{
		input("eight", "kith run --store eight --edges "+eight.table("edges")+" --priors "+eight.table("priors")+" --method smp --rounds 1"+paperModel+briefly),
		input("eight.json", "kith generate --classes 8 --nodes 2e4 --label-share 0.3 --out k8; kith run --edges k8/edges.tsv --priors k8/priors.tsv --labels k8/labels.tsv --method bp --save-model eight.json -o out.tsv"),
		input("k256", "kith generate --classes 256 --nodes {1e5} --arcs {1e6} --out k256"),
		job("3 rounds of BP, 256 classes, 1M arcs", "kith run --edges {k256}/edges.tsv --priors {k256}/priors.tsv --method bp --rounds 3 --top-classes 1 -o out.tsv --memory 256MiB"+paperModel, "{1e6}", writing),
	},
		wideRound("BP round, 8 classes", bp+paperModel, messages(8*32), inY(1./4)),
		wideRound("BP round, 8 classes, fitted to a smaller graph", bp+" --model {eight.json}", messages(8*32), inY(1./2)),
		wideRound("SMP round, 8 classes", "kith propagate --store {eight} --method smp"+paperModel+briefly, messages(3), inY(1./8)),
	)
}

func paperCases() []benchmark {
	return []benchmark{
		job("the README's example", "kith run --edges $REPO/examples/edges.tsv --labels $REPO/examples/checked.tsv --priors $REPO/examples/priors.tsv -o out.tsv", "", nil, inY(0.1)),
		job("analyze, SMP", "kith analyze --prior-error 0.45", "", nil),
		job("analyze, BP", "kith analyze --prior-error 0.45 --method bp", "", nil),
		job("simulate, three figures", "kith simulate --figure 2,3,4 --graphs {25} --out out", "", nil, inY(100)),
	}
}

func archiveCases() []benchmark {
	cases := []benchmark{
		input("generated.warc.gz", `"$BENCH" crawl {3000} > generated.warc.gz`),
		input("wikipedia.warc.gz", "cat $(printf \"$DATA/warc/whirlwind.warc.gz %.0s\" $(seq {4000})) > wikipedia.warc.gz"),
		input("pages", "kith extract {generated.warc.gz} --out pages"),
		job("ingest --crawl, 30,000 pages", "kith ingest --store out --crawl {pages}", "{30000}", reading("{pages}/*")),
		job("extract, a crawl of 2008", "kith extract $DATA/warc/archive-org-2008.warc.gz --out out", "", reading("$DATA/warc/archive-org-2008.warc.gz")),
		job("extract, WAT", "kith extract $DATA/warc/whirlwind.warc.wat.gz --out out", "", nil),
	}
	for _, a := range []struct{ name, pages, needs string }{{"wikipedia", "{4000}", " # from $DATA"}, {"generated", "{30000}", ""}} {
		file, one := "{"+a.name+".warc.gz}", "extract, "+a.name+" pages, one core"
		cases = append(cases,
			job(one, "GOMAXPROCS=1 kith extract --threads 1 --out out "+file+a.needs, a.pages, reading(file), timesLimit(10)),
			job("extract, "+a.name+" pages, two cores", "GOMAXPROCS=2 kith extract --threads 2 --out out "+file+a.needs, a.pages, reading(file), times(1/1.8, one)))
	}
	return cases
}

// commandSections run every command and method on one graph each.
func commandSections() (all []section) {
	const generated = "kith generate --nodes {5e4} --arcs {5e5} --label-share 0.05 --out "
	files := func(dir string) string {
		return strings.ReplaceAll("--edges @/edges.tsv --priors @/priors.tsv --labels @/labels.tsv", "@", dir)
	}
	for _, g := range []struct {
		name, real, generate, inputs, arcs string
		targets                            map[string][]target // by method
	}{
		{name: "random", generate: generated + "random", inputs: files("{random}"), arcs: "{5e5}"},
		{name: "weblike", generate: generated + "weblike --shape web --host-names", inputs: files("{weblike}"), arcs: "{5e5}"},
		{name: "webspam-small", real: "$DATA", inputs: "--edges $DATA/webspam-small/edges.tsv.gz --labels $DATA/webspam-small/train-1.tsv", arcs: "514700",
			targets: map[string][]target{"bp": want(inY(1)), "auto": want(inY(3))}},
		{name: "cora", real: "$DATA", inputs: "--edges $DATA/cora/cora.cites --labels $DATA/cora/train.tsv --priors $DATA/cora/priors.tsv.gz", arcs: "5429"},
	} {
		store := " --store {" + g.name + ".kith}"
		cases := []benchmark{
			input(g.name, g.generate),
			input(g.name+".kith", fmt.Sprintf("kith run %[1]s --store %[2]s.kith --method smp -o out.tsv; kith propagate --store %[2]s.kith --method bp -o out.tsv", g.inputs, g.name)),
		}
		for _, method := range strings.Fields("auto bp smp quantized stack rdn walk cluster prior") {
			if method != "prior" || strings.Contains(g.inputs, "--priors") {
				cases = append(cases, job("run "+method+", "+g.name, "kith run "+g.inputs+" -o out.tsv --method "+method, g.arcs, nil, g.targets[method]...))
			}
		}
		for _, command := range []string{
			"rank -o out.tsv", "features -o out.tsv", "compare --methods bp,smp --folds 2", "diff", "labels -o out.tsv", "suggest -o out.tsv",
			"report -o out.html", "export -o out.tsv", "status", "verify", "rollback", "prune --keep 2",
		} {
			verb, _, _ := strings.Cut(command, " ")
			cases = append(cases, job(verb+", "+g.name, "kith "+command+store, g.arcs, nil))
		}
		all = append(all, section{title: "Every command on " + g.name, real: g.real, cases: cases})
	}
	return all
}
