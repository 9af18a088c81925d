package linear

import (
	"context"
	"math"

	"kith.example/kith.git/learn/sample"
)

// encoded is a training row in terms.
type encoded struct {
	entries []entry
	row     int // in the set
	class   int
	weight  float64
}

// prepare returns a model that predicts the shares of the classes, and the rows
// of the set in its terms, shuffled.
func prepare(ctx context.Context, set sample.Set, seed uint64) (*Model, []encoded, error) {
	if err := set.Check(); err != nil {
		return nil, nil, err
	}
	order := set.Shuffled(seed)
	weights, shares := set.UnitWeights(nil)
	terms, err := termsOf(ctx, set, order)
	if err != nil {
		return nil, nil, err
	}
	m := &Model{encoder: newEncoder(set.Width, terms), classes: set.Classes}
	m.weights = append(make([]float64, len(m.terms)*sample.Outputs(set.Classes)), sample.Logits(shares)...)

	rows, squares := make([]encoded, set.Rows), make([]float64, len(m.terms))
	cells := len(set.Values)
	for _, sparse := range set.Sparse {
		cells += len(sparse)
	}
	entries := make([]entry, 0, cells)
	for i, row := range order {
		if i%1024 == 0 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		entries = m.encode(entries[len(entries):], set.Matrix, row)
		rows[i] = encoded{entries, row, int(set.Truth[row]), float64(weights[row])}
		for _, e := range entries {
			squares[e.term] += float64(float64(e.value) * float64(e.value))
		}
	}
	for _, sum := range squares {
		m.spreads = append(m.spreads, float32(math.Sqrt(sum/float64(set.Rows))))
	}
	return m, rows, nil
}

// residual returns by how much an output's probability falls short of the truth.
func (r *encoded) residual(p []float32, output int) float64 {
	class := len(p) - sample.Outputs(len(p)) + output
	if class == r.class {
		return 1 - float64(p[class])
	}
	return -float64(p[class])
}
