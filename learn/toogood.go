package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// A classifier that was trained on the labels is right on them far more often than
// elsewhere, and a fit would learn to believe it over all links. Two things give
// it away: it is surer on the labelled nodes than on the others, or its opinions
// agree with the labels of their neighbours more often there than elsewhere.
//
// The labelled nodes then get other priors to train on: each that of an unlabelled
// node, drawn by the chance that this node has the same class.

// TooGood tells of priors that were not believed on the labelled nodes.
type TooGood struct {
	Accuracy float64 `json:"accuracy_on_labels"`
	// Elsewhere is an estimate for the unlabelled nodes.
	Elsewhere float64 `json:"accuracy_elsewhere"`
}

func (g TooGood) String() string {
	return fmt.Sprintf("the priors are too good on the labelled nodes (%.3g%% right, about %.3g%% elsewhere), as if their classifier was trained on them; "+
		"the fit used stand-ins, so its scores are rough. Out-of-fold priors are better", 100*g.Accuracy, 100*g.Elsewhere)
}

// witnesses is a sample of nodes that have priors.
type witnesses struct {
	nodes  []heldNode
	facts  []propagate.Fact
	p      []float32 // a hard prior counts as sure
	around []float32 // the share of each class among the labelled neighbours, or missing
}

func (t *Task) witnesses(ctx context.Context, kind propagate.Flags) (w witnesses, err error) {
	e, k := t.Evidence, len(t.Evidence.Classes)
	held, err := t.holdBack(ctx, kind, min(10_000, 1<<18/k))
	if err != nil {
		return w, err
	}
	facts, err := e.Facts.Pick(nil, 0, idsOf(held.nodes))
	soft := make([]float32, len(facts)*k)
	if err == nil && e.SoftPriors > 0 {
		soft, err = e.Soft.Pick(soft[:0], 0, idsOf(held.nodes))
	}
	for i, fact := range facts {
		if fact.Flags&propagate.Prior == 0 || err != nil {
			continue
		}
		p := soft[i*k:][:k]
		if fact.Flags&propagate.HardPrior != 0 {
			clear(p)
			p[fact.Guess] = 1
		}
		w.nodes, w.facts, w.p = append(w.nodes, held.nodes[i]), append(w.facts, fact), append(w.p, p...)
	}
	return w, err
}

// mean is the mean of some numbers, with the square of its standard error.
type mean struct{ value, variance float64 }

func meanOf(x []float64) mean {
	n := float64(len(x))
	if n < 2 {
		return mean{0, math.Inf(1)}
	}
	m := mean{value: sum(x) / n}
	for _, term := range x {
		m.variance += float64((term-m.value)*(term-m.value)) / (n * (n - 1))
	}
	return m
}

// exceeds reports whether one mean lies above another by more than chance explains.
func (m mean) exceeds(other mean) bool {
	const errors = 3.5
	return m.value-other.value > errors*math.Sqrt(m.variance+other.variance)+1e-6
}

// each returns the mean over the witnesses of a function of their prior.
func (w witnesses) each(classes int, value func(i int, p []float32) float64) mean {
	x := make([]float64, len(w.nodes))
	for i := range x {
		x[i] = value(i, w.p[i*classes:][:classes])
	}
	return meanOf(x)
}

// agreement returns the covariance between some chances and the labels around their nodes.
func (w witnesses) agreement(classes int, chance func(i, class int) float64) mean {
	var known []int
	own, around := make([]float64, classes), make([]float64, classes)
	for i := range w.nodes {
		if present(w.around[i*classes]) {
			known = append(known, i)
			for class := range classes {
				own[class], around[class] = own[class]+chance(i, class), around[class]+float64(w.around[i*classes+class])
			}
		}
	}
	n, products := float64(len(known)), make([]float64, len(known))
	for at, i := range known {
		for class := range classes {
			products[at] += float64((chance(i, class) - own[class]/n) * (float64(w.around[i*classes+class]) - around[class]/n))
		}
	}
	return meanOf(products)
}

