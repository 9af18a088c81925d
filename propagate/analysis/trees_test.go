package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"kith.example/kith.git/propagate/model"
)

// forest grows random trees and passes messages up them, sharing no code with the recursions.
type forest struct {
	*rand.Rand
	Graph
	degrees [][]float64 // children of each type, by class
}

const (
	trees = 30_000
	depth = 3
)

func (f forest) draw(chances []float64) int {
	x := f.Float64()
	for i, chance := range chances {
		if x -= chance; x < 0 {
			return i
		}
	}
	return len(chances) - 1
}

// children calls visit with the link type and class of each child of a node.
func (f forest) children(class int, visit func(link, class int)) {
	for link, links := range f.Links {
		mean := links.Mean
		if f.degrees != nil {
			mean = f.degrees[link][class]
		}
		for time := f.ExpFloat64(); time < mean; time += f.ExpFloat64() {
			visit(link, f.draw(f.Model.Matrix(links.Type)[class]))
		}
	}
}

// field returns the field of a node after so many rounds, in which the field
// of a child is worth what message says.
func (f forest) field(class, rounds int, message func(round, link int, field float64) float64) (field float64) {
	x := f.Float64()
	for _, bin := range f.Evidence {
		field = bin.Field
		if x -= bin.Weight[class]; x < 0 {
			break
		}
	}
	if rounds > 0 {
		f.children(class, func(link, child int) { field += message(rounds-1, link, f.field(child, rounds-1, message)) })
	}
	return field
}

// expect compares a predicted error with how often name is wrong, within four standard errors.
func (f forest) expect(t *testing.T, what string, predicted float64, name func(class int) int) {
	t.Helper()
	wrong := 0.0
	for range trees {
		if class := f.draw(f.Model.Shares); name(class) != class {
			wrong++
		}
	}
	near(t, what, predicted, wrong/trees, 4*math.Sqrt(predicted*(1-predicted)/trees))
}

func twoClassForests() map[string]forest {
	rare := &model.Model{
		Shares: []float64{0.8, 0.2}, Confusion: model.Matrix{{0.9, 0.1}, {0.3, 0.7}},
		Links: []model.Link{{Type: "any", Matrix: model.Matrix{{0.95, 0.05}, {0.2, 0.8}}}},
	}
	// Of all arcs, 60% join class 0 to itself, 2% lead from 0 to 1, 18% from 1 to 0 and 20% join 1 to itself.
	typed := &model.Model{Shares: []float64{0.8, 0.2}, Links: []model.Link{
		{Type: "out", Matrix: model.Matrix{{60. / 62, 2. / 62}, {18. / 38, 20. / 38}}},
		{Type: "in", Matrix: model.Matrix{{60. / 78, 18. / 78}, {2. / 22, 20. / 22}}},
	}}
	var soft []Evidence
	for _, w := range [][2]float64{{0.4, 0.1}, {0.3, 0.2}, {0.2, 0.3}, {0.1, 0.4}} {
		soft = append(soft, Evidence{math.Log2(w[1] / w[0]), w})
	}
	equal, differing := symmetric(2, 4, 0.85, 0.3), symmetric(2, 4, 0.15, 0.3)
	equal.Evidence, differing.Evidence = HardPriors(equal.Model.Confusion), soft
	return map[string]forest{
		"symmetric":               {Graph: equal},
		"neighbours differ, soft": {Graph: differing},
		"rare class":              {Graph: Graph{rare, []Links{{"mutual", 4}}, HardPriors(rare.Confusion)}},
		"rare class, labels only": {Graph: Graph{rare, []Links{{"mutual", 4}}, WithLabels(nil, 0.1)}},
		"typed": {
			Graph:   Graph{typed, []Links{{"out", 2}, {"in", 2}}, WithLabels(soft, 0.05)},
			degrees: [][]float64{{2 * 0.62 / 0.8, 2 * 0.38 / 0.2}, {2 * 0.78 / 0.8, 2 * 0.22 / 0.2}},
		},
	}
}

func TestTwoClassPredictionsMatchRandomTrees(t *testing.T) {
	for title, f := range twoClassForests() {
		f.Rand = rand.New(rand.NewPCG(1, 2))
		expect := func(method string, predicted float64, message func(round, link int, field float64) float64) {
			f.expect(t, title+", "+method, predicted, func(class int) int {
				if f.field(class, depth, message) > math.Log2(f.Model.Shares[0]/f.Model.Shares[1]) {
					return 1
				}
				return 0
			})
		}
		expect("beliefs", first(depth, f.Beliefs())[depth-1].Node, func(_, link int, field float64) float64 {
			m, odds := f.Model.Matrix(f.Links[link].Type), math.Exp2(field)
			return math.Log2((m[1][0] + m[1][1]*odds) / (m[0][0] + m[0][1]*odds))
		})
		for _, bits := range []int{1, 2} {
			levels := first(depth, f.Schedule(bits))
			expect(fmt.Sprint(bits, " bits"), levels[depth-1].Node, func(round, link int, field float64) float64 {
				return levels[round].Values[link][levels[round].Cuts.Symbol(field)]
			})
		}
	}
}

func (f forest) vote(class, rounds int, votes []Vote) int {
	prior := f.draw(f.Model.Confusion[class])
	if rounds == 0 {
		return prior
	}
	counts := make([]int, len(f.Model.Shares))
	f.children(class, func(_, child int) { counts[f.vote(child, rounds-1, votes)]++ })
	winner, best := prior, 0.0
	for c, count := range counts {
		if score := float64(count) + f.Float64(); count-counts[prior] >= votes[rounds-1].Lead && score > best {
			winner, best = c, score
		}
	}
	return winner
}

func TestVotePredictionsMatchRandomTrees(t *testing.T) {
	for title, g := range map[string]Graph{
		"3 classes":  symmetric(3, 5, 0.7, 0.4),
		"40 classes": symmetric(40, 6, 0.5, 0.7),
		"class tree": {Model: model.Tree(3, 0.6, 0.4), Links: []Links{{"mutual", 6}}},
	} {
		f, votes := forest{Rand: rand.New(rand.NewPCG(3, 4)), Graph: g}, first(2, g.Votes())
		f.expect(t, title, votes[1].Node, func(class int) int { return f.vote(class, 2, votes) })
		if votes[1].Node > votes[0].Edge-0.05 {
			t.Errorf("%s: voting takes the error from %.3f only to %.3f", title, votes[0].Edge, votes[1].Node)
		}
	}
}

func TestNearestIsCloseOnTheClassTree(t *testing.T) {
	g := Graph{Model: model.Tree(3, 0.7, 0.2), Links: []Links{{"mutual", 10}}}
	all, nearest := first(3, g.Votes())[2].Node, first(3, g.Nearest())[2].Node
	near(t, "the paper's approximation", nearest, all, 0.005)
}
