package generate

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func threeClasses(shape Shape) Spec {
	return Spec{
		Shape: shape, Nodes: 60_000, Degree: 8, Depth: 2, Seed: 1, LabelShare: 0.1,
		Shares:    []float64{0.6, 0.3, 0.1},
		Links:     [][]float64{{0.8, 0.2, 0}, {0.3, 0.6, 0.1}, {0.25, 0.25, 0.5}},
		Confusion: [][]float64{{0.9, 0.1, 0}, {0.2, 0.7, 0.1}, {0.3, 0.3, 0.4}},
	}
}

func mustDraw(t testing.TB, spec Spec) (*Graph, []Arc) {
	t.Helper()
	g, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	arcs := make([]Arc, g.Arcs())
	g.Fill(arcs, 0)
	return g, arcs
}

// expectRows checks that the rows of counts are draws from want, within four standard errors.
func expectRows(t *testing.T, what string, counts [3][3]float64, want [][]float64) {
	t.Helper()
	for a, row := range counts {
		n := row[0] + row[1] + row[2]
		for b, count := range row {
			if p := want[a][b]; !(math.Abs(count/n-p) <= 4*math.Sqrt(p*(1-p)/n)) {
				t.Errorf("%s[%d][%d] is %.4f, want %.4f", what, a, b, count/n, p)
			}
		}
	}
}

func Example() {
	g, _ := New(Spec{Nodes: 1000, Degree: 20, Shares: []float64{0.5, 0.5}, Links: [][]float64{{0.7, 0.3}, {0.3, 0.7}}})
	arcs := make([]Arc, g.Arcs())
	g.Fill(arcs, 0)
	alike := 0.0
	for _, arc := range arcs {
		if g.Class(arc.Source) == g.Class(arc.Target) {
			alike++
		}
	}
	fmt.Printf("%d arcs, homophily %.1f\n", len(arcs), alike/float64(len(arcs)))
	// Output: 10000 arcs, homophily 0.7
}

func TestPopulationIsAPermutationThatKeepsClasses(t *testing.T) {
	for _, size := range []uint64{1, 2, 3, 127, 128, 129, 255, 256, 257, 1000, 4097, 65_535} {
		p, seen := newPopulation(5, size, []float64{0.2, 0, 0.7, 0.1}, size*77), map[uint64]bool{}
		for index := range size {
			id := p.id(index)
			if id < 5 || id >= 5+size || seen[id] || p.class(id) != rangeOf(p.starts, index) || p.class(id) == 1 {
				t.Fatalf("size %d: index %d is node %d of class %d", size, index, id, p.class(id))
			}
			seen[id] = true
		}
	}
}

func TestEveryShapeFollowsItsModel(t *testing.T) {
	for _, shape := range []Shape{Random, Web, Tree} {
		spec := threeClasses(shape)
		g, arcs := mustDraw(t, spec)
		var links, priors [3][3]float64
		for _, arc := range arcs {
			if arc.Source == arc.Target || int64(max(arc.Source, arc.Target)) >= spec.Nodes {
				t.Fatalf("%s has the arc %v", shape, arc)
			}
			links[g.Class(arc.Source)][g.Class(arc.Target)]++
		}
		labelled, reds := 0, 0
		for node := range uint32(spec.Nodes) {
			priors[g.Class(node)][g.Prior(node)]++
			if g.Labelled(node) {
				labelled++
			}
			reds += g.Class(node) / 2
		}
		expectRows(t, string(shape)+" links", links, spec.Links)
		expectRows(t, string(shape)+" priors", priors, spec.Confusion)
		if labelled < 5700 || labelled > 6300 || shape != Tree && reds != 6000 {
			t.Errorf("%s has %d labels and %d nodes of the rare class, want 6000", shape, labelled, reds)
		}
	}
}

func degrees(g *Graph, arcs []Arc) (out, in []int) {
	out, in = make([]int, g.Nodes()), make([]int, g.Nodes())
	for _, arc := range arcs {
		out[arc.Source]++
		in[arc.Target]++
	}
	return out, in
}

func expectPoisson(t *testing.T, what string, counts []int, mean float64) {
	t.Helper()
	var sum, squares float64
	for _, count := range counts {
		sum += float64(count)
		squares += (float64(count) - mean) * (float64(count) - mean)
	}
	if n := float64(len(counts)); math.Abs(sum/n/mean-1) > 0.01 || math.Abs(squares/n/mean-1) > 0.06 {
		t.Errorf("%s have mean %.3f and variance %.3f, want %g for both", what, sum/n, squares/n, mean)
	}
}

