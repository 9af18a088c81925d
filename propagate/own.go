package propagate

import (
	"cmp"
	"context"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// Hidden names nodes that a run must treat as if they lacked their label or
// their prior, so that it can be scored on them.
type Hidden struct {
	Nodes []uint32 // rising
	Flags Flags    // Labelled or Prior
}

// Apply returns the facts of a tile without what is hidden.
func (h Hidden) Apply(t *shard.Tile, facts []Fact) []Fact {
	hidden := t.Among(h.Nodes)
	if len(hidden) > 0 {
		facts = slices.Clone(facts)
	}
	for _, node := range hidden {
		facts[int(node)-t.First].Flags &^= h.Flags
	}
	return facts
}

// weigher turns what the inputs say of a node into a row of evidence.
type weigher struct {
	rows
	blank, base     []float32
	labels, guesses [][]float32 // by class
	priorWeight     float32
}

func newWeigher(m *model.Model) *weigher {
	w := &weigher{rows: newRows(len(m.Classes)), priorWeight: 1}
	base := m.Shares
	if t := m.Tuning; t != nil {
		w.priorWeight = float32(cmp.Or(t.PriorWeight, 1))
		if t.PriorShares != nil {
			base = t.PriorShares
		}
	}
	w.blank = w.of(func(int) float64 { return 0 })
	w.base = w.ofChances(func(class int) float64 { return base[class] })
	for named := range w.classes {
		w.labels = append(w.labels, w.of(func(class int) float64 {
			if class == named {
				return 0
			}
			return -certain
		}))
		if m.Confusion != nil {
			w.guesses = append(w.guesses, w.ofChances(func(class int) float64 {
				return exact.Pow(m.Confusion[class][named], float64(w.priorWeight))
			}))
		}
	}
	return w
}

// leastPrior is the probability below which a soft prior counts as zero.
const leastPrior = 1e-37

// weigh fills the rows of some nodes. A tuned model does not take a classifier's
// word for a probability of zero.
func (w *weigher) weigh(own []float32, facts []Fact, soft []float32, tuned bool) {
	floor, logs := float32(leastPrior), make([]float32, len(soft))
	if tuned {
		floor = 1e-6
	}
	vec.Log2(logs, soft, 1, floor)
	bits := func(i int) float32 {
		if soft[i] == 0 && !tuned {
			return -impossible
		}
		return logs[i] / vec.Unit
	}
	for v, fact := range facts {
		row, from := own[v*w.width:][:w.width], w.blank
		switch {
		case fact.Flags&Labelled != 0:
			from = w.labels[fact.Label]
		case fact.Flags&HardPrior != 0:
			from = w.guesses[fact.Guess]
		}
		for i := range row {
			row[i] = from[i]
		}
		switch {
		case fact.Flags&(Labelled|SoftPrior) != SoftPrior:
		case w.width == 1:
			row[0] = w.priorWeight * (bits(2*v+1) - bits(2*v) - w.base[0])
		default:
			for class := range w.classes {
				row[class] = w.priorWeight * (bits(v*w.classes+class) - w.base[class])
			}
		}
	}
}

// prepare fills each node's own evidence, and the weight of what it hears.
func (in *inference) prepare(ctx context.Context) error {
	w := newWeigher(in.Model)
	return in.graph.EachTile(ctx, func(t *shard.Tile) error {
		e := in.evidence
		w.weigh(in.own.Write(t), in.Hidden.Apply(t, e.Facts.Read(t)), e.Soft.Read(t), in.Model.Tuning != nil)
		if in.tempered() {
			temper(in.weights.Write(t), in.degrees.Total.Read(t), in.tuning)
		}
		return nil
	})
}

// temper sets each weight to strength / degree^decay.
func temper(weights []float32, degrees []uint32, t model.Tuning) {
	for v, degree := range degrees {
		weights[v] = float32(max(degree, 1))
	}
	vec.Log2(weights, weights, 1, 0)
	for v := range weights {
		weights[v] *= float32(-t.Decay / vec.Unit)
	}
	vec.Exp2(weights)
	for v := range weights {
		weights[v] *= float32(t.Strength)
	}
}
