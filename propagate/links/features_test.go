package links

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// featuresOf returns the columns by name. label gives a node's class, or -1.
func featuresOf(t *testing.T, g *propagate.Graph, label func(node int) int) map[string][]float32 {
	e, err := propagate.NewEvidence(t.Context(), g, []string{"normal", "spam"}, false, func(tile *shard.Tile, facts []propagate.Fact, _ []float32) error {
		for v := range facts {
			facts[v] = propagate.Fact{Flags: propagate.Live, Draw: uint8(name.HashNumber(uint64(tile.First + v)))}
			if class := label(tile.First + v); class >= 0 {
				facts[v].Flags, facts[v].Label = propagate.Live|propagate.Given, uint8(class)
			}
		}
		return nil
	})
	check(t, err)
	f, columns := NewFeatures(g, e, numbered), map[string][]float32{}
	f.Bad, f.Damping, f.Weighted = 1, 0.7, true
	for _, family := range f.Families() {
		c, err := family.Compute(t.Context())
		check(t, err)
		for i, x := range valuesOf(t, g, c) {
			column := family.Columns[i%len(family.Columns)]
			columns[column] = append(columns[column], x)
		}
	}
	return columns
}

func someLabels(node int) int { return []int{0, 0, 1, -1, -1}[node%5] }

func TestFeaturesAgreeWithTheirDefinitions(t *testing.T) {
	p := randomGraph(900, 4000)
	got := featuresOf(t, p.open(t, tight), someLabels)
	want := map[string][]float64{}
	one := func(int) float32 { return 1 }
	want["in_degree"], _ = naiveHop(p, Backwards, false, 0, one)
	want["out_degree"], _ = naiveHop(p, Forwards, false, 0, one)
	want["in_weight"], _ = naiveHop(p, Backwards, true, 0, one)
	want["mutual_degree"], _ = naiveHop(p, Mutual, false, 0, one)
	want["supporters_1"] = want["in_degree"]
	divide := func(a, b []float64) []float64 {
		quotients := slices.Repeat([]float64{math.NaN()}, len(a))
		for v := range a {
			if b[v] != 0 {
				quotients[v] = a[v] / b[v]
			}
		}
		return quotients
	}
	want["reciprocity"] = divide(want["mutual_degree"], want["out_degree"])
	want["mean_in_degree_of_out"] = divide(naiveHop(p, Forwards, false, 0, func(v int) float32 { return got["in_degree"][v] }))
	want["mean_out_degree_of_in"] = divide(naiveHop(p, Backwards, false, 0, func(v int) float32 { return got["out_degree"][v] }))
	walk := func(along Side, first int, classes ...int) []float64 {
		restart := make([]float64, p.nodes)
		for v := range restart {
			if slices.Contains(classes, someLabels(v)) {
				restart[v] = 1
			}
		}
		return naiveWalk(p, Walk{Arcs: Arcs{Weighted: true}, Along: along, Damping: 0.7}, restart, first)
	}
	want["pagerank"], want["reverse_pagerank"] = walk(Forwards, 0, -1, 0, 1), walk(Backwards, 0, -1, 0, 1)
	for truncation := 1; truncation <= 4; truncation++ {
		column := fmt.Sprint("truncated_pagerank_", truncation)
		want[column] = walk(Forwards, truncation+1, -1, 0, 1)
		want[column+"_per_pagerank"] = divide(want[column], want["pagerank"])
	}
	seeded := map[string][]float64{"trustrank": walk(Forwards, 0, 0), "antitrustrank": walk(Backwards, 0, 1)}
	for column, values := range seeded {
		want[column] = values
	}
	for column, values := range want {
		for v, x := range values {
			if (seeded[column] == nil || someLabels(v) < 0) && !near(got[column][v], x, 1e-4*x+1e-8) {
				t.Fatalf("%s of node %d is %g, want %g", column, v, got[column][v], x)
			}
		}
	}
}

func TestNoLabelReachesItsOwnFeatures(t *testing.T) {
	const node = 5 // the hub, which hears every echo
	g := randomGraph(900, 4000).open(t, roomy)
	// With a tolerance the lanes of a sweep stop together, which moves the last digits.
	before, after := featuresOf(t, g, someLabels), featuresOf(t, g, func(v int) int {
		if v == node {
			return 1 - someLabels(v)
		}
		return someLabels(v)
	})
	for column := range before {
		if x := float64(before[column][node]); !near(after[column][node], x, 1e-5*x) {
			t.Errorf("%s changes from %g to %g with the node's label", column, x, after[column][node])
		}
	}
	if slices.Equal(before["trustrank"], after["trustrank"]) {
		t.Error("the label changes no other node's TrustRank")
	}
}
