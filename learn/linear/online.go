package linear

import (
	"context"
	"math"
	"slices"

	"kith.example/kith.git/learn/sample"
)

// Online learns in one pass, and predicts each row before it learns from it.
// Those predictions stand in for cross-validated ones, so stacking needs no folds.
//
// Each weight is held as a Gaussian belief, updated as in a Kalman filter with a
// diagonal covariance. A weight moves by as much as it is still in doubt, which
// leaves no learning rate to choose.
type Online struct {
	Seed uint64 // orders the rows
}

// priorVariance is that of a typical row's logit before any row is seen.
const priorVariance = 4

// Fit trains the regression, on one thread.
func (o Online) Fit(ctx context.Context, set sample.Set, _ int) (sample.Fitted, error) {
	model, rows, err := prepare(ctx, set, o.Seed)
	if err != nil {
		return sample.Fitted{}, err
	}
	k, outputs := set.Classes, sample.Outputs(set.Classes)
	length := 1.0 // the mean squared length of a row
	for _, spread := range model.spreads {
		length += float64(spread * spread)
	}
	f := filter{model: model, variances: slices.Repeat([]float64{priorVariance / length}, len(model.weights))}
	for output := range outputs { // even the bias owes nothing to labels yet to come
		bias := len(model.terms)*outputs + output
		model.weights[bias], f.variances[bias] = 0, priorVariance
	}
	unseen, logits, p := make([]float32, set.Rows*k), make([]float64, outputs), make([]float32, k)
	predicted := 0
	for i, r := range rows {
		if i%256 == 0 && ctx.Err() != nil {
			return sample.Fitted{}, ctx.Err()
		}
		for ; predicted < len(rows) && set.Key(rows[predicted].row) == set.Key(r.row); predicted++ {
			logitsOf(logits, model.weights, rows[predicted].entries)
			sample.Softmax(logits, unseen[rows[predicted].row*k:][:k])
		}
		logitsOf(logits, model.weights, r.entries)
		sample.Softmax(logits, p)
		f.learn(r, p)
	}
	return sample.Fitted{Model: model, Unseen: unseen}, nil
}

type filter struct {
	model     *Model
	variances []float64 // of the weights
	entries   []entry
}

// learn takes in a row that the model now predicts as p.
func (f *filter) learn(r encoded, p []float32) {
	outputs := sample.Outputs(len(p))
	f.entries = append(append(f.entries[:0], r.entries...), entry{int32(len(f.model.terms)), 1})
	for output := range outputs {
		var doubt float64 // the variance of the row's logit
		for _, e := range f.entries {
			doubt += float64(f.variances[int(e.term)*outputs+output] * float64(e.value*e.value))
		}
		chance := float64(p[len(p)-outputs+output])
		curvature, residual := r.weight*chance*(1-chance), r.weight*r.residual(p, output)
		// A sure mistake has no curvature, so its size damps the step instead.
		gain := 1 / (1 + float64(doubt*max(curvature, math.Abs(residual)/4)))
		for _, e := range f.entries {
			i := int(e.term)*outputs + output
			reach := f.variances[i] * float64(e.value)
			f.model.weights[i] += float64(reach * residual * gain)
			f.variances[i] -= float64(reach * reach * curvature * gain)
		}
	}
}
