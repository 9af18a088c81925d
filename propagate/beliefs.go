package propagate

import (
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// Beliefs is where a run of inference stands. Its rows are of Width numbers.
type Beliefs struct {
	Outcome
	Own   shard.Column[float32] // the evidence of each node's label or prior
	Heard shard.Column[float32] // the evidence of its links
	Trace *Trace                // that of the settings
	// Reached and Degrees complete the course in a trace. Predict leaves them.
	Reached shard.Column[Reached]
	Degrees shard.Column[uint32]
	// Revision is what tells them from earlier beliefs, if Revise made them.
	Revision *Revision

	model    *model.Model
	graph    *Graph
	evidence *Evidence
	hidden   Hidden
}

// Close frees the columns. Closing their space does that too.
func (b *Beliefs) Close() error {
	return errors.Join(b.Own.Close(), b.Heard.Close(), b.Trace.Close(), b.Reached.Close())
}

// HasCourse reports whether another run can be revised from the beliefs, once they have predicted.
func (b *Beliefs) HasCourse() bool { return b.Revision != nil || b.Trace.Noted() && b.Trace.IsCourse() }

// findReach finds what evidence reached, and the degrees if they are wanted.
func (b *Beliefs) findReach(ctx context.Context, degrees bool) (err error) {
	if b.Reached, err = Reach(ctx, b.graph, b.evidence, b.hidden, b.Rounds); err != nil || !degrees {
		return err
	}
	d, err := b.graph.Degrees(ctx)
	if err == nil {
		b.Degrees = d.Total
	}
	return err
}

// Source says where a node's probabilities come from.
type Source uint8

// The sources.
const (
	Absent Source = iota // no input names the node any longer
	FromGiven
	FromAssumed
	Predicted
	NoEvidence // the probabilities are the base rate
)

func (s Source) String() string { return [...]string{"", "given", "assumed", "predicted", "none"}[s] }

// Predictions holds the answer for every node.
type Predictions struct {
	Classes []string
	P       shard.Column[float32] // a probability for each class
	Sources shard.Column[Source]
}

// Close frees the columns. Closing their space does that too.
func (p *Predictions) Close() error { return errors.Join(p.P.Close(), p.Sources.Close()) }

// NewPredictions collects predictions from fill, which is called for each tile on
// all workers. It need only fill in the nodes without a label, whose source it
// finds set to Predicted: labels are kept whatever it says.
func NewPredictions(ctx context.Context, g *Graph, e *Evidence, hidden Hidden, fill func(t *shard.Tile, p []float32, sources []Source) error) (*Predictions, error) {
	stage := progress.Start(ctx, "decide", int64(g.Nodes))
	defer stage.End()
	k := len(e.Classes)
	var (
		result = &Predictions{Classes: e.Classes}
		errs   [2]error
	)
	result.P, errs[0] = shard.NewColumn[float32](g.Layout, k)
	result.Sources, errs[1] = shard.NewColumn[Source](g.Layout, 1)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return result, g.EachTile(ctx, func(t *shard.Tile) error {
		defer stage.Add(int64(t.Len))
		p, sources := result.P.Write(t), result.Sources.Write(t)
		for v := range sources {
			sources[v] = Predicted
		}
		err := fill(t, p, sources)
		for v, fact := range hidden.Apply(t, e.Facts.Read(t)) {
			switch {
			case fact.Flags&Live == 0:
				sources[v] = Absent
			case fact.Flags&Labelled != 0:
				clear(p[v*k:][:k])
				if p[v*k+int(fact.Label)], sources[v] = 1, FromGiven; fact.Flags&Assumed != 0 {
					sources[v] = FromAssumed
				}
			}
		}
		return err
	})
}

// negligible is a probability at the floor of vec.Exp2, which stands for zero.
const negligible = 1e-18

// Predict turns the beliefs into probabilities. A node without links keeps its
// prior, and one that no evidence reached gets the base rate.
func (b *Beliefs) Predict(ctx context.Context) (_ *Predictions, err error) {
	g, e, r := b.graph, b.evidence, newRows(len(b.model.Classes))
	priorsTuned := b.model.Tuning != nil && e.SoftPriors > 0
	if b.Revision == nil {
		if err := b.findReach(ctx, priorsTuned || b.HasCourse()); err != nil {
			return nil, err
		}
	}
	if !b.HasCourse() {
		defer func() { err = errors.Join(err, b.Reached.Close()) }()
	}
	ownWeight, linkWeight, bias := float32(1), float32(1), r.ofChances(func(class int) float64 { return b.model.Shares[class] })
	if t := b.model.Tuning; t != nil && t.Calibration != nil {
		c := t.Calibration
		ownWeight, linkWeight, bias = float32(c.Own), float32(c.Links), r.of(func(class int) float64 { return c.Bias[class] })
	}
	base := make([]float32, r.classes)
	for class, share := range b.model.Shares {
		base[class] = float32(share)
	}
	scratch := make([][]float32, g.Space().Workers())
	return NewPredictions(ctx, g, e, b.hidden, func(t *shard.Tile, p []float32, sources []Source) error {
		own, heard := b.Own.Read(t), b.Heard.Read(t)
		scratch[t.Worker] = slices.Grow(scratch[t.Worker], t.Len*(r.width+r.stride))
		fields, padded := scratch[t.Worker][:len(own)], scratch[t.Worker][len(own):len(own)+t.Len*r.stride]
		for i := range fields {
			fields[i] = float32(ownWeight*own[i]) + float32(linkWeight*heard[i])
		}
		r.probabilities(padded, fields, bias)
		for v, reached := range b.Reached.Read(t) {
			row := padded[v*r.stride:][:r.classes]
			if reached == 0 {
				row, sources[v] = base, NoEvidence
			}
			for class, chance := range row {
				if chance < negligible {
					chance = 0
				}
				p[v*r.classes+class] = chance
			}
		}
		if priorsTuned {
			keepPriors(p, e.Soft.Read(t), b.hidden.Apply(t, e.Facts.Read(t)), b.Degrees.Read(t))
		}
		return nil
	})
}

// keepPriors undoes the tuning for nodes that have a soft prior and no links.
func keepPriors(p, soft []float32, facts []Fact, degrees []uint32) {
	k := len(p) / len(facts)
	for v, fact := range facts {
		if degrees[v] == 0 && fact.Flags&SoftPrior != 0 {
			copy(p[v*k:][:k], soft[v*k:])
		}
	}
}
