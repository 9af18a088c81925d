package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// stacker trains a stack or applies one, a stage at a time.
type stacker struct {
	*Task
	stack *stack
	bp    *model.Model
	whole view               // hides nothing
	fixed map[string][]block // the signals that all views share
	// lastTable is what the answer came from, which its reasons read again.
	lastTable *table
	trace     *propagate.Trace // of the beliefs in that table, if it has any

	// The rest serves training.
	lesson   *lesson
	views    []view // by fold
	coverage Coverage
	fit      *Fit
	fitted   *Task // what BP was fitted on
	training Training
}

// newStacker draws the lesson for classifiers that read so many signals' columns beside the features.
func (t *Task) newStacker(ctx context.Context, method string, columns int) (*stacker, error) {
	all, err := t.countPairs(ctx, propagate.Hidden{})
	if err != nil {
		return nil, err
	}
	shares, source, err := t.shares(all)
	if err != nil {
		return nil, err
	}
	s := t.stackerOf(&stack{Method: method, Classes: t.Evidence.Classes, Shares: shares}, t.unlinked(all, shares))
	s.fit = &Fit{SharesFrom: source}
	var width int
	if s.coverage, width, err = t.survey(ctx); err != nil {
		return nil, err
	}
	if s.lesson, err = t.newLesson(ctx, shares, width+columns); err != nil {
		return nil, err
	}
	s.stack.Positives = s.lesson.positives
	if s.coverage.Scarce != nil {
		s.training.Coverage = &s.coverage
	}
	s.deal(folds)
	return s, nil
}

func (t *Task) stackerOf(trained *stack, bp *model.Model) *stacker {
	return &stacker{Task: t, stack: trained, bp: bp, whole: view{Evidence: t.Evidence}, fixed: map[string][]block{}}
}

// endTraining frees the opinions that only training reads.
func (s *stacker) endTraining() (err error) {
	for fold := range s.views {
		err = errors.Join(err, s.replace(&s.views[fold], s.Evidence))
	}
	if s.fitted != nil && s.fitted.Evidence != s.Evidence {
		err = errors.Join(err, s.fitted.Evidence.Close())
	}
	s.views, s.fitted = nil, nil
	return err
}

func (s *stacker) close() error {
	err := errors.Join(s.endTraining(), s.replace(&s.whole, s.Evidence), s.trace.Close())
	s.trace = nil
	for _, blocks := range s.fixed {
		err = errors.Join(err, closeBlocks(blocks...))
	}
	if clear(s.fixed); s.lastTable != nil {
		err = errors.Join(err, s.lastTable.close())
	}
	return err
}

// deal cuts the lesson into folds, each with a view that hides it.
func (s *stacker) deal(folds int) {
	s.lesson.deal(folds)
	s.views = nil
	for fold := range folds {
		_, hidden := s.lesson.fold(fold)
		s.views = append(s.views, view{s.Evidence, hidden})
	}
}

// ownStage returns the stage that reads the priors, the features and some more
// signals. Only a last stage reads scarce features: an opinion that leant on them
// would be good on the labelled nodes alone.
func (s *stacker) ownStage(last bool, signals ...string) stage {
	st := stage{Signals: signals}
	if s.hasPriors() {
		st.Signals = append(st.Signals, ownPriors)
	}
	for _, column := range ownColumns(s.Snapshot.Schema()) {
		if !slices.Contains(s.coverage.Scarce, column) {
			st.Features = append(st.Features, column)
		}
	}
	if last {
		st.Scarce = s.coverage.Scarce
	}
	return st
}

func (t *Task) hasPriors() bool { return t.Evidence.SoftPriors+propagate.Total(t.Evidence.Hard) > 0 }

// advance adds a stage to the stack, and gives every view its opinions. Those of
// a fold's view come from the classifier that never saw that fold.
func (s *stacker) advance(ctx context.Context, t trained) error {
	bar := progress.Start(ctx, "predict with each fold hidden", int64(len(s.views)+1))
	defer bar.End()
	ctx = progress.With(ctx, nil)
	for fold := range s.views {
		without := *t.stage
		if len(s.views) > 1 {
			without.Full = t.byPart[fold%len(t.byPart)]
		}
		if err := s.renew(ctx, &without, &s.views[fold]); err != nil {
			return err
		}
		bar.Add(1)
	}
	if len(s.views) == 1 {
		crossed, err := s.crossed(ctx, s.views[0].Evidence, t.unseen)
		if err = cmp.Or(err, s.replace(&s.views[0], crossed)); err != nil {
			return err
		}
	}
	s.stack.Stages = append(s.stack.Stages, t.stage)
	return s.renew(ctx, t.stage, &s.whole)
}

