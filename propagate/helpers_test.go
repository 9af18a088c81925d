package propagate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// problem is a small graph with its evidence, in the plainest form.
type problem struct {
	classes int
	arcs    [][2]int
	facts   []Fact
	soft    map[int][]float32
	truth   []int
}

func classNames(k int) (names []string) {
	for class := range k {
		names = append(names, fmt.Sprint("c", class))
	}
	return names
}

// planted draws the paper's graph, with a hard prior on every node.
func planted(seed uint64, k, nodes, arcs int, homophily, priorError float64) *problem {
	rng := rand.New(rand.NewPCG(seed, 0))
	p := &problem{classes: k, soft: map[int][]float32{}}
	for range nodes {
		class := rng.IntN(k)
		guess := class
		if rng.Float64() < priorError {
			guess = (class + 1 + rng.IntN(k-1)) % k
		}
		p.truth, p.facts = append(p.truth, class), append(p.facts, Fact{Flags: Live | HardPrior, Guess: uint8(guess), Draw: uint8(rng.Uint32())})
	}
	for len(p.arcs) < arcs {
		u, v, same := rng.IntN(nodes), rng.IntN(nodes), rng.Float64() < homophily
		for (p.truth[u] == p.truth[v]) != same {
			v = rng.IntN(nodes)
		}
		p.arcs = append(p.arcs, [2]int{u, v})
	}
	return p
}

func randomRow(rng *rand.Rand, k int) (row []float64) {
	total := 0.0
	for i := range k {
		row = append(row, 0.05+rng.ExpFloat64())
		total += row[i]
	}
	for i := range row {
		row[i] /= total
	}
	return row
}

// mixEvidence gives some nodes a label, a soft prior or nothing instead.
func (p *problem) mixEvidence(rng *rand.Rand) *problem {
	for v := range p.facts {
		switch rng.IntN(6) {
		case 0:
			p.facts[v].Flags, p.facts[v].Label = Live|Given|HardPrior, uint8(p.truth[v])
		case 1:
			p.facts[v].Flags = Live
		case 2, 3:
			p.facts[v].Flags = Live | SoftPrior
			for _, chance := range randomRow(rng, p.classes) {
				p.soft[v] = append(p.soft[v], float32(chance))
			}
		}
	}
	return p
}

// randomModel has unequal shares and a matrix of its own for each direction.
func randomModel(rng *rand.Rand, k int) *model.Model {
	matrix := func() (m model.Matrix) {
		for range k {
			m = append(m, randomRow(rng, k))
		}
		return m
	}
	return &model.Model{
		Classes: classNames(k), Shares: randomRow(rng, k), Confusion: matrix(),
		Links: []model.Link{{Type: "out", Matrix: matrix()}, {Type: "in", Matrix: matrix()}, {Type: "mutual", Matrix: matrix()}},
	}
}

func (p *problem) open(t testing.TB, threads int) (*Graph, *Evidence) {
	space := shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: threads, TempDir: t.TempDir()})
	t.Cleanup(func() { must(0, space.Close()) })
	var keys []curve.Key
	for _, arc := range p.arcs {
		keys = append(keys, curve.Arc(uint32(arc[0]), uint32(arc[1])))
	}
	arcs := shard.NewArcs(keys)
	g := NewGraph(must(shard.Build(t.Context(), space, arcs, shard.ShapeFor(len(p.facts), arcs.Edges(), Width(p.classes)))), nil)
	return g, must(NewEvidence(t.Context(), g, classNames(p.classes), len(p.soft) > 0, func(tile *shard.Tile, facts []Fact, soft []float32) error {
		copy(facts, p.facts[tile.First:])
		clear(soft)
		for v := range facts {
			if row := p.soft[tile.First+v]; row != nil {
				copy(soft[v*p.classes:], row)
			}
		}
		return nil
	}))
}

func all[T any](c shard.Column[T], nodes int) []T {
	ids := make([]uint32, nodes)
	for i := range ids {
		ids[i] = uint32(i)
	}
	return must(c.Pick(nil, 0, ids))
}

// solve returns every node's probabilities.
func (p *problem) solve(t testing.TB, s Settings) ([]float32, Outcome) {
	g, e := p.open(t, 2)
	beliefs := must(Infer(t.Context(), g, e, s))
	return all(must(beliefs.Predict(t.Context())).P, len(p.facts)), beliefs.Outcome
}

func (p *problem) nodeError(chances []float32) float64 {
	wrong := 0
	for v, class := range p.truth {
		for _, chance := range chances[v*p.classes:][:p.classes] {
			if chance > chances[v*p.classes+class] {
				wrong++
				break
			}
		}
	}
	return float64(wrong) / float64(len(p.truth))
}

func expectClose(t *testing.T, got []float32, want [][]float64, within float64) {
	t.Helper()
	for v, row := range want {
		for class, chance := range row {
			if mine := float64(got[v*len(row)+class]); !(math.Abs(mine-chance) <= within) {
				t.Fatalf("node %d, class %d: got %v, want %v", v, class, mine, chance)
			}
		}
	}
}

// link is a message's way: from a node to a neighbour.
type link struct{ from, to int }

// neighbours returns for each node its neighbours, and how it sees the link to each.
func (p *problem) neighbours() []map[int]string {
	around := make([]map[int]string, len(p.facts))
	for v := range around {
		around[v] = map[int]string{}
	}
	see := func(v, u int, as string) {
		if was := around[v][u]; was != "" && was != as {
			as = "mutual"
		}
		around[v][u] = as
	}
	for _, arc := range p.arcs {
		if arc[0] != arc[1] {
			see(arc[0], arc[1], "out")
			see(arc[1], arc[0], "in")
		}
	}
	return around
}

// likelihood is the chance of what is known of a node, given its class, up to a factor.
func (p *problem) likelihood(m *model.Model, v, class int) float64 {
	switch fact := p.facts[v]; {
	case fact.Flags&Labelled != 0 && int(fact.Label) != class:
		return 0
	case fact.Flags&Labelled != 0:
	case fact.Flags&HardPrior != 0:
		return m.Confusion[class][fact.Guess]
	case fact.Flags&SoftPrior != 0:
		return float64(p.soft[v][class]) / m.Shares[class]
	}
	return 1
}

func scaleToOne(row []float64) []float64 {
	total := 0.0
	for _, x := range row {
		total += x
	}
	for i := range row {
		row[i] /= total
	}
	return row
}
