package learn

import (
	"cmp"
	"context"
	"slices"

	"kith.example/kith.git/learn/linear"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/learn/tree"
)

// The learners that a user may name.
const (
	blendLearner  = "blend"
	baggedLearner = "bagged"
	linearLearner = "linear"
	onlineLearner = "online"
)

// LearnerNames lists the learners; the first is the default.
var LearnerNames = []string{blendLearner, baggedLearner, "extra", "boosted", linearLearner, onlineLearner}

// committee is some learners that train apart and are then averaged.
type committee []sample.Learner

// committee returns the learners for some columns. Trees cannot read sparse
// ones, so the linear model joins them or takes over.
func (s *stacker) committee(columns []string) committee {
	// A leaf holds a number for each class, so many classes get fewer trees.
	trees := min(max(800/len(s.stack.Classes), 20), 100)
	extra, boosted, batch := tree.Extra{Trees: trees, Seed: s.Seed}, tree.Boosted{Trees: 4 * trees, Seed: s.Seed}, linear.Batch{Seed: s.Seed}
	name := cmp.Or(s.Learner, blendLearner)
	c := map[string]committee{
		blendLearner:  {extra, boosted, batch},
		baggedLearner: {tree.Bagged{Trees: trees, Costs: s.costs(), Seed: s.Seed}},
		"extra":       {extra},
		"boosted":     {boosted},
		linearLearner: {batch},
		onlineLearner: {linear.Online{Seed: s.Seed}},
	}[name]
	if p := pairingOf(columns, s.stack.Classes); name == blendLearner && p.Classes > 2 && len(p.Groups) > 1 {
		c = committee{extra, batch, symmetricLearner{p, tree.Extra{Seed: s.Seed}}, symmetricLearner{p, tree.Boosted{Seed: s.Seed}}, symmetricLearner{p, batch}}
		// With few labels, a model of two signals can beat all that have many to weigh.
		if slices.Contains(columns, walkColumns+s.stack.Classes[0]) {
			c = append(c, symmetricLearner{p.only(columns, walkColumns, priorColumns, opinionColumns), batch})
		}
	}
	switch {
	case !slices.Contains(columns, sparseColumns) || name == linearLearner || name == onlineLearner:
	case len(columns) == 1:
		return committee{batch}
	case name != blendLearner:
		return append(c, batch)
	}
	return c
}

// fit trains the members, and also returns sample.Fitted.Unseen of the last.
func (c committee) fit(ctx context.Context, set sample.Set, threads int) (members ensemble, unseen []float32, err error) {
	for _, learner := range c {
		fitted, err := learner.Fit(ctx, set, threads)
		if err != nil {
			return nil, nil, err
		}
		var m member
		if s, is := fitted.Model.(symmetricModel); is {
			m.Pairing, fitted.Model = s.pairing, s.inner
		}
		m.Trees, _ = fitted.Model.(*tree.Model)
		m.Linear, _ = fitted.Model.(*linear.Model)
		members, unseen = append(members, m), fitted.Unseen
	}
	return members, unseen, nil
}

// mixture weighs the members of a committee by what each made of unseen rows. A
// few steps of expectation-maximisation leave members that do about as well about equal.
func (l *lesson) mixture(unseen [][]float32) []float32 {
	const steps, leastWeight = 30, 0.08
	k, weights := len(l.shares), uniform(len(unseen))
	parts := make([]float64, len(unseen))
	for range min(steps, l.judged()/leastLabels) {
		next := make([]float64, len(unseen))
		for row, class := range l.truth {
			for m, p := range unseen {
				parts[m] = weights[m] * (float64(p[row*k+int(class)]) + leastChance)
			}
			for m, part := range normalised(parts) {
				next[m] += part
			}
		}
		weights = normalised(next)
	}
	for m, weight := range weights {
		if weight < leastWeight {
			weights[m] = 0
		}
	}
	var rounded []float32
	for _, weight := range normalised(weights) {
		rounded = append(rounded, float32(weight))
	}
	return rounded
}

// member is one trained model, of either kind.
type member struct {
	Weight float32       `json:"weight"`
	Trees  *tree.Model   `json:"trees,omitempty"`
	Linear *linear.Model `json:"linear,omitempty"`
	// Pairing is set if the model reads a node and a class at a time.
	Pairing *pairing `json:"pairing,omitempty"`
}

func (m member) model() sample.Model {
	if m.Pairing != nil {
		return symmetricModel{m.Pairing, m.inner()}
	}
	return m.inner()
}

func (m member) inner() sample.Model {
	if m.Trees != nil {
		return m.Trees
	}
	return m.Linear
}

// ensemble averages its members' probabilities.
type ensemble []member

// weighed returns the members that have a weight.
func (e ensemble) weighed(weights []float32) (kept ensemble) {
	for i, m := range e {
		if m.Weight = weights[i]; m.Weight > 0 {
			kept = append(kept, m)
		}
	}
	return kept
}

func (e ensemble) predict(m sample.Matrix, p []float32) {
	each := make([]float32, len(p))
	for _, member := range e {
		member.model().Predict(m, each)
		addScaled(p, member.Weight, each)
	}
}

func addScaled(sums []float32, factor float32, terms []float32) {
	for i, x := range terms {
		sums[i] += float32(factor * x)
	}
}

// Share is the part that a column, or a signal, has in a model.
type Share struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// importance sums the columns' shares in a classifier under the names that group
// gives them, and lists the largest first.
func (c *classifier) importance(group func(column string) string) (shares []Share) {
	for _, member := range c.Model {
		for _, share := range member.model().Importance() {
			column := sparseColumns
			if share.Column < len(c.Columns) {
				column = c.Columns[share.Column]
			}
			name := group(column)
			i := slices.IndexFunc(shares, func(s Share) bool { return s.Name == name })
			if i < 0 {
				i, shares = len(shares), append(shares, Share{Name: name})
			}
			shares[i].Value += float64(float64(member.Weight) * share.Value)
		}
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Value, a.Value) })
	return shares
}
