package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// PositiveOf returns the class that is named, else spam, else the rarer of two, else -1.
func PositiveOf(classes []string, named string, share func(class int) float64) (int, error) {
	class := slices.IndexFunc(classes, func(c string) bool { return strings.EqualFold(c, cmp.Or(named, "spam")) })
	switch {
	case class < 0 && named != "":
		return 0, fault.Usage.Errorf("--positive names the class %q; the classes are %s", named, strings.Join(classes, ", "))
	case class >= 0 || len(classes) != 2:
		return class, nil
	case share(0) < share(1):
		return 0, nil
	}
	return 1, nil
}

// costs returns what it costs to miss a node of each class, or nil if all cost alike.
func (s *stacker) costs() []float64 {
	positive, err := PositiveOf(s.stack.Classes, s.Positive, func(class int) float64 { return s.stack.Shares[class] })
	if s.Cost == 0 || positive < 0 || err != nil {
		return nil // the rule refuses a cost without a class
	}
	costs := slices.Repeat([]float64{1}, len(s.stack.Classes))
	costs[positive] = s.Cost
	return costs
}

// Decision is what a user said about turning probabilities into labels. What was not said is nil.
type Decision struct {
	Threshold, MinPrecision, MinConfidence *float64
}

// Check refuses two ways to set one threshold. The cost is that of the Options.
func (d Decision) Check(cost float64) error {
	if d.Threshold != nil && *d.Threshold == 0 {
		return fault.Usage.Errorf("--threshold must be above 0")
	}
	if count(d.Threshold != nil)+count(d.MinPrecision != nil)+count(cost != 0) > 1 {
		return fault.Usage.Errorf("--threshold, --min-precision and --cost each set the threshold; give one of them")
	}
	return nil
}

// Rule turns probabilities into labels.
type Rule struct {
	// A node is of the class Positive if its chance reaches the Threshold, and otherwise of the
	// likeliest other class. Without a threshold it is of the likeliest class.
	Positive  string   `json:"positive,omitempty"`
	Threshold *float64 `json:"threshold,omitempty"`
	// MinConfidence is the chance below which a label is withheld.
	MinConfidence float64 `json:"min_confidence,omitempty"`
	// Precision and Recall are those of the threshold on held-back labels, if it was chosen on them.
	Precision *eval.Score `json:"held_back_precision,omitempty"`
	Recall    *eval.Score `json:"held_back_recall,omitempty"`

	positive int
}

// Abstain is the label of a node that a rule leaves undecided.
const Abstain = -1

// Label returns the class for some probabilities, or Abstain. A nil Rule takes the likeliest.
func (r *Rule) Label(p []float32) int {
	if r == nil {
		return eval.Likeliest(p)
	}
	label := eval.Likeliest(p)
	switch {
	case r.Threshold == nil:
	case p[r.positive] >= float32(*r.Threshold):
		return r.sure(p, r.positive)
	case label == r.positive:
		label = -1
		for class, chance := range p {
			if class != r.positive && (label < 0 || chance > p[label]) {
				label = class
			}
		}
	}
	return r.sure(p, label)
}

func (r *Rule) sure(p []float32, label int) int {
	if p[label] < float32(r.MinConfidence) {
		return Abstain
	}
	return label
}

func (r *Rule) String() string {
	text := "the likeliest class"
	if r.Threshold != nil {
		text = fmt.Sprintf("%s from a chance of %.6g", r.Positive, *r.Threshold)
	}
	if r.Precision != nil {
		text += fmt.Sprintf(" (on held-back labels: precision %s, recall %s)", r.Precision, r.Recall)
	}
	if r.MinConfidence > 0 {
		text += fmt.Sprintf("; undecided below a chance of %g", r.MinConfidence)
	}
	return text
}

