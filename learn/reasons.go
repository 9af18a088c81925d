package learn

import (
	"context"
	"math"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// ReasonsKept is the number of reasons that each node has.
const ReasonsKept = 3

// Reason is how far one column of the last classifier moved a node towards its
// likeliest class, or away from it. A node with fewer reasons has zeros.
type Reason struct {
	Column uint16 // in Reasons.Names
	Amount int16
}

// Bits returns the amount as a change in log2 of the odds of that class.
func (r Reason) Bits() float64 { return float64(r.Amount) / perBit }

const perBit = 512

// Reasons holds a row of ReasonsKept for each node, the strongest first. They mean
// something only where the source is Predicted. If only the first classifier of a
// stack reads the features, the row goes on with as many reasons of that one.
type Reasons struct {
	Names []string
	Last  int // the names of the last classifier, which come first
	shard.Column[Reason]
}

// Reasons attributes each answer of a stack to the columns that it came from: along
// the paths of its trees and by the terms of its linear model, weighed as the stack
// weighs those. It takes a few times as long as predicting did. It returns nil if no
// one classifier gave the answer.
func (r *Result) Reasons(ctx context.Context) (*Reasons, error) {
	s := r.stacker
	if s == nil || s.lastTable == nil {
		return nil, nil
	}
	first, last := s.stack.Stages[0], s.stack.Stages[len(s.stack.Stages)-1]
	stages, tables := []*stage{last}, []*table{s.lastTable}
	if slices.ContainsFunc(first.Full.Columns, isStored) && !slices.ContainsFunc(last.Full.Columns, isStored) {
		own, _, err := s.table(ctx, first, view{Evidence: s.Evidence}) // its signals are fixed, and close with the stacker
		if err != nil {
			return nil, err
		}
		stages, tables = append(stages, first), append(tables, own)
	}
	column, err := shard.NewColumn[Reason](s.Graph.Layout, len(stages)*ReasonsKept)
	if err != nil {
		return nil, err
	}
	reasons, k := &Reasons{Last: len(last.Full.Columns), Column: column}, len(s.stack.Classes)
	for _, st := range stages {
		reasons.Names = append(reasons.Names, st.Full.Columns...)
	}
	return reasons, s.Graph.EachTile(ctx, func(tile *shard.Tile) (err error) {
		kept, p := column.Write(tile), r.P.Read(tile)
		for i := 0; i < len(stages) && err == nil; i++ {
			err = tables[i].eachBatch(ctx, tile, stages[i].Full.Columns, func(first int, m sample.Matrix) {
				classes := make([]int32, m.Rows)
				for row := range classes {
					classes[row] = int32(eval.Likeliest(p[(first+row)*k:][:k]))
				}
				// The columns of Bare are the first of Full.
				found := byRow(stages[i], m, ReasonsKept, func(c *classifier, m sample.Matrix) (all []Reason) {
					shares := c.explain(m, classes)
					for row := range m.Rows {
						all = append(all, strongest(shares[row*m.Width:][:min(m.Width, math.MaxUint16-i*reasons.Last)])...)
					}
					return all
				})
				for j, reason := range found {
					reason.Column += uint16(i * reasons.Last)
					kept[(first+j/ReasonsKept)*column.Width()+i*ReasonsKept+j%ReasonsKept] = reason
				}
			})
		}
		return err
	})
}

// strongest returns the shares that are largest in size, and uses them up.
func strongest(shares []float32) []Reason {
	reasons := make([]Reason, ReasonsKept)
	for i := range min(len(reasons), len(shares)) {
		best := 0
		for column, share := range shares {
			if share*share > shares[best]*shares[best] {
				best = column
			}
		}
		if amount := math.Round(float64(shares[best]) * perBit); amount != 0 {
			reasons[i] = Reason{uint16(best), int16(min(max(amount, -math.MaxInt16), math.MaxInt16))}
		}
		shares[best] = 0
	}
	return reasons
}

// explain returns, for each row and column, the bits that it adds to the odds of the row's class.
func (c *classifier) explain(m sample.Matrix, classes []int32) []float32 {
	k, sparse := len(c.Shares), slices.Index(c.Columns, sparseColumns)
	shares, p, raw := make([]float32, m.Rows*m.Width), make([]float32, m.Rows*k), make([]float32, m.Rows*k)
	for _, member := range c.Model {
		member.model().Predict(m, p)
		addScaled(raw, member.Weight, p)
		e := member.model().Explain(m, classes)
		for row, class := range classes {
			part, scale := e.Row(row), member.Weight
			if e.LogOdds { // scaled to the change in probability that they add up to
				end := float64(p[row*k+int(class)])
				scale *= chord(func(back float64) float64 { return -logistic(logit(end) - back/math.Ln2) }, total(part))
			}
			addScaled(shares[row*m.Width:], scale, part[:m.Width])
			if sparse >= 0 {
				shares[row*m.Width+sparse] += float32(scale * part[m.Width])
			}
		}
	}
	beliefs, belief := slices.IndexFunc(c.Columns, isBelief), make([]float32, k)
	logits := make([]float64, sample.Outputs(k))
	for row, class := range classes {
		part, end := shares[row*m.Width:][:m.Width], float64(raw[row*k+int(class)])
		scale := float32(c.Calibration.Links) * chord(func(back float64) float64 { return -logit(end - back) }, total(part))
		for column := range part {
			part[column] *= scale
		}
		if beliefs < 0 {
			continue
		}
		// Calibration mixes the beliefs in once more.
		for i := range logits {
			logits[i] = float64(m.Row(row)[beliefs+i]) * math.Ln2
		}
		sample.Softmax(logits, belief)
		moved := logit(float64(belief[class])) - logit(c.Shares[class])
		part[beliefs+min(int(class), len(logits)-1)] += float32((c.Calibration.Own - c.Calibration.Links) * moved)
	}
	return shares
}

// chord returns the mean slope of a function from 0 to x.
func chord(f func(float64) float64, x float64) float32 {
	const least = 1e-4
	if math.Abs(x) < least {
		x = least
	}
	return float32((f(x) - f(0)) / x)
}

func total(x []float32) (sum float64) {
	for _, term := range x {
		sum += float64(term)
	}
	return sum
}

// logit returns the log-odds of a chance, in bits.
func logit(chance float64) float64 {
	return exact.Log2(max(chance, leastChance) / max(1-chance, leastChance))
}

func logistic(bits float64) float64 { return 1 / (1 + exact.Exp2(min(max(-bits, -60), 60))) }

// Trace returns the trace of the messages that gave the answer, or of those that a
// stack read as its beliefs. It may be nil.
func (r *Result) Trace() *propagate.Trace {
	switch {
	case r.Beliefs != nil:
		return r.Beliefs.Trace
	case r.stacker != nil:
		return r.stacker.trace
	}
	return nil
}
