package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

const (
	// leastLabels and leastPriors are the fewest that are worth holding back.
	leastLabels = 30
	leastPriors = 1000
	// enoughHeldBack tell settings apart; further folds would only cost time.
	enoughHeldBack = 5000
	// foldWork bounds the numbers that the folds of a trial pass in one round.
	foldWork = 1 << 27
)

// fit finds a model for messages in some code.
func (t *Task) fit(ctx context.Context, code propagate.Code) (*model.Model, *Fit, error) {
	all, err := t.countPairs(ctx, propagate.Hidden{})
	if err != nil {
		return nil, nil, err
	}
	shares, source, err := t.shares(all)
	if err != nil {
		return nil, nil, err
	}
	fit := &Fit{SharesFrom: source}
	j, err := t.newJudge(ctx, code, shares, all)
	if err != nil {
		return nil, nil, err
	}
	if j == nil {
		// Mild tempering is safe with or without triangles. A small graph's
		// mean belief may well differ from the shares of its few labels.
		s := settings{Structure: oneAffinity, Strength: 1, Decay: 0.5, PriorWeight: 1, Recentre: t.Evidence.Nodes >= leastPriors}
		return t.model(t.estimate(all, shares, s.Structure), s), fit, nil
	}

	stage := progress.Start(ctx, "choose settings", int64(j.mostTrials()))
	defer stage.End()
	quiet := progress.With(ctx, nil)
	best, err := j.search(quiet, func() { fit.Trials++; stage.Add(1) })
	if err != nil {
		return nil, nil, err
	}
	round := j.lastRound(best)
	m := t.model(t.estimate(all, shares, best.Settings.Structure), best.Settings)
	fit.structure = best.Settings.Structure
	m.Tuning.Rounds, fit.HeldBack, fit.ChosenOn = round, len(j.blank.weights), "priors"
	if j.kind == propagate.Given {
		m.Tuning.Calibration, fit.Scores, fit.ChosenOn = best.Rounds[round-1].Calibration, &best.Rounds[round-1].Scores, "labels"
		fit.Sample = best.Sample
		for _, r := range best.Rounds {
			fit.ByRound = append(fit.ByRound, r.Scores)
		}
	}
	return m, fit, nil
}

// enoughLabels reports whether checked labels are worth holding back.
func (t *Task) enoughLabels() bool {
	given := t.Evidence.Given
	return propagate.Total(given) >= leastLabels && slices.Sorted(slices.Values(given))[len(given)-2] >= folds
}

// newJudge holds nodes back, or returns nil if there are too few.
func (t *Task) newJudge(ctx context.Context, code propagate.Code, shares []float64, all *pairs) (*judge, error) {
	e, k := t.Evidence, len(shares)
	j := &judge{Task: t, code: code, shares: shares, blank: scored{classes: k}}
	most := min(50_000, 200_000/propagate.Width(k))
	priors := e.Nodes - e.Blank - propagate.Total(e.Given) - propagate.Total(e.Assumed)
	switch {
	case t.Graph.Ends() == 0:
		return nil, nil
	case t.enoughLabels():
		j.kind = propagate.Given
	case priors >= leastPriors:
		j.kind, most = propagate.Prior, min(most, int(priors/2))
	default:
		return nil, nil
	}
	held, err := t.holdBack(ctx, j.kind, most)
	if err != nil {
		return nil, err
	}
	affordable := max(1, foldWork/(t.Graph.Ends()*int64(propagate.Width(k))))
	for i := 0; i < folds && int64(i) < affordable && len(j.blank.weights) < enoughHeldBack; i++ {
		nodes, hidden := held.fold(i)
		f := fold{idsOf(nodes), hidden, all, map[structure]*model.Model{}}
		if j.kind == propagate.Given {
			j.addLabels(nodes)
			f.pairs, err = t.countPairs(progress.With(ctx, nil), hidden)
		} else {
			err = j.addPriors(nodes, all.confusion())
		}
		if err != nil {
			return nil, err
		}
		j.folds = append(j.folds, f)
	}
	return j, nil
}

// addLabels makes targets of some labels. Where the user gave base rates, the
// labels are no fair sample, and are weighed to be one.
func (j *judge) addLabels(nodes []heldNode) {
	given := j.Evidence.Given
	for _, node := range nodes {
		target, weight := make([]float32, len(given)), 1.0
		target[node.class] = 1
		if len(j.BaseRates) > 0 {
			weight = j.shares[node.class] * float64(propagate.Total(given)) / float64(given[node.class])
		}
		j.truth = append(j.truth, int32(node.class))
		j.blank.targets, j.blank.weights = append(j.blank.targets, target...), append(j.blank.weights, weight)
	}
}

// addPriors makes targets of some priors.
func (j *judge) addPriors(nodes []heldNode, confusion model.Matrix) error {
	e, k, base := j.Evidence, len(j.shares), j.priorShares()
	facts, err := e.Facts.Pick(nil, 0, idsOf(nodes))
	var soft []float32
	if err == nil && e.SoftPriors > 0 {
		soft, err = e.Soft.Pick(nil, 0, idsOf(nodes))
	}
	if err != nil {
		return err
	}
	for i, fact := range facts {
		for class := range k {
			target := float32(confusion[class][fact.Guess])
			if fact.Flags&propagate.SoftPrior != 0 {
				target = float32(float64(soft[i*k+class]) / base[class])
			}
			j.blank.targets = append(j.blank.targets, target)
		}
		j.blank.weights = append(j.blank.weights, 1)
	}
	return nil
}
