package explain

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
)

// byMessages splits the odds of the label against a rival, or with -1 against the runner-up.
func (s *subject) byMessages(ctx context.Context, t *propagate.Transcript, rival, top int) error {
	classes := s.run.Record.Classes
	own, heard := make([]float32, propagate.Width(len(classes))), make([]float32, propagate.Width(len(classes)))
	row, err := s.run.PickTrace(t, []uint32{s.id})
	if err = errors.Join(err, s.run.Beliefs(s.id, own, heard)); err != nil {
		return err
	}
	if rival < 0 {
		least := math.Inf(1)
		for class := range classes {
			r := t.Replay(row, s.class, class)
			if lead := r.Base() + r.Prior(s.fact, s.soft) + r.Heard(heard); class != s.class && lead < least {
				rival, least = class, lead
			}
		}
	}
	r := t.Replay(row, s.class, rival)
	if err := s.survey(ctx, r, top); err != nil {
		return err
	}
	if len(s.Links) == 0 && slices.Equal(s.p, s.soft) {
		s.notef("A node without links keeps its prior.")
		return nil
	}
	e := &Evidence{For: classes[s.class], Against: classes[rival]}
	s.Evidence = e
	if e.add("base rate", r.Base()); s.Prior != nil {
		e.add("prior", r.Prior(s.fact, s.soft))
	}
	remainder := r.Heard(heard)
	for _, links := range s.Links {
		e.add(links.Type+" links", *links.Contribution)
		remainder -= *links.Contribution
	}
	// Each message was rounded on its way, so even an exact replay leaves a trifle.
	switch e.add(remainderPart, remainder); {
	case math.Abs(remainder) < trifle:
	case !t.Exact():
		s.notef("The run keeps only its last rounds. The remainder is what the earlier ones would add to the links' parts.")
	case t.Revisions > 0:
		s.notef("The run revised an earlier one. The remainder comes from changes too slight to be passed on.")
	}
	if t.Code == propagate.SMP {
		s.notef("Each neighbour sent one vote, which counts as much as its type of link is worth.")
	}
	return nil
}

// byColumns splits the odds that a classifier gave the node's likeliest class.
func (s *subject) byColumns(ctx context.Context, words history.Words, rival, top int) error {
	classes, likeliest := s.run.Record.Classes, eval.Likeliest(s.p)
	others := func(class int) float32 {
		if class == likeliest {
			return -1
		}
		return s.p[class]
	}
	runnerUp, rest := 0, 0.0
	for class := range classes {
		if rest += float64(max(others(class), 0)); others(class) > others(runnerUp) {
			runnerUp = class
		}
	}
	if rival < 0 || rival == likeliest {
		rival = runnerUp
	}
	var replay *propagate.Replay
	if t := words.Transcript; t != nil {
		row, err := s.run.PickTrace(t, []uint32{s.id})
		if err != nil {
			return err
		}
		replay = t.Replay(row, likeliest, rival)
	}
	if err := s.survey(ctx, replay, top); err != nil {
		return err
	}
	switch {
	case len(s.Links) == 0:
	case replay != nil:
		s.notef("A neighbour's bits are its message for %s against %s. They reach the label through the columns of beliefs.", classes[likeliest], classes[rival])
	default:
		s.notef("%s", cmp.Or(remarks[s.Method], "The neighbours count together, through the columns that average over them."))
	}
	if s.source != propagate.Predicted || slices.Equal(s.p, s.soft) {
		return nil
	}
	reasons, err := s.run.Reasons(s.id)
	const leastChance = 1e-18
	rate := s.run.Record.Report.BaseRates[classes[likeliest]]
	e := &Evidence{For: classes[likeliest], Against: "the other classes"}
	if s.Evidence = e; len(classes) == 2 {
		e.Against = classes[runnerUp]
	}
	e.add("base rate", exact.Log2(max(rate, leastChance)/max(1-rate, leastChance)))
	for _, reason := range reasons {
		f := Feature{words.Columns[reason.Column], reason.Bits(), int(reason.Column) >= words.Last}
		if s.Features = append(s.Features, f); !f.BeforeLinks {
			e.add(f.Name, f.Contribution)
		}
	}
	e.add("all other columns", exact.Log2(float64(s.p[likeliest])/max(rest, leastChance))-e.Total)
	return err
}
