package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// model is a naive model of a store's inputs. It shares no code with a job.
type model struct {
	links, visits              map[arc]int
	labels, priors, size, kind map[string]string
	hubs                       int
}

var testLists = map[string][]string{"spam": {"d1.example", "h2.d0.example", "d3.example"}, "normal": {"d0.example", "d3.example"}}

func drawName(r *rand.Rand) string {
	switch n := r.IntN(24); r.IntN(6) {
	case 0:
		return fmt.Sprint(n)
	case 1:
		return fmt.Sprint(n << 40)
	case 2, 3:
		return fmt.Sprintf("www.h%d.d%d.example", n/5, n%5)
	default:
		return fmt.Sprintf("h%d.d%d.example", n/5, n%5)
	}
}

func drawArcs(r *rand.Rand, n int) map[arc]int {
	arcs := map[arc]int{}
	for range n {
		arcs[arc{drawName(r), drawName(r)}] = 1 + r.IntN(3)
	}
	return arcs
}

func drawRows(r *rand.Rand, n int, values ...string) map[string]string {
	rows := map[string]string{}
	for range n {
		rows[drawName(r)] = values[r.IntN(len(values))]
	}
	return rows
}

func drawCrawl(r *rand.Rand) *model {
	return &model{
		links: drawArcs(r, 50), visits: drawArcs(r, 8), hubs: r.IntN(2) * 3,
		labels: drawRows(r, 25, "spam", "normal"), priors: drawRows(r, 10, "spam", "normal"),
		size: drawRows(r, 10, "1", "2.5"), kind: drawRows(r, 10, "blog", "shop"),
	}
}

func arcLines(arcs map[arc]int) (lines []string) {
	for a, weight := range arcs {
		lines = append(lines, fmt.Sprint(a.src, "\t", a.dst, "\t", weight))
	}
	return lines
}

func rowLines(rows map[string]string) (lines []string) {
	for node, value := range rows {
		lines = append(lines, node+"\t"+value)
	}
	return lines
}

// inputs returns one function for each kind of input, which adds it to an ingest.
func (c *model) inputs(f *fixture) []func(*Inputs) {
	return []func(*Inputs){
		func(in *Inputs) { in.Edges = f.file("src\tdst\tweight", arcLines(c.links)) },
		func(in *Inputs) {
			for _, file := range f.file("src\tdst\tweight", arcLines(c.visits)) {
				in.EdgeTypes = []string{"visits=" + file}
			}
		},
		func(in *Inputs) { in.Labels = f.file("node\tlabel", rowLines(c.labels)) },
		func(in *Inputs) { in.Priors = f.file("node\tlabel", rowLines(c.priors)) },
		func(in *Inputs) {
			in.Features = append(f.file("node\tsize", rowLines(c.size)), f.file("node\tkind", rowLines(c.kind))...)
		},
		func(in *Inputs) {
			in.CoCitation = &c.hubs
			for class, entries := range testLists {
				in.Lists = append(in.Lists, class+"="+f.file("", entries)[0])
			}
		},
	}
}

func (c *model) load(f *fixture) {
	var in Inputs
	for _, add := range c.inputs(f) {
		add(&in)
	}
	f.load(in)
}

func (c *model) facts() []string {
	facts, linked := []string{"classes [normal spam]"}, map[string]bool{}
	for layer, arcs := range map[string]map[arc]int{"links": c.links, "visits": c.visits, "co-citation": c.coCited()} {
		for a, weight := range arcs {
			facts, linked[a.src], linked[a.dst] = append(facts, arcFact(layer, a, weight)), true, true
		}
	}
	given := map[string]string{}
	for node, class := range c.labels {
		twin, hadPrefix := strings.CutPrefix(node, "www.")
		if !hadPrefix {
			twin = "www." + node
		}
		if !linked[node] && linked[twin] && c.labels[twin] == "" {
			node = twin
		}
		given[node] = class
	}
	nodes := maps.Clone(linked)
	for kind, rows := range map[string]map[string]string{"given": given, "prior": c.priors, "size": c.size, "kind": c.kind} {
		for node, value := range rows {
			facts, nodes[node] = append(facts, kind+" "+node+" "+value), true
		}
	}
	for node := range nodes {
		if facts = append(facts, "node "+node); given[node] == "" && assumed(node) != "" {
			facts = append(facts, "assumed "+node+" "+assumed(node))
		}
	}
	return facts
}

