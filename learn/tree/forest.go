package tree

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/learn/sample"
)

const (
	// forestTrees is the default size of a forest.
	forestTrees = 100
	// treeRows is about the most rows that one tree learns from. The trees of a
	// larger set draw different rows, so the ensemble still sees them all.
	treeRows = 1 << 16
)

// Bagged learns trees on bootstrap samples and averages them.
type Bagged struct {
	Trees int // 0 means 100
	// Costs is nil, or for each class the cost of missing one of its rows. Rows
	// are weighted by it, so the likeliest class is the cheapest decision and the
	// probabilities lean towards the costly classes.
	Costs []float64
	Seed  uint64
}

// Fit trains a forest. It predicts each training row from the trees that lack it.
func (b Bagged) Fit(ctx context.Context, set sample.Set, threads int) (sample.Fitted, error) {
	if b.Costs != nil && (len(b.Costs) != set.Classes || !(slices.Min(b.Costs) > 0) || math.IsInf(slices.Max(b.Costs), 0)) {
		return sample.Fitted{}, fmt.Errorf("each of the %d classes needs a cost above zero", set.Classes)
	}
	return forest{
		trees: b.Trees, costs: b.Costs, seed: b.Seed,
		rules: rules{leastRows: 5},
		// The chances that a bootstrap sample holds a row more than 0, 1, 2... times.
		chances: []float64{0.632, 0.264, 0.080, 0.019, 0.004},
	}.fit(ctx, set, threads)
}

// Extra learns extremely randomised trees, which choose among random cuts.
type Extra struct {
	Trees int // 0 means 100
	Seed  uint64
}

// Fit trains a forest. It predicts each training row from the trees that lack it.
func (e Extra) Fit(ctx context.Context, set sample.Set, threads int) (sample.Fitted, error) {
	return forest{
		trees: e.Trees, seed: e.Seed,
		rules:   rules{leastRows: 3, random: true},
		chances: []float64{0.7},
	}.fit(ctx, set, threads)
}

type forest struct {
	rules
	trees   int
	costs   []float64
	seed    uint64
	chances []float64 // that a tree holds a row more than i times
}

// copies returns how many times a tree holds the row with this key.
func (f *forest) copies(key uint64, tree int) (n int) {
	draw := float64(sample.Hash(key, sample.Hash(f.seed, uint64(tree)))>>32) / (1 << 32)
	for n < len(f.chances) && draw < f.chances[n] {
		n++
	}
	return n
}

func (f forest) fit(ctx context.Context, set sample.Set, threads int) (sample.Fitted, error) {
	data, err := bin(ctx, set, threads)
	if err != nil {
		return sample.Fitted{}, err
	}
	for i := range f.chances {
		f.chances[i] *= min(1, treeRows/float64(set.Rows))
	}
	outputs := sample.Outputs(set.Classes)
	f.trees, f.lanes, f.classes = cmp.Or(f.trees, forestTrees), outputs, true
	f.depth, f.ridge, f.pull = maxDepth, 1.0/unit, 3
	// A node of a wide table sees some columns only, which keeps the trees from
	// all being alike.
	f.tries = max(8, int(1.5*math.Sqrt(float64(set.Width))))
	// Leaves grow with the set, so that a tree has about 500 at most and stays
	// quick and small; and they shrink in a tiny set, so that it splits at all.
	f.leastRows = max(min(f.leastRows, 1+set.Rows/40), min(set.Rows, treeRows)*max(32, outputs)/(1<<15))

	weights, shares := set.UnitWeights(f.costs)
	firstClass := int32(set.Classes - outputs) // the class of output 0
	derive := func(items []item, gradients, weights []int64) {
		var weight int64
		for _, it := range items {
			gradients[it.lane] += it.gradient
			weight += it.mass - oneRow
		}
		for output := range weights {
			weights[output] = weight
		}
	}
	type worker struct {
		*grower
		items []item
	}
	trees, workers := make([]tree, f.trees), make([]worker, threads)
	err = parallel.Each(ctx, threads, f.trees, func(i, tree int) (err error) {
		w := &workers[i]
		if w.grower == nil {
			w.grower = newGrower(data, f.rules, outputs, 1)
			w.derive = derive
		}
		w.items = w.items[:0]
		for row, weight := range weights {
			if copies := f.copies(set.Key(row), tree); copies > 0 && weight > 0 {
				it := data.item(row, float64(copies)*float64(weight))
				if lane := set.Truth[row] - firstClass; lane >= 0 {
					it.lane, it.gradient = uint32(lane), it.mass-oneRow
				}
				w.items = append(w.items, it)
			}
		}
		trees[tree], err = w.grow(ctx, w.items, shares[firstClass:], sample.Hash(uint64(tree), f.seed))
		return err
	})
	if err != nil {
		return sample.Fitted{}, err
	}
	model := newModel(data, nil, trees)
	unseen, err := f.outOfBag(ctx, data, model, shares, threads)
	return sample.Fitted{Model: model, Unseen: unseen}, err
}

// outOfBag predicts each row from the trees that lack it, and a row that every
// tree holds from the shares of the classes.
func (f *forest) outOfBag(ctx context.Context, data *binned, model *Model, shares []float64, threads int) ([]float32, error) {
	k, outputs := data.Classes, f.lanes
	p := make([]float32, data.Rows*k)
	return p, data.eachTile(ctx, threads, func(tile []uint8, lo, hi int) {
		var trees [tileRows]int
		sums := make([]float64, (hi-lo)*outputs)
		for i := range model.trees {
			t := &model.trees[i]
			leaves := t.leaves(tile)
			for row, leaf := range leaves[:hi-lo] {
				if f.copies(data.Key(lo+row), i) == 0 {
					trees[row]++
					t.addLeaf(sums[row*outputs:][:outputs], leaf)
				}
			}
		}
		for row, n := range trees[:hi-lo] {
			sum := sums[row*outputs:][:outputs]
			if n == 0 {
				sum, n = shares[k-outputs:], 1
			}
			average(sum, n, p[(lo+row)*k:][:k])
		}
	})
}
