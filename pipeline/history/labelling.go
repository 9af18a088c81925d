package history

import (
	"context"
	"errors"
	"sync/atomic"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// Labelling is the answer of a run, fresh or kept, in columns that can be read in any order.
type Labelling struct {
	*propagate.Predictions
	Labels shard.Column[store.Class] // store.NoClass where there is none
	Counts []int64                   // of the nodes of each class
	Nodes  *store.Snapshot           // names the ids
}

// Decide gives each node the class that a rule picks from its probabilities, or
// none where the rule returns -1. The rule is called on all workers.
func Decide(ctx context.Context, l *shard.Layout, nodes *store.Snapshot, p *propagate.Predictions, rule func(p []float32) int) (*Labelling, error) {
	labels, err := shard.NewColumn[store.Class](l, 1)
	if err != nil {
		return nil, err
	}
	k := len(p.Classes)
	result := &Labelling{p, labels, make([]int64, k), nodes}
	return result, l.EachTile(ctx, func(t *shard.Tile) error {
		chances, classes, counts := p.P.Read(t), labels.Write(t), make([]int64, k)
		for v, source := range p.Sources.Read(t) {
			if classes[v] = store.NoClass; source != propagate.Absent {
				classes[v] = store.Class(rule(chances[v*k:][:k]))
			}
			if classes[v] >= 0 {
				counts[classes[v]]++
			}
		}
		for class, n := range counts {
			atomic.AddInt64(&result.Counts[class], n)
		}
		return nil
	})
}

// Load reads a kept run into a space. Without probabilities, P has no width.
func (r *Run) Load(ctx context.Context, space *shard.Space, probabilities bool) (*Labelling, error) {
	defer progress.Start(ctx, "load a kept run", 0).End()
	width := 0
	if probabilities {
		width = len(r.Record.Classes)
	}
	l, err := shard.Build(ctx, space, shard.Arcs{}, shard.Shape{Nodes: r.Nodes.IDs(), TileBits: tileBits})
	if err != nil {
		return nil, err
	}
	var (
		result = &Labelling{Predictions: &propagate.Predictions{Classes: r.Record.Classes}, Counts: r.Record.Labels, Nodes: r.Nodes}
		errs   [3]error
	)
	result.P, errs[0] = shard.NewColumn[float32](l, width)
	result.Sources, errs[1] = shard.NewColumn[propagate.Source](l, 1)
	result.Labels, errs[2] = shard.NewColumn[store.Class](l, 1)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return result, l.EachTile(ctx, func(t *shard.Tile) error {
		err := r.Labels(uint32(t.First), result.Labels.Write(t), result.Sources.Write(t))
		if err == nil && probabilities {
			err = r.Probabilities(uint32(t.First), result.P.Write(t))
		}
		return err
	})
}

// tileBits makes a tile as long as a chunk of the store.
const tileBits = 13

// Rows holds the answers for some nodes.
type Rows struct {
	P       []float32
	Labels  []store.Class
	Sources []propagate.Source
}

// Pick replaces the contents of rows with those of some nodes.
func (l *Labelling) Pick(rows *Rows, worker int, ids []uint32) error {
	var errs [3]error
	if l.P.Width() > 0 {
		rows.P, errs[0] = l.P.Pick(rows.P[:0], worker, ids)
	}
	rows.Labels, errs[1] = l.Labels.Pick(rows.Labels[:0], worker, ids)
	rows.Sources, errs[2] = l.Sources.Pick(rows.Sources[:0], worker, ids)
	return errors.Join(errs[:]...)
}

// Undecided is the label of a node that has no class.
const Undecided = "undecided"

// ClassName returns a label as it is printed.
func ClassName(classes []string, class store.Class) string {
	if class < 0 {
		return Undecided
	}
	return classes[class]
}
