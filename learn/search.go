package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/propagate"
)

// mostTrials allows a large graph fewer runs, as each takes longer.
func (j *judge) mostTrials() int {
	const work = 1 << 29
	return int(min(max(work/(j.Graph.Ends()*int64(len(j.folds)*propagate.Width(len(j.shares)))), 4), 24))
}

// fewLabels reports whether so few labels are held back that one of many settings would win by chance.
func (j *judge) fewLabels() bool { return j.kind == propagate.Given && len(j.truth) < 300 }

// firstSettings returns the paper's weights and well-tempered ones, and the lead in
// standard errors that it takes to replace the first. With few labels that is the
// tempered ones, which do little harm on any graph.
func (j *judge) firstSettings() (first []settings, leastLead float64) {
	plain := settings{Structure: oneAffinity, Strength: 1, PriorWeight: 1, Recentre: true}
	if j.kind == propagate.Given {
		plain.Structure = typedByAllSigns
	}
	tempered := plain
	tempered.Strength, tempered.Decay = 1.5, 0.75
	switch {
	case j.fewLabels():
		return []settings{tempered, plain}, 1
	case j.kind == propagate.Given:
		return []settings{plain, tempered}, 0.5
	}
	return []settings{plain, tempered}, 2
}

// search tries the first settings, and then changes one thing at a time for as long
// as that helps. A change has to lead by more than chance would.
func (j *judge) search(ctx context.Context, tried func()) (trial, error) {
	first, leastLead := j.firstSettings()
	var (
		best trial
		seen []settings
	)
	challenge := func(s settings) (won bool, err error) {
		if slices.Contains(seen, s) || len(seen) >= j.mostTrials() {
			return false, nil
		}
		defer tried()
		t, err := j.try(ctx, s)
		needed := leastLead
		if s.Structure == assumedUnlike && best.Settings.Structure != assumedUnlike {
			needed = 3 // a win by chance would turn the ranking upside down
		}
		if won = err == nil && (seen == nil || lead(t.Losses, best.Losses) > needed); won {
			best = t
		}
		seen = append(seen, s)
		return won, err
	}
	for _, s := range first {
		if _, err := challenge(s); err != nil {
			return best, err
		}
	}
	for improved := true; improved; {
		improved = false
		for _, change := range j.changes() {
			s := best.Settings
			change(&s)
			won, err := challenge(s)
			if err != nil {
				return best, err
			}
			improved = improved || won
		}
	}
	return best, nil
}

// step moves a value one place along a ladder, or leaves it at the end.
func step(value *float64, by int, ladder ...float64) {
	*value = ladder[min(max(slices.Index(ladder, *value)+by, 0), len(ladder)-1)]
}

// fewLabelledLinks leave the sign of the affinity in doubt.
const fewLabelledLinks = 300

// changes lists the moves of the search, the most promising first.
func (j *judge) changes() []func(*settings) {
	changes := []func(*settings){func(s *settings) { s.Recentre = !s.Recentre }}
	hasPriors := j.Evidence.SoftPriors+propagate.Total(j.Evidence.Hard) > 0
	if j.kind == propagate.Given {
		changes = append(changes, func(s *settings) { s.Structure = oneAffinity })
		if hasPriors {
			changes = append(changes, func(s *settings) { s.Structure = typedByLabels })
		} else if j.folds[0].pairs.labelledLinks() < fewLabelledLinks {
			changes = append(changes, func(s *settings) { s.Structure = assumedAlike }, func(s *settings) { s.Structure = assumedUnlike })
		}
	}
	for _, by := range []int{-1, 1} {
		changes = append(changes,
			func(s *settings) { step(&s.Decay, by, 0, 0.25, 0.5, 0.75, 1) },
			func(s *settings) { step(&s.Strength, by, 0.25, 0.5, 0.75, 1, 1.5, 2, 3) })
		if hasPriors && j.kind == propagate.Given {
			changes = append(changes, func(s *settings) { step(&s.PriorWeight, by, 0.125, 0.25, 0.5, 1, 2) })
		}
	}
	return changes
}
