package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
)

const (
	// A graph's size is the numbers that one round of BP passes. Up to smallGraph,
	// signals are computed for twice the folds, each of which hides half as many
	// labels. Beyond hugeGraph, costly signals have to earn their sweeps.
	smallGraph, hugeGraph = 1 << 23, 1 << 25
	// hugeLesson is enough rows to train on where each fold takes long.
	hugeLesson = 12_000
	// mostDirect is the most features that the last stage reads one by one, and
	// mostAveraged the most that are averaged over neighbours.
	mostDirect, mostAveraged = 48, 12
	// clearLead, in standard errors of the log loss, is more than chance or choosing explains.
	clearLead = 2
)

// auto stacks a classifier on all that the graph can tell, and keeps the simplest
// of the priors, BP and the stack that held-back labels do not find worse.
func (t *Task) auto(ctx context.Context) (*Result, error) {
	e, hasFeatures := t.Evidence, ownColumns(t.Snapshot.Schema()) != nil
	labels := propagate.Total(e.Given) + propagate.Total(e.Assumed)
	switch linked := t.Graph.Ends() > 0 && t.Rounds != 0; {
	case !linked && hasFeatures && labels >= leastLabels:
		return t.prior(ctx)
	case !linked, !t.enoughLabels() && (labels < leastLabels || !hasFeatures && !t.onlyPositives()):
		return t.pass(ctx, propagate.BP)
	}
	s, err := t.newStacker(ctx, stackMethod, 24+24*sample.Outputs(len(e.Classes)))
	if err != nil {
		return nil, err
	}
	if !s.lesson.teachable() {
		return t.pass(ctx, propagate.BP)
	}
	if s.size() <= smallGraph {
		s.deal(2 * folds)
	}
	alone, err := s.withoutLinks(ctx)
	if err != nil {
		return nil, err
	}
	unlinked := s.bp
	if err := s.fitBeliefs(ctx, alone); err != nil {
		return nil, err
	}
	if s.lesson.judged() == 0 && s.stack.Positives == nil {
		s.training.Reason = "BP on what the features say; checked labels are too few to judge a stack"
		return s.finish(ctx, s.believer(nil))
	}
	best, err := s.withLinks(ctx, &alone)
	if err != nil {
		return nil, err
	}
	if s.stack.Positives != nil {
		s.training.Reason = "trained against the unlabelled nodes, since all labels are of one class"
		return s.finish(ctx, best)
	}

	l, unseen := s.lesson, best.unseen
	s.compared(priorMethod, alone.unseen)
	s.compared("bp", best.believed)
	s.compared(stackMethod, best.unseen)
	// The stack's calibration mixes it with BP, so it is seldom worse; on a huge graph it must also repay its time.
	needed := 1.0
	if s.size() > hugeGraph {
		needed = clearLead
	}
	useStack := l.lead(best.unseen, best.believed) > needed
	if !useStack {
		unseen = best.believed
	}
	switch {
	case (t.hasPriors() || hasFeatures) && l.lead(unseen, alone.unseen) < clearLead:
		s.training.Reason, s.bp, s.stack.Method, s.stack.Stages = "the links do not help", unlinked, priorMethod, nil
		if err := s.close(); err != nil {
			return nil, err
		}
		if alone.last.stage == nil {
			s.bp.Tuning.Calibration = alone.calibration
			return s.priorsAlone(ctx, alone.unseen)
		}
		alone.last.unseen = alone.unseen
		return s.finish(ctx, alone.last)
	case useStack:
		s.training.Reason = "it did best on held-back labels"
		return s.finish(ctx, best)
	case s.stack.Stages != nil:
		s.training.Reason = "BP on what the features say; a classifier on top adds nothing"
		return s.finish(ctx, s.believer(unseen))
	}
	s.training.Reason = "a stack adds nothing to it"
	if err := s.close(); err != nil {
		return nil, err
	}
	r, err := t.passUnder(ctx, &Result{Report: Report{Method: propagate.BP.String(), Model: s.bp}}, propagate.BP)
	if err == nil {
		s.judge(r, unseen)
	}
	return r, err
}

func (s *stacker) size() int64 { return s.Graph.Ends() * int64(propagate.Width(len(s.stack.Classes))) }

// baseline is the best that can be done without links.
type baseline struct {
	trainedPriors
	// first is the stage whose opinions links build on, and last the one that would
	// give the answer alone. They differ by the scarce features. Either may be empty.
	first, last trained
}

