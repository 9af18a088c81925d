package ingest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"kith.example/kith.git/internal/name"
)

func TestUpdatesEqualAFreshIngestOfTheFinalCrawl(t *testing.T) {
	compacted, patched := 0, 0
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 1))
		c, f := drawCrawl(r), newFixture(t, budgetOf(t, 8<<20, 2))
		c.load(f)
		for night := range 12 {
			changes := c.change(r, f)
			lenient(&changes.Options)
			summary, err := Update(t.Context(), f.budget, f.store, changes)
			must(t, err)
			f.expect(fmt.Sprintf("seed %d, night %d", seed, night), c.facts())
			compacted, patched = compacted+int(oneIf(summary.Compacted)), patched+int(oneIf(!summary.Compacted))
		}
		fresh := newFixture(t, budgetOf(t, 8<<20, 1))
		c.load(fresh)
		fresh.expect(fmt.Sprintf("seed %d, a fresh ingest", seed), f.facts())
	}
	if compacted == 0 || patched == 0 {
		t.Errorf("%d updates compacted and %d did not; the test wants both", compacted, patched)
	}
}

func TestEachKindReplacesThatKindInAnyOrder(t *testing.T) {
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 2))
		f := newFixture(t, budgetOf(t, 8<<20, 2))
		if seed%2 == 0 {
			drawCrawl(r).load(f)
		}
		c := drawCrawl(r)
		kinds := c.inputs(f)
		r.Shuffle(len(kinds)-1, func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		// Lists make no nodes, so they cannot come first.
		last, at := len(kinds)-1, 1+r.IntN(len(kinds)-1)
		kinds[last], kinds[at] = kinds[at], kinds[last]
		for _, add := range kinds {
			var in Inputs
			add(&in)
			f.load(in)
		}
		f.expect(fmt.Sprint("seed ", seed), c.facts())
	}
}

func TestAnUpdateWritesLittleAndWorksInWindows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	host := func() string { return fmt.Sprintf("h%d.example", r.IntN(20_000)) }
	links, recrawled, sources := map[arc]int{}, map[arc]int{}, map[string]bool{}
	for range 40_000 {
		links[arc{host(), host()}] = 1
	}
	for range 200 {
		a := arc{host(), host()}
		recrawled[a], sources[a.src] = 1, true
	}
	f := newFixture(t, budgetOf(t, 8<<20, 2))
	f.load(Inputs{Edges: f.file("", arcLines(links))})
	before := f.store.Snapshot().Size()
	_, err := Update(t.Context(), budgetOf(t, 12<<10, 2), f.store, Changes{Recrawled: f.file("", arcLines(recrawled)), Options: Options{MaxShrink: 0.1}})
	must(t, err)
	if after := f.store.Snapshot().Size(); after <= before || after-before > before/10 {
		t.Errorf("the store went from %d bytes to %d", before, after)
	}
	for a, weight := range links {
		if !sources[a.src] {
			recrawled[a] = weight
		}
	}
	f.expect("after the update", graphFacts(recrawled))
}

func TestAYearOfUpdatesNeitherBloatsNorFragments(t *testing.T) {
	const hosts, degree = 1500, 4
	r := rand.New(rand.NewPCG(5, 5))
	links := map[arc]int{}
	host := func(n int) string { return fmt.Sprintf("h%x.example", name.HashNumber(uint64(n))>>24) }
	crawl := func(source, first int) []string {
		src, found := host(source), map[arc]int{}
		maps.DeleteFunc(links, func(a arc, _ int) bool { return a.src == src })
		for range degree {
			found[arc{src, host(first + r.IntN(hosts))}] = 1
		}
		maps.Copy(links, found)
		return arcLines(found)
	}
	for source := range hosts {
		for range degree {
			links[arc{host(source), host(r.IntN(hosts))}] = 1
		}
	}
	f := newFixture(t, budgetOf(t, 8<<20, 1))
	f.load(Inputs{Edges: f.file("", arcLines(links))})
	fresh := f.store.Snapshot().Size()
	for night := range 365 { // the oldest host goes, one comes, and another is crawled again
		gone := host(night)
		maps.DeleteFunc(links, func(a arc, _ int) bool { return a.src == gone || a.dst == gone })
		recrawled := append(crawl(hosts+night, night+1), crawl(night+1+r.IntN(hosts-1), night+1)...)
		_, err := Update(t.Context(), f.budget, f.store, Changes{
			DropNodes: f.file("node", []string{gone}), Recrawled: f.file("", recrawled), Options: Options{MaxShrink: 0.1},
		})
		must(t, err)
		if s := f.store.Snapshot(); s.Size() > fresh*5/4 || s.Crowded() {
			t.Fatalf("night %d: the store has %d bytes after %d at first, and %d ids", night, s.Size(), fresh, s.IDs())
		}
	}
	f.expect("after a year", graphFacts(links))
}
