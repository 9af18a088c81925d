package learn

import (
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// spread returns the share of each class around every node, or a row of missing
// values where it finds nothing. So does the column that it starts from.
type spread func(ctx context.Context, chances shard.Column[float32]) (shard.Column[float32], error)

// surroundings holds two rows of probabilities for each of some nodes: what the
// node alone is predicted to be, and what a spread found around it.
type surroundings struct{ own, around []float32 }

// smoother makes a method that corrects the predictions of prior by those around each node.
func smoother(name string, smooth func(*stacker, context.Context) (*Result, error)) Method {
	run := func(t *Task, ctx context.Context) (_ *Result, err error) {
		s, err := t.newStacker(ctx, name, 8*len(t.Evidence.Classes))
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, s.close()) }()
		if err := s.startFromPrior(ctx); err != nil {
			return nil, err
		}
		return smooth(s, ctx)
	}
	return Method{Name: name, Bits: signalBits, NoModel: true, Run: func(ctx context.Context, t *Task) (*Result, error) { return t.wary(ctx, run) }}
}

// startFromPrior gives every view the opinions of a classifier on the features,
// if there are any, and keeps as many folds to judge on as the graph's size allows.
func (s *stacker) startFromPrior(ctx context.Context) error {
	e, labelled := s.Evidence, 0
	for class := range e.Classes {
		labelled += count(e.Given[class]+e.Assumed[class] > 0)
	}
	switch st := s.ownStage(false); {
	case len(st.Features) > 0 && s.lesson.teachable():
		first, err := s.train(ctx, st, true)
		if err != nil {
			return err
		}
		if err := s.advance(ctx, first); err != nil {
			return err
		}
		s.bp.Tuning.PriorShares = s.stack.Shares // opinions already follow the base rate
	case !s.hasPriors() && labelled < 2:
		return fault.Usage.Errorf("--method %s needs priors, or labels of two classes; --method auto takes labels of one", s.stack.Method)
	}
	used := min(folds, int(max(1, foldWork/max(s.size(), 1))), 1+folds*enoughHeldBack/(1+s.lesson.judged()))
	if s.lesson.judged() == 0 || s.stack.Positives != nil {
		used = 0
	}
	s.lesson, _ = s.lesson.first(used)
	return nil
}

// inView calls use with a view's predictions without links, and with the same as
// the start of a spread, in which a prior that names a class is one vote for it.
func (s *stacker) inView(ctx context.Context, v view, use func(own *propagate.Predictions, chances shard.Column[float32]) error) error {
	b, err := propagate.Infer(ctx, s.Graph, v.Evidence, propagate.Settings{Model: s.bp, Code: propagate.BP, Hidden: v.hidden})
	if err != nil {
		return err
	}
	own, err := b.Predict(ctx)
	if err = errors.Join(err, b.Close()); err != nil {
		return err
	}
	chances, err := s.fromChances(ctx, s.stack.Classes, v, fromLabel|fromOpinion, func(row, p []float32) { copy(row, p) })
	if err != nil {
		return err
	}
	return errors.Join(use(own, chances.Column), own.Close(), chances.Close())
}

