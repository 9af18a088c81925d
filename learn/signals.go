package learn

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// The signals. Each is a group of columns that a classifier may read.
const (
	ownFeatures          = "features"
	ownPriors            = "priors"
	ownOpinion           = "opinion"
	linkFeatures         = "link features"
	degrees              = "degrees"
	ranks                = "ranks"
	beliefs              = "beliefs"
	neighbourFeatures    = "neighbours' features"
	neighbourPredictions = "neighbours' predictions"
	neighbourClasses     = "neighbours' classes"
	neighbourLabels      = "neighbours' labels"
	neighbourOpinions    = "neighbours' opinions"
	smoothedResiduals    = "smoothed residuals"
	smoothedOpinions     = "smoothed opinions"
	seededWalks          = "seeded walks"
	walkedOpinions       = "walked opinions"
)

// These start the names of the columns that hold BP's answer, what a walk brings, and a node's own prior and opinion.
const beliefColumns, walkColumns, priorColumns, opinionColumns = "belief ", "arrivals of ", "prior ", "opinion "

// signal says how some columns are computed.
type signal struct {
	// fixed signals owe nothing to labels, so all views share them.
	fixed   bool
	compute func(s *stacker, ctx context.Context, st *stage, v view) ([]block, error)
}

func signalNamed(name string) (found signal, known bool) {
	found, known = map[string]signal{
		ownPriors: {true, func(s *stacker, ctx context.Context, _ *stage, _ view) ([]block, error) {
			return s.bitsOf(ctx, priorColumns, view{Evidence: s.Evidence})
		}},
		ownOpinion: {false, func(s *stacker, ctx context.Context, _ *stage, v view) ([]block, error) {
			return s.bitsOf(ctx, opinionColumns, v)
		}},
		linkFeatures:         {true, (*stacker).linkFeatures},
		degrees:              {true, (*stacker).degrees},
		ranks:                {true, (*stacker).ranks},
		beliefs:              {false, (*stacker).beliefs},
		neighbourFeatures:    {true, (*stacker).neighbourFeatures},
		neighbourPredictions: {false, lectureMeans(fromOpinion)},
		neighbourClasses:     {false, lectureMeans(fromLabel | fromOpinion)},
		neighbourLabels:      {false, (*stacker).neighbourLabels},
		neighbourOpinions:    {false, (*stacker).neighbourOpinions},
		smoothedResiduals:    {false, (*stacker).smoothedResiduals},
		smoothedOpinions:     {false, (*stacker).smoothedOpinions},
		seededWalks:          {false, (*stacker).seededWalks},
		walkedOpinions:       {false, (*stacker).walkedOpinions},
	}[name]
	return found, known
}

// view is the graph's evidence with the labels of one fold hidden, or of none.
// Its priors are the opinions of the last stage, which never saw those labels.
type view struct {
	*propagate.Evidence
	hidden propagate.Hidden
}

// table computes the signals of a stage in a view. It also returns the signal of each column.
func (s *stacker) table(ctx context.Context, st *stage, v view) (_ *table, byColumn []string, err error) {
	t := &table{snapshot: s.Snapshot}
	for _, fixed := range []bool{true, false} {
		t.borrowed = len(t.blocks)
		for _, name := range st.Signals {
			signal, _ := signalNamed(name)
			if signal.fixed != fixed {
				continue
			}
			blocks, known := s.fixed[name]
			if !known {
				if blocks, err = signal.compute(s, ctx, st, v); err != nil {
					return nil, nil, err
				}
			}
			if fixed {
				s.fixed[name] = blocks
			}
			t.blocks = append(t.blocks, blocks...)
			byColumn = append(byColumn, slices.Repeat([]string{name}, len(t.names())-len(byColumn))...)
		}
	}
	return t, byColumn, nil
}

func prefixed(prefix string, names []string) (all []string) {
	for _, name := range names {
		all = append(all, prefix+name)
	}
	return all
}

// origin says where a node's chances may come from.
type origin uint8

const (
	fromLabel origin = 1 << iota
	fromOpinion
)

// each visits the nodes of a tile with the probabilities that their label gives, or
// else their prior, or else with nil. A prior that names a class counts as sure.
func (v view) each(tile *shard.Tile, from origin, visit func(node int, p []float32)) {
	k, soft := len(v.Classes), v.Soft.Read(tile)
	sure := make([]float32, 2*k)
	sure[k] = 1
	for node, fact := range v.hidden.Apply(tile, v.Facts.Read(tile)) {
		switch {
		case from&fromLabel != 0 && fact.Flags&propagate.Labelled != 0:
			visit(node, sure[k-int(fact.Label):][:k])
		case from&fromOpinion != 0 && fact.Flags&propagate.SoftPrior != 0:
			visit(node, soft[node*k:][:k])
		case from&fromOpinion != 0 && fact.Flags&propagate.HardPrior != 0:
			visit(node, sure[k-int(fact.Guess):][:k])
		default:
			visit(node, nil)
		}
	}
}

