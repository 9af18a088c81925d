//go:build linux

package main

import (
	"fmt"
	"math"
	"strings"
)

// nightlyCases change 1% of the arcs of a web-like graph between host names.
func nightlyCases() []benchmark {
	const update = "kith update --store out --add {night}/add.tsv --remove {night}/remove.tsv"
	cases := []benchmark{
		job("generate, web-like", "kith generate --shape web --host-names --nodes {4e6} --arcs {40e6} --label-share 0.01 --out web", arcs, writing).making("web"),
		input("night", `mkdir night; awk -F'\t' 'NR%200 == 0 { print > "night/remove.tsv"; if (last) print $1 "\t" last > "night/add.tsv"; last = $2 }' {web}/edges.tsv`),
	}
	for _, method := range []string{"bp", "auto"} {
		store, cold := "web."+method, "ingest and cold "+method
		cases = append(cases,
			job(cold, "kith run --edges {web}/edges.tsv --priors {web}/priors.tsv --labels {web}/labels.tsv -o out.tsv --method "+method+" --store "+store, arcs, writing).making(store).bestOfTwo(),
			job("update and warm "+method, update+"; kith propagate --store out --warm -o out.tsv --method "+method, arcs, writing, times(1./3, cold)).after("cp -r {"+store+"} out").bestOfTwo())
	}
	for _, small := range []struct{ name, flags string }{
		{"no change", ""}, {"50 labels", "--labels {few}/labels.tsv"}, {"50 labels and 500 arcs", "--labels {few}/labels.tsv --add {few}/add.tsv --remove {few}/remove.tsv"},
	} {
		setup, name := "cp -r {web.bp} out", "warm bp after "+small.name
		if small.flags != "" {
			setup += "; kith update --store out " + small.flags
		}
		cases = append(cases,
			job(name, "kith propagate --store out --warm -o out.tsv --method bp", arcs, writing, revised).after(setup),
			job("whole graph after "+small.name, "kith propagate --store out --model {web.json} -o out.tsv --method bp", arcs, writing).after(setup))
	}
	return append(cases,
		input("web.json", "kith labels --store {web.bp} --save-model web.json --top 1 -o out.tsv"),
		input("few", `mkdir few; head -n {250} {night}/add.tsv > few/add.tsv; head -n {250} {night}/remove.tsv > few/remove.tsv
			awk 'NR%997 == 0 && n++ < 50' {web}/truth.tsv > few/labels.tsv`),
		job("update", update, "{4e5}", writing, writesShare(0.1), inY(0.5)).after("cp -r {web.bp} out"),
		// The node with the most links below 100,000, by a sample of one arc in a thousand.
		input("node.txt", `awk 'NR%1000 == 0 { n[$2]++ } END { for (v in n) if (n[v] <= 80 && n[v] > most) { most = n[v]; node = v }; print node }' {web}/edges.tsv > node.txt`),
		job("explain, a node of many links", "kith explain --store {web.bp} $(< {node.txt})", "", nil, inY(0.25)),
		job("report, 40M arcs", "kith report --store {web.bp} -o out.html", arcs, nil),
	)
}

// month is a web-like graph, and 30 updates that each swap some of its arcs for others from the same draw.
type month struct {
	name, title        string
	nodes, arcs, drawn string // drawn has room for the new arcs
	// Of each 230 arcs that are drawn, one is added and one removed in a night, unless there are more than most.
	most string
}

func (m month) input() benchmark {
	return input(m.name, fmt.Sprintf(`kith generate --shape web --host-names --nodes %[2]s --arcs %[3]s --label-share 0.01 --out %[1]s; cd %[1]s
		awk '{ n = NR%%230 } n < 60 && seen[n]++ < %[4]s { print > (n < 30 ? "add." : "remove.") (n%%30 + 1) ".tsv" } n >= 30 { print > "first.tsv" }' edges.tsv
		rm edges.tsv`, m.name, m.nodes, m.drawn, m.most))
}