// Rule returns the rule for what a method found, or nil if the user asked for none.
func (t *Task) Rule(ctx context.Context, d Decision, m Method, r *Result, positive int) (*Rule, error) {
	if d == (Decision{}) && t.Cost == 0 {
		return nil, nil
	}
	rule := &Rule{Threshold: d.Threshold, positive: positive}
	if d.MinConfidence != nil {
		rule.MinConfidence = *d.MinConfidence
	}
	if t.Cost != 0 {
		rule.Threshold = new(1 / (1 + t.Cost))
	}
	if rule.Threshold == nil && d.MinPrecision == nil {
		return rule, nil
	}
	if positive < 0 {
		return nil, fault.Usage.Errorf("a threshold is for one class; name one of %s with --positive", strings.Join(t.Evidence.Classes, ", "))
	}
	if rule.Positive = t.Evidence.Classes[positive]; d.MinPrecision == nil {
		return rule, nil
	}
	if !t.enoughLabels() || t.Evidence.Given[positive] < folds {
		return nil, fault.Usage.Errorf("--min-precision is judged on checked labels, and needs %d or more, with %d each of %s and another class; or give --threshold",
			leastLabels, folds, rule.Positive)
	}
	held := r.heldBack
	if held == nil {
		var err error
		if held, err = t.rerun(ctx, m, r); err != nil {
			return nil, err
		}
	}
	if !rule.reach(*held, *d.MinPrecision) {
		progress.Notef(ctx, "no threshold reaches a precision of %g on held-back labels, so no node is predicted to be %s", *d.MinPrecision, rule.Positive)
	}
	return rule, nil
}

// reach sets the lowest threshold at which held-back labels show a precision, and
// reports whether there is one. A threshold picked to just pass on a sample falls short
// on other nodes, so the precision has to pass by one standard error.
func (r *Rule) reach(held eval.Sample, precision float64) bool {
	chance := func(row int) float32 { return held.P[row*held.Classes+r.positive] }
	rows := make([]int, len(held.Truth))
	var all float64
	for row, truth := range held.Truth {
		rows[row], all = row, all+float64(held.Weights[row])*float64(count(int(truth) == r.positive))
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(chance(b), chance(a)) })
	// Checked labels have a chance of one, and keep their class.
	r.Threshold = new(1.0)
	var right, taken, squares float64
	for i, row := range rows {
		weight := float64(held.Weights[row])
		right, taken, squares = right+float64(weight*float64(count(int(held.Truth[row]) == r.positive))), taken+weight, squares+float64(weight*weight)
		if chance(row) == 0 || i+1 < len(rows) && chance(rows[i+1]) == chance(row) {
			continue
		}
		if found := right / taken; found-math.Sqrt(found*(1-found)*squares)/taken >= precision {
			*r.Threshold, r.Precision, r.Recall = float64(chance(row)), new(eval.Score(found)), new(eval.Score(right/all))
		}
	}
	return r.Precision != nil
}

// rerun predicts held-back labels by running a method without them, under the model that it found.
func (t *Task) rerun(ctx context.Context, m Method, r *Result) (*eval.Sample, error) {
	k := len(t.Evidence.Classes)
	held, err := t.holdBack(ctx, propagate.Given, folds*enoughHeldBack)
	if err != nil {
		return nil, err
	}
	again, l := *t, &lesson{shares: make([]float64, k), targets: scored{classes: k}}
	for class, name := range t.Evidence.Classes {
		l.shares[class] = r.BaseRates[name]
	}
	if again.Checkpoint = nil; t.Model == nil && r.Model != nil && !r.Stacked() {
		again.Model = r.Model
	}
	evidence := cmp.Or(r.standIns, t.Evidence)
	bar := progress.Start(ctx, "predict held-back labels", folds)
	defer bar.End()
	var unseen verdict
	for fold := 0; fold < folds && l.judged() < enoughHeldBack; fold++ {
		nodes, hidden := held.fold(fold)
		again.Evidence, err = t.revised(ctx, evidence, evidence.SoftPriors > 0, func(tile *shard.Tile, facts []propagate.Fact, _ []float32) error {
			copy(facts, hidden.Apply(tile, facts))
			return nil
		})
		if err != nil {
			return nil, err
		}
		blind, err := m.Run(progress.With(ctx, nil), &again)
		if err != nil {
			return nil, err
		}
		unseen, err = blind.P.Pick(unseen, 0, idsOf(nodes))
		if err = errors.Join(err, blind.Close(), again.Evidence.Close()); err != nil {
			return nil, err
		}
		l.validateOn(t, nodes)
		bar.Add(1)
	}
	return new(l.sample(unseen)), nil
}