// withoutLinks trains on the features, if there are any, and makes that the first stage.
func (s *stacker) withoutLinks(ctx context.Context) (b baseline, err error) {
	if st := s.ownStage(false); st.Features != nil {
		if b.first, err = s.train(ctx, st, true); err != nil {
			return b, err
		}
		b.last = b.first
	}
	if s.coverage.Scarce != nil {
		if b.last, err = s.train(ctx, s.ownStage(true), false); err != nil {
			return b, err
		}
	}
	if b.unseen = b.last.unseen; b.last.stage == nil {
		var given verdict
		given, b.trainedPriors, err = s.judgePriors(ctx)
		if s.lesson.lead(b.unseen, given) < clearLead {
			b.trainedPriors = trainedPriors{unseen: given}
		}
	}
	if b.first.stage != nil {
		err = s.advance(ctx, b.first)
		b.first.byPart, b.last.byPart = nil, nil
	}
	return b, err
}

// fitBeliefs fits BP to the labels and the opinions.
func (s *stacker) fitBeliefs(ctx context.Context, alone baseline) (err error) {
	fitted := *s.Task
	if alone.first.stage != nil {
		if fitted.Evidence, err = s.crossed(ctx, s.whole.Evidence, alone.first.unseen); err != nil {
			return err
		}
	}
	source := s.fit.SharesFrom
	if s.bp, s.fit, err = fitted.fit(ctx, propagate.BP); err == nil {
		s.fitted, s.fit.SharesFrom = &fitted, source
	}
	return err
}

// believer returns the stage that passes on BP's answer.
func (s *stacker) believer(unseen verdict) trained {
	st := &stage{Signals: []string{beliefs}, Full: beliefsAsTheyAre(s.stack.outputs(beliefColumns), s.stack.Shares)}
	return trained{stage: st, taught: taught{unseen: unseen}, importance: []Share{{beliefs, 1}}}
}

// withLinks trains the last stage. On a huge graph it does so on fewer folds, to
// which it narrows the baseline, and it tries the signals that take many sweeps
// only if the others show that the graph holds more than BP finds.
func (s *stacker) withLinks(ctx context.Context, alone *baseline) (trained, error) {
	st, costly := s.linkStage(alone.first)
	if s.size() <= hugeGraph {
		st.Signals = append(st.Signals, costly...)
		return s.train(ctx, st, false)
	}
	part, rows := s.lesson.first(min(max(1+hugeLesson*folds/len(s.lesson.nodes), 2), folds))
	if s.lesson = part; alone.unseen != nil {
		alone.unseen = alone.unseen.pick(rows, len(s.stack.Classes))
	}
	cheap, err := s.train(ctx, st, false)
	if err == nil && (s.stack.Positives != nil || part.lead(cheap.unseen, cheap.believed) > 2*clearLead) {
		st.Signals = slices.Concat(st.Signals, costly)
		all, err := s.train(ctx, st, false)
		if err != nil || part.judged() == 0 || part.lead(all.unseen, cheap.unseen) > clearLead {
			return all, err
		}
	}
	s.training.Dropped = costly
	return cheap, err
}

// linkStage returns the last stage with the signals that take a few sweeps, and those that take many.
func (s *stacker) linkStage(first trained) (st stage, costly []string) {
	st = s.ownStage(true, beliefs, degrees, neighbourLabels)
	costly = []string{ranks, seededWalks}
	if first.stage != nil {
		st.Signals = append(st.Signals, ownOpinion)
		// The opinion sums up a wide table, so only its best columns are read again.
		st.Features = nil
		categorical := (&table{snapshot: s.Snapshot}).categorical
		for _, share := range first.Full.importance(func(column string) string { return column }) {
			if column := share.Name; column != sparseColumns && isStored(column) && len(st.Features) < mostDirect {
				if st.Features = append(st.Features, column); len(st.Averaged) < mostAveraged && !categorical([]string{column})[0] {
					st.Averaged = append(st.Averaged, column)
				}
			}
		}
		if st.Averaged != nil {
			costly = append(costly, neighbourFeatures)
		}
	}
	if first.stage != nil || s.hasPriors() {
		st.Signals, costly = append(st.Signals, neighbourOpinions), append(costly, smoothedOpinions)
		if len(s.stack.Classes) > 2 { // the blend has a member for it
			costly = append(costly, walkedOpinions)
		}
	}
	if s.hasPriors() {
		costly = append(costly, smoothedResiduals)
	}
	return st, costly
}
