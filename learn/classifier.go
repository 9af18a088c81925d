package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// leastChance bounds the probabilities that become logarithms.
const leastChance = 1e-5

// classifier is a trained model with the columns that it reads.
type classifier struct {
	Columns []string `json:"columns"`
	// Model is empty if there was nothing to learn from.
	Model ensemble `json:"model"`
	// Shares are the probabilities with which the model says nothing.
	Shares []float64 `json:"shares"`
	// Calibration takes the beliefs, where they are among the columns, as a node's own
	// evidence, and what the model adds to them as that of its links.
	Calibration *model.Calibration `json:"calibration"`
}

// raw returns the model's probabilities for some rows.
func (c *classifier) raw(m sample.Matrix) []float32 {
	p := make([]float32, m.Rows*len(c.Shares))
	if len(c.Model) > 0 {
		c.Model.predict(m, p)
		return p
	}
	for i := range p {
		p[i] = float32(c.Shares[i%len(c.Shares)])
	}
	return p
}

// evidence turns the model's probabilities for some rows into what calibration weighs.
func (c *classifier) evidence(s scored, m sample.Matrix, raw []float32) scored {
	k, width := s.classes, propagate.Width(s.classes)
	s.own, s.heard = make([]float32, m.Rows*width), make([]float32, m.Rows*width)
	beliefs, silent := slices.IndexFunc(c.Columns, isBelief), make([]float32, sample.Outputs(k))
	toBits(silent, c.Shares)
	for row := range m.Rows {
		own, heard := s.own[row*width:], s.heard[row*width:][:len(silent)]
		toBits(heard, raw[row*k:][:k])
		for i := range heard {
			if beliefs >= 0 {
				own[i] = m.Row(row)[beliefs+i] - silent[i]
			}
			heard[i] -= silent[i] + own[i]
		}
	}
	return s
}

// toBits writes probabilities as sample.Outputs logarithms to base 2.
func toBits[T float32 | float64](bits []float32, p []T) {
	chance := func(class int) float64 { return max(float64(p[class]), leastChance) }
	if len(p) == 2 {
		bits[0] = float32(exact.Log2(chance(1) / chance(0)))
		return
	}
	for class := range p {
		bits[class] = float32(exact.Log2(chance(class)))
	}
}

// predict returns calibrated probabilities.
func (c *classifier) predict(m sample.Matrix) []float32 {
	s := c.evidence(scored{classes: len(c.Shares)}, m, c.raw(m))
	return s.chances(c.Calibration)
}

// chances returns the probabilities of all nodes.
func (s *scored) chances(c *model.Calibration) []float32 {
	nodes, p := len(s.heard)/propagate.Width(s.classes), make([]float64, s.classes)
	all := make([]float32, 0, nodes*s.classes)
	for node := range nodes {
		s.believe(p, c, node)
		for _, chance := range p {
			all = append(all, float32(chance))
		}
	}
	return all
}

// beliefsAsTheyAre returns the classifier that passes on BP's answer, from its first columns.
func beliefsAsTheyAre(columns []string, shares []float64) *classifier {
	c := &classifier{Columns: columns, Shares: shares, Calibration: asIs(shares)}
	c.Calibration.Links = 0
	return c
}

// taught is a classifier that was cross-validated on a lesson.
type taught struct {
	*classifier
	unseen verdict
	byPart []*classifier // each trained without one part of the lesson, if they were kept
}

// teach cross-validates a classifier over some columns, calibrates it, and trains it on all rows.
func (s *stacker) teach(ctx context.Context, g gathered, columns []string, keepParts bool) (taught, error) {
	l := s.lesson
	set := g.set(l, columns)
	t := taught{classifier: &classifier{Columns: columns}}
	_, t.Shares = set.UnitWeights(nil)
	var (
		models = make([]ensemble, 1+min(l.folds, folds))
		raw    = t.raw(set.Matrix)
		err    error
	)
	if len(columns) > 0 {
		if raw, err = s.crossValidate(ctx, set, s.committee(columns), models, keepParts); err != nil {
			return t, err
		}
	}
	evidence := t.evidence(l.targets, set.Matrix, raw)
	if t.Model, t.Calibration = models[0], asIs(l.shares); l.judged() > 0 && len(columns) > 0 {
		t.Calibration = evidence.calibrate(l.shares, nil)
	}
	t.unseen = evidence.chances(t.Calibration)
	for _, m := range models[1:] {
		t.byPart = append(t.byPart, &classifier{columns, m, t.Shares, t.Calibration})
	}
	if len(columns) == 0 {
		t.Shares = l.shares
	}
	return t, nil
}

// crossValidate predicts each row without its label. It leaves in models the one
// trained on all rows, and then, if they are to be kept, those without each part.
func (s *stacker) crossValidate(ctx context.Context, set sample.Set, c committee, models []ensemble, keep bool) ([]float32, error) {
	k, parts := set.Classes, len(models)-1
	unseen := make([][]float32, len(c)) // by member
	for i := range unseen {
		unseen[i] = make([]float32, set.Rows*k)
	}
	if parts == 1 {
		models = models[:1] // the online learner predicts each row before it sees the label
	}
	bar := progress.Start(ctx, "train", int64(len(models)))
	defer bar.End()
	// Small sets train best side by side; each copy of a large one costs memory.
	threads := s.Graph.Space().Workers()
	workers := min(threads, len(models), max(1, int(s.Graph.Space().Heap()/int64(32*len(set.Values)+1<<22))))
	err := parallel.Each(ctx, workers, len(models), func(_, i int) (err error) {
		defer bar.Add(1)
		if i == 0 {
			var own []float32
			if models[0], own, err = c.fit(ctx, set, threads/workers); parts == 1 {
				unseen[0] = own
			}
			return err
		}
		outside, inside := s.lesson.split(i-1, parts)
		members, _, err := c.fit(ctx, set.Pick(outside), threads/workers)
		if keep {
			models[i] = members
		}
		rows, p := set.Matrix.Pick(inside), make([]float32, len(inside)*k)
		for m, member := range members {
			member.model().Predict(rows, p)
			for at, row := range inside {
				copy(unseen[m][row*k:][:k], p[at*k:])
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	raw, weights := make([]float32, set.Rows*k), s.lesson.mixture(unseen)
	for m, weight := range weights {
		addScaled(raw, weight, unseen[m])
	}
	for i := range models {
		models[i] = models[i].weighed(weights)
	}
	return raw, nil
}
