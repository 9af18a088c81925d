package links

import (
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/propagate"
)

// communities links nodes mostly within groups of ten. The last group has no links.
func communities(nodes int) plain {
	rng, p := rand.New(rand.NewPCG(2, 3)), plain{nodes, map[[2]int]float64{}}
	for u := range nodes - 10 {
		for range 5 {
			p.arcs[[2]int{u, u/10*10 + rng.IntN(10)}] = 1
		}
		p.arcs[[2]int{u, rng.IntN(nodes - 10)}] = 1
	}
	return p
}

func TestPartition(t *testing.T) {
	for _, c := range []struct {
		name   string
		graph  plain
		inside float64 // the least share of edges; pieces drawn at random would hold under 0.01
	}{
		{"communities", communities(3000), 0.55},
		{"a hub", randomGraph(2000, 5000), 0.2},
		{"one edge", plain{5, map[[2]int]float64{{1, 3}: 1}}, 1},
		{"no edge", plain{5, nil}, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			var last *Partition
			piecesIn := func(g *propagate.Graph, hashes Hashes) (pieces []float32) {
				var err error
				last, err = NewPartition(t.Context(), g, hashes, 1)
				check(t, err)
				for _, m := range valuesOf(t, g, last.Members) {
					pieces = append(pieces, float32(m.Piece))
				}
				return pieces
			}
			pieces := sameEverywhere(t, c.graph.openBoth(t), func(g *propagate.Graph) []float32 { return piecesIn(g, numbered) })

			steps, linked := naiveSteps(c.graph, Walk{Along: BothWays}), map[int]bool{}
			sizes, inside := make([]int64, len(last.Sizes)), int64(0)
			for _, s := range steps {
				if linked[s.from] = true; pieces[s.from] == pieces[s.to] {
					inside++
				}
			}
			for v, piece := range pieces {
				if linked[v] == (piece == noPiece) {
					t.Fatalf("node %d is in piece %g", v, piece)
				} else if linked[v] {
					sizes[int(piece)]++
				}
			}
			if !slices.Equal(sizes, last.Sizes) || inside != last.Inside {
				t.Errorf("the sizes or the %d ends inside differ from a count, which finds %d", last.Inside, inside)
			}
			if largest := slices.Max(sizes); float64(largest) > 1.2*float64(len(linked))/float64(len(sizes)) {
				t.Errorf("one of %d pieces has %d of %d nodes", len(sizes), largest, len(linked))
			}
			if float64(inside) < c.inside*float64(len(steps)) {
				t.Errorf("only %d of %d ends stay inside", inside, len(steps))
			}

			to, hashes := shuffled(c.graph.nodes)
			moved := piecesIn(c.graph.renumbered(to).open(t, roomy), hashes)
			for v, id := range to {
				if pieces[v] != moved[id] {
					t.Fatalf("the piece of node %d depends on its id", v)
				}
			}
		})
	}
}