// trySpreads returns what each spread finds around the nodes that may validate, with their fold hidden.
func (s *stacker) trySpreads(ctx context.Context, spreads ...spread) ([]surroundings, error) {
	l, k := s.lesson, len(s.stack.Classes)
	bar := progress.Start(ctx, "choose settings", int64(l.folds*len(spreads)))
	defer bar.End()
	ctx = progress.With(ctx, nil)
	found, own := make([]surroundings, len(spreads)), make([]float32, len(l.nodes)*k)
	for i := range found {
		found[i] = surroundings{own, slices.Clone(own)}
	}
	for fold := range l.folds {
		ids, _ := l.fold(fold)
		_, rows := l.split(fold, l.folds)
		read := func(to []float32, from shard.Column[float32]) error {
			picked, err := from.Pick(nil, 0, ids)
			for i := 0; err == nil && i < len(rows); i++ {
				copy(to[rows[i]*k:][:k], picked[i*k:])
			}
			return err
		}
		err := s.inView(ctx, s.views[fold], func(p *propagate.Predictions, chances shard.Column[float32]) error {
			for i, spread := range spreads {
				around, err := spread(ctx, chances)
				if err != nil {
					return err
				}
				if err := errors.Join(read(found[i].around, around), around.Close()); err != nil {
					return err
				}
				bar.Add(1)
			}
			return read(own, p.P)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// evidence measures both rows of each node against the base rate.
func (n surroundings) evidence(s scored, shares []float64) scored {
	k, width := s.classes, propagate.Width(s.classes)
	base := make([]float32, sample.Outputs(k))
	toBits(base, shares)
	bitsOf := func(rows []float32) []float32 {
		bits := make([]float32, len(rows)/k*width)
		for node := range len(rows) / k {
			if row := bits[node*width:][:len(base)]; present(rows[node*k]) {
				toBits(row, rows[node*k:][:k])
				addScaled(row, -1, base)
			}
		}
		return bits
	}
	s.own, s.heard = bitsOf(n.own), bitsOf(n.around)
	return s
}

// calibration weighs a node's own prediction against its surroundings, as the
// held-back labels ask. Without any, the surroundings count for two opinions.
func (s *stacker) calibration(held surroundings) *model.Calibration {
	if s.lesson.judged() == 0 {
		c := asIs(s.stack.Shares)
		c.Links = 2
		return c
	}
	evidence := held.evidence(s.lesson.targets, s.stack.Shares)
	return evidence.calibrate(s.stack.Shares, nil)
}

// weighed returns calibrated probabilities. A node with nothing around it keeps its own.
func (n surroundings) weighed(c *model.Calibration, shares []float64) verdict {
	k := len(shares)
	evidence := n.evidence(scored{classes: k}, shares)
	p := evidence.chances(c)
	for i := range p {
		if !present(n.around[i]) {
			p[i] = n.own[i]
		}
	}
	return p
}

// smoothed labels all nodes by a spread and by what decide makes of it, which is also judged on held.
func (s *stacker) smoothed(ctx context.Context, spread spread, held surroundings, decide func(surroundings) verdict) (*Result, error) {
	const batchCells = 1 << 14
	k, r := len(s.stack.Classes), &Result{Report: Report{Method: s.stack.Method}}
	r.describe(s.bp, propagate.Outcome{}, false)
	s.compared("no links", held.own)
	s.judge(r, decide(held))
	return r, s.inView(ctx, s.whole, func(start *propagate.Predictions, chances shard.Column[float32]) error {
		found, err := spread(ctx, chances)
		if err != nil {
			return err
		}
		r.Predictions, err = propagate.NewPredictions(ctx, s.Graph, s.Evidence, propagate.Hidden{}, func(tile *shard.Tile, p []float32, sources []propagate.Source) error {
			own, around := start.P.Read(tile), found.Read(tile)
			for first, end := 0, 0; first < len(p); first = end {
				end = min(first+batchCells/k*k, len(p))
				copy(p[first:], decide(surroundings{own[first:end], around[first:end]}))
			}
			for node, source := range start.Sources.Read(tile) {
				if source == propagate.NoEvidence && slices.Equal(p[node*k:][:k], own[node*k:][:k]) {
					sources[node] = source
				}
			}
			return nil
		})
		return errors.Join(err, found.Close())
	})
}

// sharesAround turns a weight for each class into shares, in place, as if some
// more weight were at the base rate. No weight at all gives missing values.
func sharesAround(row []float32, base []float64, more float64) {
	var total float64
	for _, weight := range row {
		total += float64(weight)
	}
	for class, weight := range row {
		if row[class] = sample.Missing(); total > 0 {
			row[class] = float32((float64(weight) + float64(more*base[class])) / (total + more))
		}
	}
}
