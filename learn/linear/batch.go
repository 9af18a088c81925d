package linear

import (
	"context"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/learn/sample"
)

const (
	// One of heldBack folds judges the penalty.
	heldBack = 5
	// plainPenalty serves a set that is too small to hold rows back.
	plainPenalty = 1
	leastPenalty = 1e-3
	maxStripes   = 32
)

// Batch minimises the log loss plus a penalty on the squared weights. It lowers
// the penalty step by step while that helps on rows that it holds back, and
// then trains on all rows.
type Batch struct {
	Seed uint64
}

// Fit trains the regression.
func (b Batch) Fit(ctx context.Context, set sample.Set, threads int) (sample.Fitted, error) {
	model, rows, err := prepare(ctx, set, b.Seed)
	if err != nil {
		return sample.Fitted{}, err
	}
	var train, held []encoded
	folds := set.Folds(heldBack, b.Seed)
	for _, r := range rows {
		if folds[r.row] == 0 {
			held = append(held, r)
		} else {
			train = append(train, r)
		}
	}
	penalty := float64(plainPenalty)
	if len(held) >= 10 && len(train) >= len(held) {
		if penalty, err = choosePenalty(ctx, model, newLoss(model, train, threads), newLoss(model, held, threads)); err != nil {
			return sample.Fitted{}, err
		}
	}
	return sample.Fitted{Model: model}, newLoss(model, rows, threads).minimise(ctx, model.weights, penalty)
}

// choosePenalty returns the best penalty, and leaves its weights in the model.
func choosePenalty(ctx context.Context, model *Model, train, held *loss) (best float64, err error) {
	weights, unused := slices.Clone(model.weights), make([]float64, len(model.weights))
	var least float64
	for penalty, misses := float64(len(train.rows)), 0; penalty > leastPenalty && misses < 2; penalty /= 3 {
		if err := train.minimise(ctx, weights, penalty); err != nil {
			return 0, err
		}
		value, err := held.at(ctx, weights, 0, unused)
		if err != nil {
			return 0, err
		}
		switch {
		case best == 0 || value < least*0.9999:
			best, least, misses = penalty, value, 0
			copy(model.weights, weights)
		case value > least*1.02:
			return best, nil
		default:
			misses++
		}
	}
	return best, nil
}

// loss is the summed log loss of some rows, as a function of the weights.
type loss struct {
	model   *Model
	rows    []encoded
	threads int
	stripes [][]float64 // each holds a gradient, and last the loss
}

func newLoss(model *Model, rows []encoded, threads int) *loss {
	cells := 0
	for _, r := range rows {
		cells += len(r.entries) + 16
	}
	// A stripe has enough work to repay a thread and a gradient of its own.
	l := &loss{model: model, rows: rows, threads: threads}
	for range min(max(cells/(1<<15+16*len(model.terms)), 1), maxStripes, 1+(1<<19)/len(model.weights)) {
		l.stripes = append(l.stripes, make([]float64, len(model.weights)+1))
	}
	return l
}

func (l *loss) minimise(ctx context.Context, weights []float64, penalty float64) error {
	// Rare terms curve the loss far less than common ones, and take longer steps.
	const curvature = 0.125
	outputs, n := sample.Outputs(l.model.classes), float64(len(l.rows))
	scales := slices.Repeat([]float64{1 / (curvature * n)}, len(weights))
	for i := range scales[:len(scales)-outputs] {
		spread := float64(l.model.spreads[i/outputs])
		scales[i] = 1 / (float64(curvature*n*spread*spread) + penalty)
	}
	return minimise(weights, scales, func(x, gradient []float64) (float64, error) { return l.at(ctx, x, penalty, gradient) })
}

// at returns the penalised loss and fills its gradient. The bias bears no penalty.
func (l *loss) at(ctx context.Context, weights []float64, penalty float64, gradient []float64) (value float64, err error) {
	err = parallel.Each(ctx, l.threads, len(l.stripes), func(_, i int) error {
		l.sumStripe(l.stripes[i], l.rows[i*len(l.rows)/len(l.stripes):(i+1)*len(l.rows)/len(l.stripes)], weights)
		return nil
	})
	clear(gradient)
	penalised := weights[:len(weights)-sample.Outputs(l.model.classes)]
	addScaled(gradient, penalty, penalised)
	value = float64(dot(penalised, gradient) / 2)
	for _, stripe := range l.stripes {
		addScaled(gradient, 1, stripe[:len(gradient)])
		value += stripe[len(gradient)]
	}
	return value, err
}

func (l *loss) sumStripe(sums []float64, rows []encoded, weights []float64) {
	clear(sums)
	outputs := sample.Outputs(l.model.classes)
	logits, slopes, p := make([]float64, outputs), make([]float64, outputs), make([]float32, l.model.classes)
	for i := range rows {
		r := &rows[i]
		logitsOf(logits, weights, r.entries)
		sample.Softmax(logits, p)
		sums[len(weights)] -= float64(r.weight * exact.Log(float64(p[r.class])))
		for output := range slopes {
			slopes[output] = -r.weight * r.residual(p, output)
		}
		addScaled(sums[len(weights)-outputs:], 1, slopes)
		if slope := slopes[0]; outputs == 1 {
			for _, e := range r.entries {
				sums[e.term] += float64(slope * float64(e.value))
			}
			continue
		}
		for _, e := range r.entries {
			addScaled(sums[int(e.term)*outputs:], float64(e.value), slopes)
		}
	}
}
