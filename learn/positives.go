package learn

import (
	"context"
	"math"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate"
)

// positives is what it takes to learn from labels of one class only. A sample of
// the unlabelled nodes takes the place of the other class. The odds of a labelled
// node against one of those are in proportion to the chance of a positive, if
// the labels are a fair sample of the positives; the base rate gives the factor.
type positives struct {
	Class int `json:"class"`
	// Hidden is the share of positives among the unlabelled nodes.
	Hidden float64 `json:"share_of_unlabelled"`
	// Odds are those of a positive in the training sample.
	Odds float64 `json:"training_odds"`
}

// onlyPositives reports whether one of two classes has all labels, and a base rate is given.
func (t *Task) onlyPositives() bool {
	e := t.Evidence
	return len(t.BaseRates) > 0 && len(e.Classes) == 2 && (e.Given[0]+e.Assumed[0] == 0) != (e.Given[1]+e.Assumed[1] == 0) &&
		propagate.Total(e.Given)+propagate.Total(e.Assumed) < e.Nodes
}

// lessonOfPositives draws positives, and unlabelled nodes as if of the other class.
// Lists serve only where checked positives are too few, and then nothing validates.
func (t *Task) lessonOfPositives(ctx context.Context, shares []float64, most int) (*lesson, error) {
	const leastUnlabelled = 4000
	e, class, kind := t.Evidence, 0, propagate.Labelled
	if e.Given[1]+e.Assumed[1] > 0 {
		class = 1
	}
	if e.Given[class] >= leastLabels {
		kind = propagate.Given
	}
	held, err := t.holdBack(ctx, kind, most/4)
	if err != nil {
		return nil, err
	}
	drawn := len(held.nodes)
	others, err := t.holdBack(ctx, propagate.Live, min(max(3*drawn, leastUnlabelled), most-drawn))
	if err != nil {
		return nil, err
	}
	l := &lesson{nodes: held.nodes, shares: make([]float64, 2), targets: scored{classes: 2}}
	for _, node := range others.nodes {
		node.class = uint8(1 - class)
		l.nodes = append(l.nodes, node)
	}
	l.weights = slices.Repeat([]float32{1}, len(l.nodes))
	l.shares[class], l.shares[1-class] = float64(drawn), float64(len(others.nodes))
	// Some positives are left to be found even if the labels alone exceed the base rate.
	nodes, labelled := float64(e.Nodes), float64(e.Given[class]+e.Assumed[class])
	l.positives = &positives{class, max((float64(shares[class]*nodes)-labelled)/(nodes-labelled), shares[class]/10), l.shares[class] / l.shares[1-class]}
	normalised(l.shares)
	if kind == propagate.Given && len(others.nodes) >= leastLabels {
		l.validateOn(&Task{Evidence: e}, l.nodes)
	}
	return l, nil
}

// adjust turns chances of being labelled into chances of being positive, in place.
func (u *positives) adjust(p []float32) []float32 {
	for at := 0; u != nil && at < len(p); at += 2 {
		x := min(u.Hidden/u.Odds*float64(p[at+u.Class])/max(float64(p[at+1-u.Class]), 1e-9), 1e6)
		// Noise takes the estimate past one. Bending it below keeps the order of the nodes.
		chance := x / math.Sqrt(math.Sqrt(1+float64(x*x*x*x)))
		p[at+u.Class], p[at+1-u.Class] = float32(chance), float32(1-chance)
	}
	return p
}

// correct keeps the one score that positives alone can tell. The AUC
// against the unlabelled nodes counts a half for each positive among them.
func (u *positives) correct(against Scores) Scores {
	none, hidden := eval.Undefined(), eval.Score(u.Hidden)
	return Scores{Accuracy: none, MacroF1: none, LogLoss: none, AUC: min(max((against.AUC-hidden/2)/(1-hidden), 0), 1)}
}