// renew replaces the opinions of a view with those of a stage.
func (s *stacker) renew(ctx context.Context, st *stage, v *view) error {
	t, _, err := s.table(ctx, st, *v)
	if err != nil {
		return err
	}
	next, err := s.revised(ctx, s.Evidence, true, func(tile *shard.Tile, facts []propagate.Fact, p []float32) error {
		return s.predict(ctx, st, t, tile, p, func(node int, row []float32) {
			if facts[node].Flags &^= propagate.Prior; slices.ContainsFunc(row, present) {
				facts[node].Flags |= propagate.SoftPrior
			}
		})
	})
	if err != nil {
		return err
	}
	return errors.Join(t.close(), s.replace(v, next))
}

func (s *stacker) replace(v *view, next *propagate.Evidence) error {
	last := v.Evidence
	if v.Evidence = next; last == s.Evidence {
		return nil
	}
	return last.Close()
}

// revised returns a copy of some evidence, after edit has changed each tile of it.
func (t *Task) revised(ctx context.Context, e *propagate.Evidence, soft bool, edit func(*shard.Tile, []propagate.Fact, []float32) error) (*propagate.Evidence, error) {
	return propagate.NewEvidence(progress.With(ctx, nil), t.Graph, e.Classes, soft, func(tile *shard.Tile, facts []propagate.Fact, p []float32) error {
		copy(facts, e.Facts.Read(tile))
		copy(p, e.Soft.Read(tile))
		return edit(tile, facts, p)
	})
}

// crossed returns opinions in which the lesson's nodes have those of a verdict.
func (s *stacker) crossed(ctx context.Context, e *propagate.Evidence, unseen verdict) (*propagate.Evidence, error) {
	k, chances := len(e.Classes), s.stack.Positives.adjust(slices.Clone(unseen))
	return s.revised(ctx, e, true, func(tile *shard.Tile, _ []propagate.Fact, p []float32) error {
		for row, node := range s.lesson.nodes {
			if at := int(node.id) - tile.First; at >= 0 && at < tile.Len {
				copy(p[at*k:][:k], chances[row*k:])
			}
		}
		return nil
	})
}

// predict fills in the probabilities of a tile, and shows visit the row that each came from.
func (s *stacker) predict(ctx context.Context, st *stage, t *table, tile *shard.Tile, p []float32, visit func(node int, row []float32)) error {
	k := len(s.stack.Classes)
	return t.eachBatch(ctx, tile, st.Full.Columns, func(first int, m sample.Matrix) {
		copy(p[first*k:], s.stack.Positives.adjust(byRow(st, m, k, (*classifier).predict)))
		for row := range m.Rows {
			visit(first+row, m.Row(row))
		}
	})
}

// answer applies the last stage to all nodes. As under BP, a node that no
// evidence reached gets the base rate, and one with nothing but a prior keeps it.
func (s *stacker) answer(ctx context.Context, st *stage) (_ *propagate.Predictions, err error) {
	if s.lastTable, _, err = s.table(ctx, st, s.whole); err != nil {
		return nil, err
	}
	links := 0
	if slices.ContainsFunc(st.Signals, func(name string) bool { return name != ownPriors }) {
		links = s.hops(propagate.DefaultRounds)
	}
	reached, err := propagate.Reach(ctx, s.Graph, s.whole.Evidence, propagate.Hidden{}, links)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reached.Close()) }()
	degrees, err := s.Graph.Degrees(ctx)
	if err != nil {
		return nil, err
	}
	k, features := len(s.stack.Classes), len(st.Full.Columns)
	if first := slices.IndexFunc(st.Full.Columns, isStored); first >= 0 {
		features = first
	}
	featureless := !slices.ContainsFunc(s.stack.Stages, func(st *stage) bool { return slices.ContainsFunc(st.Full.Columns, isStored) })
	return propagate.NewPredictions(ctx, s.Graph, s.Evidence, propagate.Hidden{}, func(tile *shard.Tile, p []float32, sources []propagate.Source) error {
		informed, facts, priors, linked := reached.Read(tile), s.Evidence.Facts.Read(tile), s.Evidence.Soft.Read(tile), degrees.Total.Read(tile)
		return s.predict(ctx, st, s.lastTable, tile, p, func(node int, row []float32) {
			switch {
			case featureless && linked[node] == 0 && facts[node].Flags&propagate.SoftPrior != 0:
				copy(p[node*k:][:k], priors[node*k:])
			case informed[node] == 0 && !slices.ContainsFunc(row[features:], present):
				sources[node] = propagate.NoEvidence
				for class, share := range s.stack.Shares {
					p[node*k+class] = float32(share)
				}
			}
		})
	})
}

