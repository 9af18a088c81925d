package tree

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/learn/sample"
)

const (
	boostRounds = 400 // at most, by default
	patience    = 20  // rounds without a better loss on the held-back rows
	// The rounds are judged on one of so many folds, or on as many as it takes to
	// hold back judgingRows outside the commonest class.
	folds, judgingRows = 5, 120
	// fewRounds serve a set of under fewRows, whose folds are too small to tell rounds apart.
	fewRounds, fewRows = 30, 128
	// A set of up to refitRows rows is too small to spare any: once the rounds
	// are chosen, it is trained on again, whole.
	refitRows = 1 << 15
	// maxStep bounds a leaf's Newton step, which a class that is nearly absent inflates.
	maxStep = 4
	// A round draws rowShare of the rows, and takes rate of their Newton step.
	rowShare, rate = 0.8, 0.1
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
	weights, shares := set.UnitWeights(nil)
	start := booster{data: data, seed: b.Seed, threads: threads, outputs: sample.Outputs(set.Classes), weights: weights}
	most, base, foldOf := cmp.Or(b.Trees, boostRounds), sample.Logits(shares), set.Folds(folds, b.Seed)

	var judges []*booster
	commonest := int32(slices.Index(shares, slices.Max(shares)))
	for fold, rare := 0, 0; fold < folds && rare < judgingRows && set.Rows >= fewRows; fold++ {
		if train, held := sample.Split(foldOf, fold); len(held) > 0 && len(train) >= len(held) {
			judges = append(judges, start.on(base, train, held))
			for _, row := range held {
				rare += int(count(set.Truth[row] != commonest))
			}
		}
	}
	rounds := min(most, fewRounds)
	if len(judges) > 0 {
		if rounds, err = bestRounds(ctx, judges, most); err != nil {
			return sample.Fitted{}, err
		}
		if set.Rows > refitRows {
			return sample.Fitted{Model: judges[0].model(base, rounds)}, nil
		}
		rounds = min(rounds+rounds/8, most) // more rows bear more rounds
	}
	all, _ := sample.Split(foldOf, folds)
	whole := start.on(base, all, nil)
	for range rounds {
		if err := whole.round(ctx); err != nil {
			return sample.Fitted{}, err
		}
	}
	return sample.Fitted{Model: whole.model(base, rounds)}, nil
}

// bestRounds boosts the judges in step until the loss on their held-back rows
// no longer falls, and returns the best number of rounds.
func bestRounds(ctx context.Context, judges []*booster, most int) (best int, err error) {
	k := judges[0].data.Classes
	var least eval.Score
	for round := 0; ; round++ {
		tally := eval.NewTally(k)
		for _, b := range judges {
			for _, row := range b.held {
				tally.AddProbabilities(int(b.data.Truth[row]), b.p[row*k:][:k], float64(b.weights[row]))
			}
		}
		// A smaller gain does not repay the time that a tree adds to every prediction.
		if loss := tally.LogLoss(); round == 0 || loss < least*0.9995 {
			best, least = round, loss
		}
		if round == most || round == best+patience {
			return best, nil
		}
		for _, b := range judges {
			if err := b.round(ctx); err != nil {
				return 0, err
			}
		}
	}
}

// booster is one run of boosting.
type booster struct {
	data             *binned
	seed             uint64
	threads, outputs int
	weights          []float32

	train, held []int
	grower      *grower
	items       []item
	logits      []float64 // of every row, so far
	p           []float32
	trees       []tree
}

// on starts a run on some rows.
func (b booster) on(base []float64, train, held []int) *booster {
	// Random cuts blur the steps of the sum of trees, which then overfits later.
	r := rules{
		lanes: 1, depth: 6, leastRows: min(20, 1+b.data.Rows/20), tries: max(6, len(b.data.usable)/4),
		random: true, ridge: 5, pull: 10,
	}
	if b.outputs > 1 {
		r.lanes, r.dense = denseLanes, true
	}
	b.train, b.held, b.grower = train, held, newGrower(b.data, r, b.outputs, b.threads)
	b.grower.derive = b.derive
	p := make([]float32, b.data.Classes)
	sample.Softmax(base, p)
	b.logits, b.p = slices.Repeat(base, b.data.Rows), slices.Repeat(p, b.data.Rows)
	return &b
}

// round adds a tree.
func (b *booster) round(ctx context.Context) error {
	seed, k := sample.Hash(uint64(len(b.trees)), b.seed), b.data.Classes
	b.draw(seed)
	t, err := b.grower.grow(ctx, b.items, nil, seed)
	if err != nil {
		return err
	}
	for i, value := range t.values {
		t.values[i] = rate * min(max(value, -maxStep), maxStep)
	}
	b.trees = append(b.trees, t)
	return b.data.eachTile(ctx, b.threads, func(tile []uint8, lo, hi int) {
		leaves := t.leaves(tile)
		for row := lo; row < hi; row++ {
			logits := b.logits[row*b.outputs:][:b.outputs]
			t.addLeaf(logits, leaves[row-lo])
			sample.Softmax(logits, b.p[row*k:][:k])
		}
	})
}

func (b *booster) model(base []float64, rounds int) *Model {
	return newModel(b.data, base, b.trees[:rounds])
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
func (b *booster) draw(seed uint64) {
	places := rand.New(rand.NewPCG(seed, 1)).Perm(b.outputs)
	signs := make([]float64, b.outputs)
	for output := range signs {
		signs[output] = float64(sample.Hash(seed, uint64(output))&2) - 1
	}
	limit := uint64(min(rowShare, treeRows/float64(len(b.train))) * (1 << 32))
	b.items = b.items[:0]
	for _, row := range b.train {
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