// nights runs a method cold, and then warm after each update. It holds the labels of some nights against a cold run's.
func (m month) nights(name, flags string, least float64, judged ...int) []benchmark {
	dir, first := "{"+m.name+"}", 1
	store := m.name + "." + strings.ReplaceAll(name, " ", "-")
	cases := []benchmark{input(store+".0", fmt.Sprintf("kith run --edges %[1]s/first.tsv --priors %[1]s/priors.tsv --labels %[1]s/labels.tsv --store %[2]s.0 -o out.tsv %[3]s", dir, store, flags))}
	for _, last := range judged {
		before, after := fmt.Sprint("{", store, ".", first-1, "}"), fmt.Sprint(store, ".", last)
		run := fmt.Sprintf(`for n in $(seq %d %d); do kith update --store %[3]s --add %[4]s/add.$n.tsv --remove %[4]s/remove.$n.tsv
			kith propagate --store %[3]s --warm --keep 1 -o out.tsv %[5]s; done`, first, last, after, dir, flags)
		title := fmt.Sprintf("nights %d to %d, %s, %s", first, last, name, m.title)
		cases = append(cases, job(title, run, m.arcs, nil, likeCold(after, flags, least, dir+"/truth.tsv")).after("cp -r "+before+" "+after).making(after))
		first = last + 1
	}
	return cases
}

func monthSections() []section {
	const converging, stoppedEarly = 0.998, 0.98
	var (
		usual = month{"month", "1% of 40M arcs", "{4e6}", arcs, "{46e6}", "1e9"}
		quiet = month{"quiet", "200 of 40M arcs", "{4e6}", arcs, "{46e6}", "100"}
		small = month{"small-month", "1% of 4M arcs", "{4e5}", "{4e6}", "{46e5}", "1e9"}
	)
	fitted := func(m month, methods []string, judged ...int) []benchmark {
		cases := []benchmark{m.input()}
		for _, method := range methods {
			cases = append(cases, m.nights(method, "--method "+method, stoppedEarly, judged...)...)
		}
		return cases
	}
	converged := func(m month, judged ...int) []benchmark {
		return m.nights("converging bp", "--method bp"+paperModel, converging, judged...)
	}
	return []section{
		{title: "A month", disk: 12e9, cases: append(fitted(usual, []string{"bp", "auto"}, 1, 30), converged(usual, 1, 30)...)},
		// The last of the revisions that may follow one another is furthest from a run over the whole graph.
		{title: "Quiet nights", disk: 10e9, cases: append(fitted(quiet, []string{"bp"}, 16), converged(quiet, 16)...)},
		{title: "A month of other methods", disk: 3e9, cases: fitted(small, []string{"smp", "quantized", "stack", "walk"}, 1, 30)},
	}
}

// revised is met by a warm run that did not go over the whole graph.
func revised(_ *bench, r *result) (verdict, error) {
	return verdict{"a revision", strings.Contains(r.remarks, "revised run")}, nil
}

// likeCold holds out.tsv against a cold run on a copy of a store.
func likeCold(store, flags string, least float64, truth string) target {
	return func(b *bench, r *result) (verdict, error) {
		warmError, err := b.nodeError(truth)
		if err != nil {
			return verdict{}, err
		}
		var changed, nodes float64
		err = b.figure("mv out.tsv out.warm.tsv; cp -r "+store+" out; kith propagate --store out -q -o out.tsv "+flags+"; kith diff --json out.warm.tsv out.tsv", "changed", &changed)
		if err == nil {
			err = b.figure("kith status --json --store out", "nodes", &nodes)
		}
		if err != nil {
			return verdict{}, err
		}
		coldError, err := b.nodeError(truth)
		equal := 1 - changed/nodes
		text := fmt.Sprintf("%g%% equal (is %.4f%%), accuracy %.4f ± 0.002 (is %.4f); %d refits, %d revisions", 100*least, 100*equal, 1-coldError, 1-warmError,
			strings.Count(r.remarks, "refitted: "), strings.Count(r.remarks, "revised run"))
		return verdict{text, equal >= least && math.Abs(warmError-coldError) <= 0.002}, err
	}
}