// fromChances makes a block with a row for each node that has chances, and missing values for the others.
func (s *stacker) fromChances(ctx context.Context, names []string, v view, from origin, fill func(row, p []float32)) (block, error) {
	missing := slices.Repeat([]float32{sample.Missing()}, len(names))
	var unlabelled []float32
	if u := s.stack.Positives; u != nil {
		unlabelled = []float32{float32(u.Class), float32(1 - u.Class)}
	}
	return s.newBlock(ctx, names, func(tile *shard.Tile, rows []float32) error {
		v.each(tile, from, func(node int, p []float32) {
			if p == nil && from == fromLabel {
				p = unlabelled
			}
			if row := rows[node*len(names):][:len(names)]; p == nil {
				copy(row, missing)
			} else {
				fill(row, p)
			}
		})
		return nil
	})
}

// chancesOf makes a block of probabilities. Of two classes it keeps the second's.
func (s *stacker) chancesOf(ctx context.Context, prefix string, v view, from origin) (block, error) {
	return s.fromChances(ctx, s.stack.outputs(prefix), v, from, func(row, p []float32) { copy(row, p[len(p)-len(row):]) })
}

func (s *stacker) bitsOf(ctx context.Context, prefix string, v view) ([]block, error) {
	b, err := s.fromChances(ctx, s.stack.outputs(prefix), v, fromOpinion, toBits)
	return []block{b}, err
}

// derive makes a block whose rows are functions of those of some columns.
func (s *stacker) derive(ctx context.Context, names []string, fill func(row []float32, from [][]float32), sources ...shard.Column[float32]) (block, error) {
	return s.newBlock(ctx, names, func(tile *shard.Tile, rows []float32) error {
		tiles, from := make([][]float32, len(sources)), make([][]float32, len(sources))
		for i, source := range sources {
			tiles[i] = source.Read(tile)
		}
		for node := range tile.Len {
			for i, source := range sources {
				from[i] = tiles[i][node*source.Width():][:source.Width()]
			}
			fill(rows[node*len(names):][:len(names)], from)
		}
		return nil
	})
}

// squashed grows as the logarithm, so that no outlier rules a mean.
func squashed(x float32) float32 {
	if x-x != 0 {
		return sample.Missing()
	}
	return float32(math.Copysign(exact.Log2(1+math.Abs(float64(x))), float64(x)))
}

// beliefs runs BP, with matrices that are counted without the hidden labels. It gives
// the answer, what the links alone say, and the mean answer of the neighbours.
func (s *stacker) beliefs(ctx context.Context, _ *stage, v view) (_ []block, err error) {
	m := s.bp
	if v.hidden.Nodes != nil {
		pairs, err := s.fitted.countPairs(ctx, v.hidden)
		if err != nil {
			return nil, err
		}
		m = s.fitted.estimate(pairs, m.Shares, s.fit.structure)
		m.Tuning = s.bp.Tuning
	}
	rounds, _ := s.rounds(m)
	settings := propagate.Settings{Model: m, Code: propagate.BP, Rounds: rounds, Tolerance: s.Tolerance, Hidden: v.hidden}
	if v.hidden.Nodes == nil && s.trace == nil {
		s.trace = s.newTrace(0)
		settings.Trace = s.trace
	}
	b, err := propagate.Infer(ctx, s.Graph, v.Evidence, settings)
	if err != nil {
		return nil, err
	}
	b.Trace = nil // it outlasts the beliefs
	answer, err := b.Predict(ctx)
	if err != nil {
		return nil, err
	}
	outputs := len(s.stack.outputs(""))
	own, err := s.derive(ctx, append(s.stack.outputs(beliefColumns), s.stack.outputs("heard ")...), func(row []float32, from [][]float32) {
		toBits(row[:outputs], from[0])
		var mean float32 // the evidence for many classes has no natural zero
		for _, x := range from[1][:outputs] {
			if outputs > 1 {
				mean += x / float32(outputs)
			}
		}
		for i, x := range from[1][:outputs] {
			row[outputs+i] = x - mean
		}
	}, answer.P, b.Heard)
	if err != nil {
		return nil, err
	}
	chances, err := s.derive(ctx, s.stack.outputs("belief in "), func(row []float32, from [][]float32) { copy(row, from[0][len(from[0])-outputs:]) }, answer.P)
	if err = cmp.Or(err, errors.Join(answer.Close(), b.Close())); err != nil {
		return nil, err
	}
	around, err := s.around(ctx, chances, 1)
	return append([]block{own}, around...), err
}
