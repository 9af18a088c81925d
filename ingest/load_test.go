package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

func graphFacts(links map[arc]int) []string {
	facts := map[string]bool{"classes []": true}
	for a, weight := range links {
		facts[arcFact("links", a, weight)], facts["node "+a.src], facts["node "+a.dst] = true, true, true
	}
	return slices.Collect(maps.Keys(facts))
}

// The smaller budget has every sorter spill, the dictionary fill, the bitmap run
// out and the table of slots come in tiles.
func TestEveryBudgetGivesTheSameGraph(t *testing.T) {
	const nodes, arcs = 9_000, 24_000
	number, host := func(n int) string { return fmt.Sprint(n) }, func(n int) string { return fmt.Sprintf("h%d.example", n%(nodes-50)) }
	for kind, c := range map[string]struct {
		spell, name          func(n int) string
		weighted, undirected bool
	}{
		"dense":         {spell: number},
		"gaps":          {spell: func(n int) string { return number(3*n + 1) }, weighted: true},
		"sparse":        {spell: func(n int) string { return number(n * n * 20) }, undirected: true},
		"hosts":         {spell: host, weighted: true, undirected: true},
		"ids and names": {spell: number, name: host, undirected: true},
		"a few words": {spell: func(n int) string {
			if n%(nodes/2) == 1 {
				return fmt.Sprint("18446744073709551616", n)
			}
			return number(n)
		}},
	} {
		r := rand.New(rand.NewPCG(4, 4))
		var names []string
		var parts [3][]string
		if c.name == nil {
			c.name = c.spell
		} else {
			for n := range nodes {
				names = append(names, c.spell(n)+"\t"+c.name(n))
			}
		}
		listed := map[arc]int{}
		for i := range arcs {
			src, dst, weight := i%nodes, r.IntN(nodes), 1
			if i%7 == 0 { // loops, repeats and arcs listed both ways
				src, dst = r.IntN(40), r.IntN(40)
			}
			line := c.spell(src) + "\t" + c.spell(dst)
			if c.weighted && i%3 == 1 {
				weight = 1 + r.IntN(5)
				line += fmt.Sprint("\t", weight)
			}
			parts[i%3] = append(parts[i%3], line)
			listed[arc{c.name(src), c.name(dst)}] += weight
		}
		links := maps.Clone(listed)
		for a, weight := range listed {
			if back := (arc{a.dst, a.src}); c.undirected {
				links[a], links[back] = max(weight, listed[back]), max(weight, listed[back])
			}
		}
		digests, want := map[string]bool{}, graphFacts(links)
		for _, b := range []budget.Budget{budgetOf(t, 128<<10, 3), budgetOf(t, 64<<20, 1)} {
			f := newFixture(t, b)
			in := Inputs{Names: f.file("", names)}
			for _, lines := range parts {
				r.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
				in.Edges = append(in.Edges, f.file("", lines)...)
			}
			in.Reading.Undirected = c.undirected
			f.load(in)
			f.expect(kind, want)
			digests[f.store.Snapshot().Digest()] = true
		}
		if len(digests) != 1 {
			t.Errorf("%s: the stores have %d digests", kind, len(digests))
		}
	}
}

func TestExportIsInOutputOrderWhateverTheBudgetAndHistory(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	links, added := drawArcs(r, 3000), map[arc]int{{"5", "h0.d0.example.a"}: 1, {"h0.d0.example.a", "99"}: 1, {"99", "0"}: 1}
	f := newFixture(t, budgetOf(t, 8<<20, 2))
	check := func() {
		key := func(text string) []byte { return name.AppendKey(nil, []byte(text)) }
		var want strings.Builder
		for _, a := range slices.SortedFunc(maps.Keys(links), func(a, b arc) int {
			return cmp.Or(bytes.Compare(key(a.src), key(b.src)), bytes.Compare(key(a.dst), key(b.dst)))
		}) {
			fmt.Fprintf(&want, "%s\t%s\n", a.src, a.dst)
		}
		for _, b := range []budget.Budget{budgetOf(t, 3<<10, 2), f.budget} {
			path := filepath.Join(b.TempDir, "arcs.tsv")
			w, err := table.Create(path, []table.Column{{Name: "src"}, {Name: "dst"}}, table.NoHeader)
			must(t, err)
			must(t, Export(t.Context(), b, f.store.Snapshot(), w))
			must(t, w.Commit())
			if got, _ := os.ReadFile(path); string(got) != want.String() {
				t.Errorf("in %d bytes the export starts %.200q", b.Memory, got)
			}
		}
	}
	f.load(Inputs{Edges: f.file("", arcLines(links))})
	check()
	_, err := Update(t.Context(), f.budget, f.store, Changes{Add: f.file("", arcLines(added))})
	if must(t, err); f.store.Snapshot().InOrder() {
		t.Fatal("the update left the ids in order")
	}
	maps.Copy(links, added)
	check()
}

func TestSparseFeaturesJoinDenseOnesAndSurviveAnUpdate(t *testing.T) {
	f := newFixture(t, budgetOf(t, 8<<20, 2))
	f.load(Inputs{Options: Options{Features: append(f.file("", []string{"a 1:2 7:0.5", "b 3:1"}), f.file("node\tsize", []string{"a\t4"})...)}})
	_, err := Update(t.Context(), f.budget, f.store, Changes{Options: Options{Features: f.file("node\tsize", []string{"a\t5", "b\t6"})}})
	must(t, err)
	f.expect("joined", []string{"classes []", "node a", "node b", "size a 5", "size b 6", "sparse a 1 2", "sparse a 7 0.5", "sparse b 3 1"})
}

func TestOnlyAColumnThatTellsTheClassIsTheAnswer(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for column, c := range map[string]struct {
		classes, rows int
		value         func(class int) float64
		want          bool
	}{
		"a code":          {5, 200, func(class int) float64 { return float64(class * 7 % 5) }, true},
		"a score":         {2, 200, func(class int) float64 { return r.Float64() - float64(class) }, true},
		"a good feature":  {2, 200, func(class int) float64 { return r.NormFloat64() + 3*float64(class) }, false},
		"a serial number": {3, 200, func(int) float64 { return r.Float64() }, false},
		"a constant":      {2, 200, func(int) float64 { return 1 }, false},
		"too few to tell": {2, 12, func(class int) float64 { return float64(class) }, false},
	} {
		var cells []labelledValue
		for i := range c.rows {
			cells = append(cells, labelledValue{float32(c.value(i % c.classes)), store.Class(i % c.classes)})
		}
		if got := tellsClass(cells, c.classes, false); got != c.want {
			t.Errorf("%s: got %v", column, got)
		}
	}
}
