package tree

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"kith/eval"
	"kith/learn/sample"
)

const (
	boostRounds = 400 // at most, by default
	patience    = 20  // rounds without a better loss on the held-back rows
	// One of heldBack folds judges the rounds.
	heldBack = 5
	// A set of up to refitRows rows is too small to spare any: once the rounds
	// are chosen, it is trained on again, whole.
	refitRows = 1 << 15
	// rowShare is the share of the rows that each round draws.
	rowShare = 0.6
	// maxStep bounds a leaf's Newton step, which a class that is nearly absent inflates.
	maxStep = 4
	// fewRounds serve a set with too few rows of its classes to hold any back.
	fewRounds = 30
)

// Boosted learns gradient-boosted trees for the log loss, and chooses their
// number on rows that it holds back. With many classes each tree serves all.
type Boosted struct {
	Trees int // at most; 0 means 400
	Seed  uint64
}

// Fit trains the ensemble.
func (b Boosted) Fit(ctx context.Context, set sample.Set, threads int) (sample.Fitted, error) {
	data, err := bin(ctx, set, threads)
	if err != nil {
		return sample.Fitted{}, err
	}
	run := booster{data: data, seed: b.Seed, threads: threads, outputs: sample.Outputs(set.Classes)}
	var shares []float64
	run.weights, shares = set.UnitWeights(nil)
	run.base = sample.Logits(shares)
	rounds := cmp.Or(b.Trees, boostRounds)
	train, held := sample.Split(set.Folds(heldBack, b.Seed), 0)
	var model *Model
	if len(held) < 10 || len(train) < len(held) {
		rounds = min(rounds, fewRounds)
	} else {
		if model, err = run.boost(ctx, train, held, rounds); err != nil {
			return sample.Fitted{}, err
		}
		rounds = len(model.trees) + len(model.trees)/8 // more rows bear more rounds
		rounds = min(rounds, cmp.Or(b.Trees, boostRounds))
	}
	if model == nil || set.Rows <= refitRows {
		if model, err = run.boost(ctx, slices.Concat(train, held), nil, rounds); err != nil {
			return sample.Fitted{}, err
		}
	}
	return sample.Fitted{Model: model.compile()}, nil
}

type booster struct {
	data             *binned
	seed             uint64
	threads, outputs int
	weights          []float32
	base             []float64
	p                []float32 // each row's probabilities so far
	items            []item
}

// boost trains on some rows. If others are held back, it stops when their loss
// no longer falls, and keeps the trees up to the best round.
func (b *booster) boost(ctx context.Context, train, held []int, rounds int) (*Model, error) {
	n, k := b.data.Rows, b.data.Classes
	r := rules{
		lanes: 1, depth: 6, leastRows: min(20, 1+n/20), tries: max(6, len(b.data.usable)/4),
		ridge: 5, pull: 5,
	}
	if b.outputs > 1 {
		r.lanes, r.dense = denseLanes, true
	}
	const rate = 0.1
	g := newGrower(b.data, r, b.outputs, b.threads)
	g.derive = b.derive
	logits := slices.Repeat(b.base, n)
	b.p = make([]float32, n*k)
	sample.Softmax(b.base, b.p[:k])
	b.p = slices.Repeat(b.p[:k], n)

	model, bestLoss := newModel(b.data, b.base), b.loss(held)
	var trees []tree // those after the best round
	var gains [][]float64
	for round := 0; round < rounds && len(trees) < patience; round++ {
		seed := sample.Hash(uint64(round), b.seed)
		b.draw(train, seed)
		t, err := g.grow(ctx, b.items, nil, seed)
		if err != nil {
			return nil, err
		}
		for i, value := range t.values {
			t.values[i] = rate * min(max(value, -maxStep), maxStep)
		}
		err = b.data.eachTile(ctx, b.threads, func(tile []uint8, lo, hi int) {
			leaves := t.leaves(tile)
			for row := lo; row < hi; row++ {
				sums := logits[row*b.outputs:][:b.outputs]
				t.addLeaf(sums, leaves[row-lo])
				sample.Softmax(sums, b.p[row*k:][:k])
			}
		})
		if err != nil {
			return nil, err
		}
		trees, gains = append(trees, t), append(gains, g.gains)
		// A gain of under a thousandth does not repay the time of every prediction.
		if loss := b.loss(held); !loss.Defined() || loss < bestLoss*0.999 {
			for i := range trees {
				model.add(trees[i], gains[i])
			}
			bestLoss, trees, gains = loss, trees[:0], gains[:0]
		}
	}
	return model, nil
}

func (b *booster) loss(rows []int) eval.Score {
	k := b.data.Classes
	tally := eval.NewTally(k)
	for _, row := range rows {
		tally.AddProbabilities(int(b.data.Truth[row]), b.p[row*k:][:k], float64(b.weights[row]))
	}
	return tally.LogLoss()
}

// derivatives returns the gradient of a row's log-likelihood by one output, and its curvature.
func (b *booster) derivatives(row, output int) (gradient, curvature float64) {
	k := b.data.Classes
	class := k - b.outputs + output
	p, weight := float64(b.p[row*k+class]), float64(b.weights[row])
	return float64(weight * (float64(count(int(b.data.Truth[row]) == class)) - p)), float64(weight * p * (1 - p))
}

// draw picks a round's rows. To choose splits, the gradients of many classes are
// folded into a few lanes with random signs, which keeps their lengths on
// average; the leaves' values come from the whole gradients.
func (b *booster) draw(train []int, seed uint64) {
	places := rand.New(rand.NewPCG(seed, 1)).Perm(b.outputs)
	signs := make([]float64, b.outputs)
	for output := range signs {
		signs[output] = float64(sample.Hash(seed, uint64(output))&2) - 1
	}
	limit := uint64(min(rowShare, treeRows/float64(len(train))) * (1 << 32))
	b.items = b.items[:0]
	for _, row := range train {
		if sample.Hash(b.data.Key(row), seed)>>32 >= limit || b.weights[row] == 0 {
			continue
		}
		if b.outputs == 1 {
			gradient, curvature := b.derivatives(row, 0)
			it := b.data.item(row, curvature)
			it.gradient = fixed(gradient)
			b.items = append(b.items, it)
			continue
		}
		var lanes [denseLanes]float64
		var curvatures float64
		for output, place := range places {
			gradient, curvature := b.derivatives(row, output)
			lanes[place%denseLanes] += float64(signs[output] * gradient)
			curvatures += curvature
		}
		it := b.data.item(row, curvatures/float64(min(b.outputs, denseLanes)))
		for lane, gradient := range lanes {
			it.dense[lane] = int32(min(max(fixed(gradient), math.MinInt32), math.MaxInt32))
		}
		b.items = append(b.items, it)
	}
}

func (b *booster) derive(items []item, gradients, curvatures []int64) {
	for _, it := range items {
		for output := range gradients {
			gradient, curvature := b.derivatives(int(it.row), output)
			gradients[output] += fixed(gradient)
			curvatures[output] += fixed(curvature)
		}
	}
}
