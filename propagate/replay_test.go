package propagate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// replayed returns, for each node that has no label, by how many bits the replayed
// parts miss the odds of its last class against its first.
func (p *problem) replayed(t *testing.T, s Settings) (misses []float64, transcript Transcript, outcome Outcome) {
	g, e := p.open(t, 2)
	s.Trace = cmp.Or(s.Trace, new(Trace))
	beliefs := must(Infer(t.Context(), g, e, s))
	answer := must(beliefs.Predict(t.Context()))
	chances, sources := all(answer.P, len(p.facts)), all(answer.Sources, len(p.facts))
	var rows [][]float32
	for id := range uint32(len(p.facts)) {
		rows = append(rows, must(s.Trace.Pick(nil, 0, []uint32{id})))
	}
	must(0, json.Unmarshal(must(json.Marshal(s.Trace.Transcript)), &transcript))

	types, last := map[string]shard.Type{}, p.classes-1
	for _, linkType := range g.Types {
		types[g.TypeName(linkType)] = linkType
	}
	for v, around := range p.neighbours() {
		ours, theirs := float64(chances[v*p.classes+last]), float64(chances[v*p.classes])
		if len(around) == 0 || sources[v] != Predicted || min(ours, theirs) == 0 {
			continue
		}
		r := transcript.Replay(rows[v], last, 0)
		bits := r.Base() + r.Prior(p.facts[v], p.soft[v])
		for u, name := range around {
			bits += r.Link(types[name], rows[u])
		}
		misses = append(misses, math.Abs(bits-math.Log2(ours/theirs)))
	}
	if len(misses) < len(p.facts)/4 {
		t.Fatalf("only %d nodes could be checked", len(misses))
	}
	slices.Sort(misses)
	return misses, transcript, beliefs.Outcome
}

func tuned(m *model.Model) *model.Model {
	m.Tuning = &model.Tuning{Strength: 1.5, Decay: 0.5, Recentre: true, PriorWeight: 0.7, Calibration: &model.Calibration{Own: 0.8, Links: 1.3, Bias: m.Shares}}
	return m
}

func TestReplayAddsUp(t *testing.T) {
	for _, c := range []struct {
		classes int
		code    Code
	}{{2, BP}, {5, BP}, {2, SMP}, {5, SMP}, {2, 3}, {5, 3}} {
		for _, rounds := range []int{0, 1, 6} {
			t.Run(fmt.Sprint(c, rounds), func(t *testing.T) {
				rng, k := rand.New(rand.NewPCG(5, 6)), c.classes
				paper := planted(1, k, 300, 900, 0.7, 0.3)
				mixed := planted(2, k, 300, 900, 0.7, 0.3).mixEvidence(rng)
				for p, m := range map[*problem]*model.Model{paper: model.Symmetric(classNames(k), 0.7, 0.3), mixed: tuned(randomModel(rng, k))} {
					misses, transcript, _ := p.replayed(t, Settings{Model: m, Code: c.code, Rounds: rounds})
					if worst := slices.Max(misses); worst > 1e-3 || !transcript.Exact() {
						t.Errorf("the parts miss by %g bits; the trace starts in round %d", worst, transcript.First)
					}
				}
			})
		}
	}
}

func TestReplayOfDampedRounds(t *testing.T) {
	p := planted(3, 2, 300, 1500, 0.5, 0.3)
	misses, _, outcome := p.replayed(t, Settings{Model: model.Symmetric(classNames(2), 0.2, 0.45), Code: BP, Rounds: 25, Tolerance: 1e-9})
	if worst := slices.Max(misses); outcome.DampedFrom == 0 || worst > 1e-3 {
		t.Errorf("the parts miss by %g bits, damped from round %d", worst, outcome.DampedFrom)
	}
}

// The rounds before a trace begins are estimated from its first.
func TestReplayOfShortTrace(t *testing.T) {
	for _, k := range []int{2, 5} {
		p, m := planted(4, k, 1000, 5000, 0.6, 0.35), tuned(model.Symmetric(classNames(k), 0.6, 0.35))
		for rounds, within := range map[int]float64{4: 0.1, 30: 1e-3} {
			misses, transcript, _ := p.replayed(t, Settings{Model: m, Code: BP, Rounds: rounds, Trace: &Trace{mostRounds: 1}})
			if median := misses[len(misses)/2]; transcript.Exact() || median > within {
				t.Errorf("%d classes, %d rounds: half of the nodes miss by %g bits", k, rounds, median)
			}
		}
	}
}
