package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// gibbsSweeps is the usual length of a chain. Its first quarter is not counted.
const gibbsSweeps = 40

const mostPasses = 10

// lecture starts as the lecture does: with a classifier on the features, the priors and the link features.
func (t *Task) lecture(ctx context.Context, method string, folds int) (*stacker, error) {
	s, err := t.newStacker(ctx, method, 32+3*len(t.Evidence.Classes))
	if err != nil {
		return nil, err
	}
	if !s.lesson.teachable() {
		return nil, tooFewLabels(method)
	}
	s.deal(folds)
	first, err := s.train(ctx, s.ownStage(false, linkFeatures), true)
	if err != nil {
		return nil, err
	}
	s.compared("no neighbours", first.unseen)
	return s, s.advance(ctx, first)
}

// stacked trains again, in each pass, with the mean prediction over the nodes
// that link to a node and over those that it links to. A label stands in for a
// prediction wherever a fold can hide it; the online learner has no folds.
func (t *Task) stacked(ctx context.Context) (*Result, error) {
	parts, around := folds, neighbourClasses
	if t.Learner == onlineLearner {
		parts, around = 1, neighbourPredictions
	}
	s, err := t.lecture(ctx, stackMethod, parts)
	if err != nil {
		return nil, err
	}
	for pass := 1; ; pass++ {
		last := pass == t.Passes
		next, err := s.train(ctx, s.ownStage(last, linkFeatures, around), !last)
		if err != nil {
			return nil, err
		}
		if last {
			return s.finish(ctx, next)
		}
		s.compared(fmt.Sprint("pass ", pass), next.unseen)
		if err := s.advance(ctx, next); err != nil {
			return nil, err
		}
	}
}

// dependencyNetwork learns the chance of a node's class given its features and
// its neighbours' classes, and then samples from that. In training, a neighbour
// without a label has a class drawn from the first classifier.
func (t *Task) dependencyNetwork(ctx context.Context) (*Result, error) {
	s, err := t.lecture(ctx, rdnMethod, folds)
	if err != nil {
		return nil, err
	}
	if s.stack.Sweeps = gibbsSweeps; t.Rounds >= 0 {
		s.stack.Sweeps = max(t.Rounds, 1)
	}
	opinions := slices.Clone(s.views)
	for fold, v := range opinions {
		if s.views[fold].Evidence, err = s.firstDraw(ctx, v.Evidence); err != nil {
			return nil, err
		}
	}
	conditional, err := s.train(ctx, s.ownStage(false, linkFeatures, neighbourClasses), true)
	if err != nil {
		return nil, err
	}
	// One step of the chain is not the chain, so the score is that of whole runs.
	k, used := len(s.stack.Classes), 0
	for held := 0; used < folds && held < enoughHeldBack && s.lesson.judged() > 0 && s.stack.Positives == nil; used++ {
		without := *conditional.stage
		without.Full = conditional.byPart[used]
		run, err := s.gibbs(ctx, &without, opinions[used])
		if err != nil {
			return nil, err
		}
		ids, _ := s.lesson.fold(used)
		p, err := run.P.Pick(nil, 0, ids)
		if err = errors.Join(err, run.Close()); err != nil {
			return nil, err
		}
		_, rows := s.lesson.split(used, folds)
		for i, row := range rows {
			copy(conditional.unseen[row*k:][:k], p[i*k:])
		}
		held += len(ids)
	}
	for _, v := range opinions {
		if err := v.Close(); err != nil {
			return nil, err
		}
	}
	if used > 0 {
		part, rows := s.lesson.first(used)
		s.lesson, conditional.unseen = part, conditional.unseen.pick(rows, k)
	}
	return s.finish(ctx, conditional)
}

// firstDraw gives each node with an opinion a class drawn from it, as a hard prior.
func (s *stacker) firstDraw(ctx context.Context, opinions *propagate.Evidence) (*propagate.Evidence, error) {
	return s.revised(ctx, opinions, false, func(tile *shard.Tile, facts []propagate.Fact, _ []float32) error {
		return s.redraw(tile, facts, opinions.Soft.Read(tile), 0)
	})
}

// redraw draws classes from probabilities. After sweep 0 only half of the nodes
// move, since neighbours that all move at once can swap classes for ever.
func (s *stacker) redraw(tile *shard.Tile, facts []propagate.Fact, p []float32, sweep int) error {
	k, hashes := len(s.stack.Classes), make([]uint64, tile.Len)
	if err := s.Snapshot.Hashes(uint32(tile.First), hashes); err != nil {
		return err
	}
	for node, hash := range hashes {
		left := 2 * chance(hash, s.Seed<<24+uint64(sweep))
		if sweep == 0 {
			left /= 2
		} else if left >= 1 {
			continue
		}
		class := 0
		for ; class < k-1 && left >= float64(p[node*k+class]); class++ {
			left -= float64(p[node*k+class])
		}
		facts[node].Flags, facts[node].Guess = facts[node].Flags&^propagate.Prior|propagate.HardPrior, uint8(class)
	}
	return nil
}

// gibbs runs the chain from the opinions of a view, and averages each node's conditional probabilities.
func (s *stacker) gibbs(ctx context.Context, conditional *stage, v view) (_ *propagate.Predictions, err error) {
	k, sweeps := len(s.stack.Classes), s.stack.Sweeps
	bar := progress.Start(ctx, "draw classes", int64(sweeps))
	defer bar.End()
	ctx = progress.With(ctx, nil)
	sums, err := shard.NewColumn[float32](s.Graph.Layout, k)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sums.Close()) }()
	if v.Evidence, err = s.firstDraw(ctx, v.Evidence); err != nil {
		return nil, err
	}
	for sweep := 1; sweep <= sweeps; sweep++ {
		t, _, err := s.table(ctx, conditional, v)
		if err != nil {
			return nil, err
		}
		next, err := s.revised(ctx, v.Evidence, false, func(tile *shard.Tile, facts []propagate.Fact, _ []float32) error {
			p, sum := make([]float32, tile.Len*k), slices.Clone(sums.Read(tile))
			if err := s.predict(ctx, conditional, t, tile, p, func(int, []float32) {}); err != nil {
				return err
			}
			if sweep > sweeps/4 {
				addScaled(sum, 1, p)
				copy(sums.Write(tile), sum)
			}
			return s.redraw(tile, facts, p, sweep)
		})
		if err != nil {
			return nil, err
		}
		if err := errors.Join(t.close(), s.replace(&v, next)); err != nil {
			return nil, err
		}
		bar.Add(1)
	}
	answer, err := propagate.NewPredictions(ctx, s.Graph, s.Evidence, v.hidden, func(tile *shard.Tile, p []float32, _ []propagate.Source) error {
		for i, sum := range sums.Read(tile) {
			p[i] = min(sum/float32(sweeps-sweeps/4), 1)
		}
		return nil
	})
	return answer, errors.Join(err, v.Close())
}
