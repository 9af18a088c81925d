package propagate

import (
	"testing"

	"kith.example/kith.git/propagate/model"
)

func TestDriftToOneClassStopsTheRun(t *testing.T) {
	p := planted(1, 2, 10000, 100000, 0.65, 0.4)
	s := Settings{Model: model.Symmetric(classNames(2), 0.65, 0.4), Code: BP, Rounds: 60}
	unchecked, _ := p.solve(t, s)
	s.Tolerance = 1e-5
	got, outcome := p.solve(t, s)
	best := 1.0
	for rounds := range 7 {
		fixed, _ := p.solve(t, Settings{Model: s.Model, Code: BP, Rounds: rounds})
		best = min(best, p.nodeError(fixed))
	}
	if outcome.Stop != Worsening || p.nodeError(got) > best+0.01 || p.nodeError(unchecked) < 0.45 {
		t.Errorf("%+v with %.3f wrong, against %.3f at best and %.3f after all rounds", outcome, p.nodeError(got), best, p.nodeError(unchecked))
	}
}

func TestOscillationIsDamped(t *testing.T) {
	// Two sides that are fully linked and start in opposite classes swap them in every round.
	p := &problem{classes: 2}
	for v := range 20 {
		p.facts = append(p.facts, Fact{Flags: Live | HardPrior, Guess: uint8(v / 11), Draw: uint8(13 * v)})
		for u := 11; v < 11 && u < 20; u++ {
			p.arcs = append(p.arcs, [2]int{v, u})
		}
	}
	_, outcome := p.solve(t, Settings{Model: model.Symmetric(classNames(2), 0.8, 0.2), Code: BP, Rounds: 100, Tolerance: 1e-5})
	if outcome.DampedFrom == 0 || outcome.Stop != Converged {
		t.Errorf("%+v", outcome)
	}
}