// lookAround finds the checked labels around some witnesses.
func (t *Task) lookAround(ctx context.Context, all ...*witnesses) error {
	k := len(t.Evidence.Classes)
	labels, err := t.newBlock(ctx, t.Evidence.Classes, func(tile *shard.Tile, rows []float32) error {
		for node, fact := range t.Evidence.Facts.Read(tile) {
			row := rows[node*k:][:k]
			if clear(row); fact.Flags&propagate.Given != 0 {
				row[fact.Label] = 1
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	sums, err := links.Hop{Sides: []links.Side{links.BothWays}}.Sums(ctx, t.Graph, labels.Column)
	if err != nil {
		return err
	}
	for _, w := range all {
		if w.around, err = sums.Pick(nil, 0, idsOf(w.nodes)); err != nil {
			return err
		}
		for row := range slices.Chunk(w.around, k) {
			var total float32
			for _, count := range row {
				total += count
			}
			for class := range row {
				row[class] /= total
			}
		}
	}
	return errors.Join(labels.Close(), sums.Close())
}

// suspect compares the priors of labelled nodes with those of others. If they are too
// good, it says so, and also what part of their own confidence the others deserve.
func (t *Task) suspect(ctx context.Context, labelled, others *witnesses) (_ *TooGood, trust float64, err error) {
	const usualTrust, leastTrust = 0.7, 0.05 // in hard priors, where links cannot tell
	k := len(t.Evidence.Classes)
	sureness := func(_ int, p []float32) float64 { return float64(slices.Max(p)) }
	right := labelled.each(k, func(i int, p []float32) float64 {
		if eval.Likeliest(p) == int(labelled.facts[i].Label) {
			return 1
		}
		return 0
	})
	claimed, hard := others.each(k, sureness), t.Evidence.SoftPriors == 0
	// Priors that often miss the labels were not trained on them, or did not learn them by heart.
	if right.value < 0.9 && !right.exceeds(claimed) {
		return nil, 0, nil
	}
	if err := t.lookAround(ctx, labelled, others); err != nil {
		return nil, 0, err
	}
	prior := func(w *witnesses) mean {
		return w.agreement(k, func(i, class int) float64 { return float64(w.p[i*k+class]) })
	}
	truth := labelled.agreement(k, func(i, class int) float64 {
		if class == int(labelled.facts[i].Label) {
			return 1
		}
		return 0
	})
	here, elsewhere := prior(labelled), prior(others)
	if truth.value < 0 { // unlike classes link
		truth.value, here.value, elsewhere.value = -truth.value, -here.value, -elsewhere.value
	}
	surer := labelled.each(k, sureness).exceeds(claimed) && right.exceeds(claimed) && 1-right.value < 0.6*(1-claimed.value)
	if !surer && !(here.exceeds(elsewhere) && elsewhere.value < 0.9*here.value) {
		return nil, 0, nil
	}

	// Honest chances agree with their neighbours as labels do, times their share of the labels' variance.
	var spread, most, byChance float64
	for class := range k {
		share := others.each(k, func(_ int, p []float32) float64 { return float64(p[class]) })
		spread, most = spread+float64(share.variance*float64(len(others.nodes))), most+float64(share.value*(1-share.value))
		byChance += float64(share.value * others.each(k, func(_ int, p []float32) float64 { return float64(count(eval.Likeliest(p) == class)) }).value)
	}
	if trust = 1; hard {
		trust = usualTrust
	}
	if truth.exceeds(mean{}) && !math.IsInf(elsewhere.variance, 0) && spread > 0 {
		trust = min(max(elsewhere.value/truth.value*most/spread, leastTrust), 1)
	}
	return &TooGood{right.value, float64(trust*claimed.value) + float64((1-trust)*byChance)}, trust, nil
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// standIns returns the evidence in which each labelled node with a prior has that of one of the others.
func (t *Task) standIns(ctx context.Context, others witnesses, trust float64) (*propagate.Evidence, error) {
	e, k := t.Evidence, len(t.Evidence.Classes)
	running := make([][]float64, k) // for each class, the summed chances of the others
	for class := range running {
		share, total := others.each(k, func(_ int, p []float32) float64 { return float64(p[class]) }).value, 0.0
		for i := range others.nodes {
			total += float64(trust*float64(others.p[i*k+class])) + float64((1-trust)*share) + 1e-9
			running[class] = append(running[class], total)
		}
	}
	return t.revised(ctx, e, e.SoftPriors > 0, func(tile *shard.Tile, facts []propagate.Fact, p []float32) error {
		hashes := make([]uint64, tile.Len)
		err := t.Snapshot.Hashes(uint32(tile.First), hashes)
		for node, fact := range facts {
			if fact.Flags&propagate.Given == 0 || fact.Flags&propagate.Prior == 0 {
				continue
			}
			sums := running[fact.Label]
			i, _ := slices.BinarySearch(sums, chance(hashes[node], sample.Hash(t.Seed, 1))*sums[len(sums)-1])
			facts[node].Flags, facts[node].Guess = fact.Flags&^propagate.Prior|others.facts[i].Flags&propagate.Prior, others.facts[i].Guess
			if p != nil {
				copy(p[node*k:][:k], others.p[i*k:])
			}
		}
		return err
	})
}

// wary runs a method on evidence without priors that are too good.
func (t *Task) wary(ctx context.Context, run func(*Task, context.Context) (*Result, error)) (*Result, error) {
	if !t.hasPriors() || t.Model != nil && t.Model.Stack == nil {
		return run(t, ctx)
	}
	labelled, err := t.witnesses(ctx, propagate.Given)
	if err != nil {
		return nil, err
	}
	others, err := t.witnesses(ctx, propagate.Prior)
	if err != nil {
		return nil, err
	}
	if min(len(labelled.nodes), len(others.nodes)) < leastLabels {
		return run(t, ctx)
	}
	found, trust, err := t.suspect(progress.With(ctx, nil), &labelled, &others)
	if err != nil {
		return nil, err
	} else if found == nil {
		return run(t, ctx)
	}
	honest := *t
	if honest.Evidence, err = t.standIns(ctx, others, trust); err != nil {
		return nil, err
	}
	result, err := run(&honest, ctx)
	if err == nil {
		result.TooGood, result.standIns = found, honest.Evidence
	}
	return result, err
}
