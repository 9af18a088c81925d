package links

import (
	"bufio"
	"compress/gzip"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/propagate"
)

func numbered(first uint32, hashes []uint64) error {
	for v := range hashes {
		hashes[v] = name.HashNumber(uint64(first) + uint64(v))
	}
	return nil
}

// medianErrors compares counts with a breadth-first search from some nodes,
// wherever that finds a supporter. Where it finds none, the count must be zero.
func medianErrors(t *testing.T, p plain, counts []float32, samples int) (medians [Distances]float64) {
	sources := make([][]int, p.nodes)
	for arc := range p.arcs {
		sources[arc[1]] = append(sources[arc[1]], arc[0])
	}
	var errors [Distances][]float64
	seen := slices.Repeat([]int{-1}, p.nodes)
	for _, node := range rand.New(rand.NewPCG(7, 8)).Perm(p.nodes)[:samples] {
		frontier := []int{node}
		seen[node] = node
		for d := range Distances {
			var next []int
			for _, v := range frontier {
				for _, u := range sources[v] {
					if seen[u] != node {
						seen[u], next = node, append(next, u)
					}
				}
			}
			got, want := float64(counts[node*Distances+d]), float64(len(next))
			if (d == 0 || want == 0) && got != want {
				t.Fatalf("node %d has %g supporters at distance %d, want %g", node, got, d+1, want)
			}
			if frontier = next; want > 0 {
				errors[d] = append(errors[d], math.Abs(got/want-1))
			}
		}
	}
	for d, e := range errors {
		slices.Sort(e)
		medians[d] = e[len(e)/2]
	}
	return medians
}

func countSupporters(t *testing.T, g *propagate.Graph, hashes Hashes) []float32 {
	counts, err := Supporters{Hashes: hashes, Passes: DefaultPasses}.Count(t.Context(), g)
	check(t, err)
	return valuesOf(t, g, counts)
}

func TestSupportersAreNearASearch(t *testing.T) {
	p := randomGraph(3000, 12000)
	counts := sameEverywhere(t, p.openBoth(t), func(g *propagate.Graph) []float32 { return countSupporters(t, g, numbered) })
	if medians := medianErrors(t, p, counts, p.nodes); slices.Max(medians[:]) > 0.1 {
		t.Errorf("the median errors are %.3f", medians)
	}

	to, hashes := shuffled(p.nodes)
	moved := countSupporters(t, p.renumbered(to).open(t, roomy), hashes)
	for v, id := range to {
		if !slices.Equal(counts[v*Distances:][:Distances], moved[id*Distances:][:Distances]) {
			t.Fatalf("the counts of node %d depend on its id", v)
		}
	}
}

// shuffled returns new ids for nodes, and the hashes of their names under those.
func shuffled(nodes int) ([]int, Hashes) {
	to, hashes := rand.New(rand.NewPCG(9, 9)).Perm(nodes), make([]uint64, nodes)
	for v, id := range to {
		hashes[id] = name.HashNumber(uint64(v))
	}
	return to, func(first uint32, dst []uint64) error {
		copy(dst, hashes[first:])
		return nil
	}
}

func TestSupportersOnACrawl(t *testing.T) {
	data := os.Getenv("KITH_DATA")
	if data == "" {
		t.Skip("KITH_DATA does not name the data folder")
	}
	file, err := os.Open(filepath.Join(data, "cnr-2000", "cnr-2000.graph-txt.gz"))
	check(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	check(t, err)
	p, lines := plain{arcs: map[[2]int]float64{}}, bufio.NewScanner(text)
	for lines.Scan(); lines.Scan(); p.nodes++ {
		for field := range strings.FieldsSeq(lines.Text()) {
			target, err := strconv.Atoi(field)
			check(t, err)
			p.arcs[[2]int{p.nodes, target}] = 1
		}
	}
	check(t, lines.Err())
	medians := medianErrors(t, p, countSupporters(t, p.open(t, roomy), numbered), 2000)
	if t.Logf("the median errors are %.3f", medians); slices.Max(medians[:]) > 0.1 {
		t.Fail()
	}
}
