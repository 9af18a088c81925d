package propagate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/propagate/model"
)

// enumerate sums over every colouring of a tree, drawn from the root outwards.
func (p *problem) enumerate(m *model.Model, root int) []float64 {
	around, classes, marginal := p.neighbours(), make([]int, len(p.facts)), make([]float64, p.classes)
	var below func(v, parent int) float64
	below = func(v, parent int) float64 {
		chance := p.likelihood(m, v, classes[v])
		for child, kind := range around[v] {
			if child != parent {
				chance *= m.Matrix(kind)[classes[v]][classes[child]] * below(child, v)
			}
		}
		return chance
	}
	for colouring := range int(math.Pow(float64(p.classes), float64(len(classes)))) {
		for v := range classes {
			classes[v], colouring = colouring%p.classes, colouring/p.classes
		}
		marginal[classes[root]] += m.Shares[classes[root]] * below(root, -1)
	}
	return scaleToOne(marginal)
}

func TestBPOnTreesEqualsEnumeration(t *testing.T) {
	for k, nodes := range map[int]int{2: 10, 3: 7, 5: 5, 9: 4} {
		for seed := range uint64(4) {
			rng := rand.New(rand.NewPCG(seed, uint64(k)))
			p, m := planted(seed, k, nodes, 0, 0, 0.3).mixEvidence(rng), randomModel(rng, k)
			if seed == 0 {
				m = model.Symmetric(m.Classes, 0.8, 0.25)
			}
			for v := 1; v < nodes; v++ {
				u := rng.IntN(v)
				p.arcs = append(p.arcs, [][][2]int{{{u, v}}, {{v, u}, {v, v}}, {{u, v}, {v, u}, {u, v}}}[rng.IntN(3)]...)
			}
			var want [][]float64
			for root := range nodes {
				want = append(want, p.enumerate(m, root))
			}
			got, _ := p.solve(t, Settings{Model: m, Code: BP, Rounds: 100, Tolerance: 1e-7})
			expectClose(t, got, want, 1e-5)
		}
	}
}

// naiveBP multiplies probabilities, message by message.
func (p *problem) naiveBP(m *model.Model, rounds int) (beliefs [][]float64) {
	around, messages := p.neighbours(), map[link][]float64{}
	without := func(v, skipped int) (row []float64) {
		power := 1.0
		if t := m.Tuning; t != nil {
			power = t.Strength / math.Pow(float64(len(around[v])), t.Decay)
		}
		for class := range p.classes {
			row = append(row, p.likelihood(m, v, class))
			for u := range around[v] {
				if message := messages[link{u, v}]; u != skipped && message != nil {
					row[class] *= math.Pow(message[class], power)
				}
			}
		}
		return row
	}
	for range rounds {
		next := map[link][]float64{}
		for v := range around {
			for u, kind := range around[v] {
				cavity, message := without(u, v), make([]float64, p.classes)
				for a, row := range m.Matrix(kind) {
					for b, chance := range row {
						message[a] += chance * cavity[b]
					}
				}
				next[link{u, v}] = scaleToOne(message)
			}
		}
		messages = next
	}
	for v := range around {
		row := without(v, -1)
		for class := range row {
			row[class] *= m.Shares[class]
		}
		beliefs = append(beliefs, scaleToOne(row))
	}
	return beliefs
}

func TestBPOnLoopyGraphsEqualsTheNaiveVersion(t *testing.T) {
	for _, k := range []int{2, 3, 8, 13} {
		rng := rand.New(rand.NewPCG(1, uint64(k)))
		p, general, tempered := planted(2, k, 600, 1500, 0.7, 0.3).mixEvidence(rng), randomModel(rng, k), randomModel(rng, k)
		tempered.Tuning = &model.Tuning{Strength: 1.5, Decay: 0.75}
		for i, m := range []*model.Model{model.Symmetric(general.Classes, 0.7, 0.3), general, tempered} {
			t.Run(fmt.Sprint(k, " classes, model ", i), func(t *testing.T) {
				for _, rounds := range []int{0, 4} {
					got, _ := p.solve(t, Settings{Model: m, Code: BP, Rounds: rounds})
					expectClose(t, got, p.naiveBP(m, rounds), 1e-4)
				}
			})
		}
	}
}

func TestExtremesStayFinite(t *testing.T) {
	const leaves = 30000
	for k, codes := range map[int][]Code{2: {BP, SMP, 4}, 3: {BP, SMP}} {
		// A hub between labels that contradict each other, priors of 0 and 1, and two nodes alone.
		p := &problem{classes: k, facts: make([]Fact, leaves+3), soft: map[int][]float32{}}
		for v := range p.facts {
			p.facts[v] = Fact{Flags: Live | Given, Label: uint8(v % k)}
			if v%5 == 0 || v > leaves {
				p.facts[v].Flags, p.soft[v] = Live|SoftPrior, make([]float32, k)
				p.soft[v][v/5%k] = 1
			}
			if v > 0 && v <= leaves {
				p.arcs = append(p.arcs, [2]int{v, 0}, [2]int{v, v - 1})
			}
		}
		p.facts[0].Flags = Live
		copy(p.soft[leaves+2], []float32{0.25, 0.75, 0})
		for _, code := range codes {
			got, _ := p.solve(t, Settings{Model: model.Symmetric(classNames(k), 1, 0), Code: code, Rounds: 6})
			for v := range p.facts {
				var total float32
				for _, chance := range got[v*k:][:k] {
					total += chance
				}
				if !(math.Abs(float64(total)-1) < 1e-5) {
					t.Fatalf("%s: node %d has %v", code, v, got[v*k:][:k])
				}
			}
			if alone := got[(leaves+1)*k:]; !slices.Equal(alone[:k], p.soft[leaves+1]) || math.Abs(float64(alone[k])-0.25) > 1e-6 {
				t.Errorf("%s: the nodes without links have %v", code, alone)
			}
		}
	}
}

func TestSourcesTellHowFarEvidenceReached(t *testing.T) {
	// A path whose first node has a label; then a node from a list and a dead id.
	p := &problem{classes: 2, arcs: [][2]int{{0, 1}, {2, 1}, {2, 3}}, facts: []Fact{{Flags: Live | Given}, {Flags: Live}, {Flags: Live}, {Flags: Live}, {Flags: Live | Assumed}, {}}}
	g, e := p.open(t, 1)
	beliefs := must(Infer(t.Context(), g, e, Settings{Model: model.Symmetric(e.Classes, 0.9, 0), Code: BP, Rounds: 2}))
	got := all(must(beliefs.Predict(t.Context())).Sources, 6)
	if want := []Source{FromGiven, Predicted, Predicted, NoEvidence, FromAssumed, Absent}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
