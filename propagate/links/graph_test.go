package links

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// plain is a graph as the naive versions see it: the weight of each arc.
type plain struct {
	nodes int
	arcs  map[[2]int]float64
}

// randomGraph has a hub, mutual links, loops, and nodes without links out or at all.
func randomGraph(nodes, arcs int) plain {
	rng, p := rand.New(rand.NewPCG(1, 2)), plain{nodes, map[[2]int]float64{}}
	for i := range arcs {
		u, v := rng.IntN(nodes*3/4), rng.IntN(nodes-10)
		switch i % 8 {
		case 0:
			v = 5
		case 1:
			p.arcs[[2]int{v / 2, u}] = float64(1+rng.IntN(400)) / 8
			v /= 2
		case 2:
			v = u ^ rng.IntN(4)
		}
		p.arcs[[2]int{u, v}] = float64(1+rng.IntN(400)) / 8
	}
	return p
}

// renumbered returns the graph with node v as to[v].
func (p plain) renumbered(to []int) plain {
	q := plain{p.nodes, map[[2]int]float64{}}
	for arc, weight := range p.arcs {
		q.arcs[[2]int{to[arc[0]], to[arc[1]]}] = weight
	}
	return q
}

type source struct{ curve.Batch }

func (source) Parts() int { return 1 }

func (s source) ReadPart(_ int, batch *curve.Batch) error {
	*batch = s.Batch
	return nil
}

var (
	roomy = budget.Budget{Memory: 1 << 30, Threads: 1}
	// tight keeps nearly everything in files.
	tight = budget.Budget{Memory: 46 << 20, Threads: 3}
)

func (p plain) open(t testing.TB, b budget.Budget) *propagate.Graph {
	weights := map[curve.Key][2]curve.Weight{}
	for arc, weight := range p.arcs {
		key := curve.Arc(uint32(arc[0]), uint32(arc[1]))
		both := weights[key.Pair()]
		both[key.Direction()-1] = curve.Weight(weight * float64(curve.One))
		weights[key.Pair()] = both
	}
	var s source
	for _, pair := range slices.Sorted(maps.Keys(weights)) {
		both := weights[pair]
		s.Keys, s.Weights = append(s.Keys, pair|curve.Key(min(both[0], 1)+2*min(both[1], 1))), append(s.Weights, both)
	}
	b.TempDir = t.TempDir()
	space := shard.NewSpace(b)
	roomy.Enforce(0) // the naive versions need a heap
	t.Cleanup(func() { check(t, space.Close()) })
	layout, err := shard.Build(t.Context(), space, s, shard.Shape{Nodes: p.nodes, TileBits: 7 + b.Threads, Weighted: true})
	check(t, err)
	return propagate.NewGraph(layout, nil)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func columnOf[T any](t testing.TB, g *propagate.Graph, values []T) shard.Column[T] {
	c, err := shard.NewColumn[T](g.Layout, len(values)/g.Nodes)
	check(t, err)
	check(t, g.EachTile(t.Context(), func(tile *shard.Tile) error {
		copy(c.Write(tile), values[tile.First*c.Width():])
		return nil
	}))
	return c
}

func valuesOf[T any](t testing.TB, g *propagate.Graph, c shard.Column[T]) []T {
	values := make([]T, g.Nodes*c.Width())
	check(t, g.EachTile(t.Context(), func(tile *shard.Tile) error {
		copy(values[tile.First*c.Width():], c.Read(tile))
		return nil
	}))
	return values
}

// sameEverywhere returns what compute gives, which must not depend on the budget, the threads or the tiles.
func sameEverywhere(t *testing.T, graphs [2]*propagate.Graph, compute func(*propagate.Graph) []float32) []float32 {
	t.Helper()
	a, b := compute(graphs[0]), compute(graphs[1])
	if !slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) }) {
		t.Fatal("the result depends on the budget")
	}
	return a
}

func (p plain) openBoth(t *testing.T) [2]*propagate.Graph {
	return [2]*propagate.Graph{p.open(t, roomy), p.open(t, tight)}
}

func near(got float32, want, slack float64) bool {
	return math.Abs(float64(got)-want) <= slack || math.IsNaN(want) && math.IsNaN(float64(got))
}