func assumed(node string) string {
	for ; node != ""; _, node, _ = strings.Cut(node, ".") {
		switch spam, normal := slices.Contains(testLists["spam"], node), slices.Contains(testLists["normal"], node); {
		case spam && normal:
			return ""
		case spam:
			return "spam"
		case normal:
			return "normal"
		}
	}
	return ""
}

func (c *model) coCited() map[arc]int {
	targets, pairs := map[string][]string{}, map[arc]int{}
	for a := range c.links {
		if a.src != a.dst {
			targets[a.src] = append(targets[a.src], a.dst)
		}
	}
	for _, cited := range targets {
		for _, a := range cited {
			for _, b := range cited {
				if a != b && len(cited) <= c.hubs {
					pairs[arc{a, b}]++
				}
			}
		}
	}
	return pairs
}

// change draws a night's changes, applies them to the model and writes their files.
func (c *model) change(r *rand.Rand, f *fixture) (changes Changes) {
	dropped := drawRows(r, r.IntN(3), "")
	changes.DropNodes = f.file("node", slices.Collect(maps.Keys(dropped)))
	for node := range dropped {
		for _, arcs := range []map[arc]int{c.links, c.visits} {
			maps.DeleteFunc(arcs, func(a arc, _ int) bool { return a.src == node || a.dst == node })
		}
		for _, rows := range []map[string]string{c.labels, c.priors, c.size, c.kind} {
			delete(rows, node)
		}
	}

	recrawled, emptied := drawArcs(r, r.IntN(8)), slices.Collect(maps.Keys(drawRows(r, r.IntN(3), "")))
	changes.Recrawled = f.file("src\tdst\tweight", append(arcLines(recrawled), emptied...))
	for a := range recrawled {
		emptied = append(emptied, a.src)
	}
	maps.DeleteFunc(c.links, func(a arc, _ int) bool { return slices.Contains(emptied, a.src) })
	maps.Copy(c.links, recrawled)

	removed, added := drawArcs(r, r.IntN(2)), drawArcs(r, 1+r.IntN(5))
	for _, a := range slices.SortedFunc(maps.Keys(c.links), func(a, b arc) int { return cmp.Or(cmp.Compare(a.src, b.src), cmp.Compare(a.dst, b.dst)) }) {
		if r.IntN(20) == 0 {
			removed[a] = 7
		}
		if r.IntN(20) == 0 {
			added[a], added[arc{a.dst, a.src}] = 1, 2
		}
	}
	changes.Remove, changes.Add = f.file("src\tdst\tweight", arcLines(removed)), f.file("src\tdst\tweight", arcLines(added))
	maps.DeleteFunc(c.links, func(a arc, _ int) bool { return removed[a] > 0 })
	for a, weight := range added {
		c.links[a] += weight
	}

	overwrite := func(rows map[string]string, title string, values ...string) []string {
		changed := drawRows(r, r.IntN(5), append(values, "?")...)
		maps.Copy(rows, changed)
		maps.DeleteFunc(rows, func(_, value string) bool { return value == "?" })
		return f.file("node\t"+title, rowLines(changed))
	}
	changes.Labels, changes.Priors = overwrite(c.labels, "label", "spam", "normal"), overwrite(c.priors, "label", "spam", "normal")
	changes.Features = append(overwrite(c.size, "size", "3", "4"), overwrite(c.kind, "kind", "blog", "forum")...)
	return changes
}