func isStored(column string) bool {
	return column == sparseColumns || strings.HasPrefix(column, ownPrefix)
}

// finish makes a stage the last of the stack, and labels all nodes.
func (s *stacker) finish(ctx context.Context, t trained) (*Result, error) {
	s.stack.Stages = append(s.stack.Stages, t.stage)
	s.training.Learner, s.training.Rows, s.training.Signals = cmp.Or(s.Learner, blendLearner), len(s.lesson.nodes), t.importance
	if t.Scarce != nil {
		s.coverage.Scores = t.covered
	}
	if err := s.endTraining(); err != nil {
		return nil, err
	}
	result, err := s.result(ctx)
	s.judge(result, t.unseen)
	return result, err
}

// judge notes in a result how it was trained, and what to expect of it.
func (s *stacker) judge(r *Result, unseen verdict) {
	l := s.lesson
	if r.Fit, r.Training = s.fit, &s.training; l.judged() == 0 {
		s.fit.ChosenOn, s.fit.HeldBack, s.fit.Scores = "", 0, nil
		return
	}
	s.fit.ChosenOn, s.fit.HeldBack, s.fit.Scores = "labels", l.judged(), l.scores(unseen)
	if l.positives == nil {
		held := l.sample(unseen)
		r.heldBack, s.training.Error = &held, errorsOf(held)
		s.fit.Sample = held
	}
}

// result labels all nodes, once the opinions are those that the last stage reads.
func (s *stacker) result(ctx context.Context) (r *Result, err error) {
	r = &Result{Report: Report{Method: s.stack.Method}, stacker: s}
	r.describe(s.bp, propagate.Outcome{}, false)
	r.Rounds, r.Stop = s.stack.Sweeps, "every stage ran"
	for class, share := range s.stack.Shares {
		r.BaseRates[s.Evidence.Classes[class]] = share
	}
	last := s.stack.Stages[len(s.stack.Stages)-1]
	if s.stack.Sweeps > 0 {
		r.Predictions, err = s.gibbs(ctx, last, s.whole)
	} else {
		r.Predictions, err = s.answer(ctx, last)
	}
	return r, err
}

// applyStack labels the graph with the stack of the task's model.
func (t *Task) applyStack(ctx context.Context) (*Result, error) {
	saved, err := t.loadStack()
	if err != nil {
		return nil, err
	}
	bp := *t.Model
	bp.Stack = nil
	s := t.stackerOf(saved, &bp)
	if len(t.BaseRates) > 0 {
		if err := s.shiftShares(); err != nil {
			return nil, err
		}
	}
	for _, st := range saved.Stages[:len(saved.Stages)-1] {
		if err := s.renew(ctx, st, &s.whole); err != nil {
			return nil, err
		}
	}
	result, err := s.result(ctx)
	result.Training = &Training{Reason: "the saved stack, applied without training"}
	return result, err
}

// shiftShares moves the answers of a saved stack to the user's base rates.
func (s *stacker) shiftShares() error {
	shares, err := s.withBaseRates(s.stack.Shares)
	if err != nil {
		return err
	}
	last := s.stack.Stages[len(s.stack.Stages)-1]
	for _, c := range []*classifier{last.Full, last.Bare} {
		if c != nil && s.stack.Positives == nil {
			before := model.Model{Shares: s.stack.Shares, Tuning: &model.Tuning{Calibration: c.Calibration}}
			c.Calibration = before.WithShares(shares).Tuning.Calibration
		}
	}
	if u := s.stack.Positives; u != nil {
		u.Hidden *= shares[u.Class] / s.stack.Shares[u.Class]
	}
	s.stack.Shares = shares
	return nil
}