func TestRandomDegreesArePoisson(t *testing.T) {
	spec := threeClasses(Random)
	spec.Links = [][]float64{spec.Shares, spec.Shares, spec.Shares}
	out, in := degrees(mustDraw(t, spec))
	expectPoisson(t, "out-degrees", out, 4)
	expectPoisson(t, "in-degrees", in, 4)
}

func TestTreesHaveOneParentAndPoissonChildren(t *testing.T) {
	g, arcs := mustDraw(t, threeClasses(Tree))
	out, in := degrees(g, arcs)
	roots := g.Roots()
	if roots != 822 || slices.Max(in[:roots]) != 0 || slices.Min(in[roots:]) != 1 || slices.Max(in) != 1 {
		t.Errorf("%d roots, and not one parent for each other node", roots)
	}
	if slices.ContainsFunc(arcs, func(arc Arc) bool { return arc.Source >= arc.Target }) || slices.Max(out[9*roots:]) != 0 {
		t.Error("ids do not rise level by level")
	}
	expectPoisson(t, "children", out[:9*roots], 8)
}

func TestWebIsSkewedAndLocal(t *testing.T) {
	spec := threeClasses(Web)
	spec.Nodes, spec.Degree = 1_000_000, 2
	g, arcs := mustDraw(t, spec)
	out, in := degrees(g, arcs)
	linking, near := 0, 0
	for _, degree := range out {
		linking += min(degree, 1)
	}
	for _, arc := range arcs {
		if max(arc.Source, arc.Target)-min(arc.Source, arc.Target) < 10_000 {
			near++
		}
	}
	if linking < 200_000 || linking > 250_000 || near < len(arcs)/4 || slices.Max(in) < 1000 || slices.Max(out) < 300 {
		t.Errorf("%d nodes link, %d arcs are short, and the largest degrees are %d in and %d out", linking, near, slices.Max(in), slices.Max(out))
	}
}

func TestHubHasDistinctNeighbours(t *testing.T) {
	for _, links := range []int64{1, 400, 999} {
		spec := threeClasses(Random)
		spec.Nodes, spec.Degree, spec.Hub = 1000, 0, links
		g, arcs := mustDraw(t, spec)
		out, in := degrees(g, arcs)
		if hub := arcs[0].Target; int64(in[hub]) != links || out[hub] != 0 || slices.Max(out) != 1 {
			t.Errorf("a hub of %d has %d links, up to %d from one node", links, in[hub], slices.Max(out))
		}
	}
}

func TestArcsDependOnSeedAndNumberAlone(t *testing.T) {
	for _, shape := range []Shape{Random, Web, Tree} {
		spec := threeClasses(shape)
		if shape != Tree {
			spec.Hub = 5000
		}
		g, arcs := mustDraw(t, spec)
		for first := 0; first < len(arcs); first += 777 {
			part := make([]Arc, min(777, len(arcs)-first))
			if g.Fill(part, int64(first)); !slices.Equal(part, arcs[first:first+len(part)]) {
				t.Fatalf("%s: arcs from %d differ when drawn alone", shape, first)
			}
		}
		spec.Seed++
		if _, others := mustDraw(t, spec); slices.Equal(arcs[:10], others[:10]) {
			t.Errorf("%s ignores the seed", shape)
		}
	}
}

func TestLargestGraphKeepsItsClasses(t *testing.T) {
	for _, shape := range []Shape{Random, Web} {
		g, err := New(Spec{Shape: shape, Nodes: maxNodes, Arcs: 1 << 40, Shares: []float64{0.9, 0.1}, Links: [][]float64{{0, 1}, {1, 0}}})
		if err != nil {
			t.Fatal(err)
		}
		arcs := make([]Arc, 1000)
		g.Fill(arcs, 1<<40-1000)
		if slices.ContainsFunc(arcs, func(arc Arc) bool { return g.Class(arc.Source) == g.Class(arc.Target) }) {
			t.Errorf("%s links a class to itself", shape)
		}
	}
}

func BenchmarkFill(b *testing.B) {
	for _, shape := range []Shape{Random, Web} {
		b.Run(string(shape), func(b *testing.B) {
			spec := threeClasses(shape)
			spec.Nodes = 250_000_000
			g, _ := New(spec)
			var arcs [1000]Arc
			for i := int64(0); b.Loop(); i++ {
				g.Fill(arcs[:], i*1000%g.Arcs())
			}
		})
	}
}
