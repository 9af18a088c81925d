package ingest

import (
	"context"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

// writeLayer replaces a layer with the arcs of a graph.
func (j *job) writeLayer(layer string, g *graph) error {
	stage := progress.Start(j.ctx, "sorting "+layer, g.rows)
	defer stage.End()
	arcs, err := j.numberedArcs(g)
	if err != nil {
		return err
	}
	if err := j.eachSpooled(g, func(worker int, a *spooledArcs) error { return arcs.add(worker, a.keys, a.weights) }); err != nil {
		return err
	}
	return j.writeArcs(layer, arcs, stage)
}

// writeArcs replaces a layer with arcs from files, and counts their repeats.
func (j *job) writeArcs(layer string, arcs *arcSorter, stage *progress.Stage) error {
	sums, err := arcs.write(layer, stage.Add)
	if err != nil {
		return err
	}
	j.summary.Repeated += sums.repeated
	j.summary.BothWays += sums.bothWays
	return nil
}

// numberedArcs returns a sorter with the graph's arcs between small numbers, now
// between ids, and with the memory to take its other arcs.
func (j *job) numberedArcs(g *graph) (*arcSorter, error) {
	direct, numbers := g.direct, g.numbers
	if direct == nil {
		return j.newArcSorter(6 * j.eighth), nil
	}
	g.numbers = nil
	if j.numbered.unchanged {
		return direct, direct.limit(6 * j.eighth)
	}
	t, err := j.slots.newTranslator(j.numbered.slot, j.numbered.size, numbers, j.eighth)
	if err != nil {
		return nil, err
	}
	if t.whole() && direct.disk() == 0 {
		if err := direct.rewrite(t.translate); err != nil {
			return nil, err
		}
		return direct, direct.limit(6 * j.eighth)
	}
	if err := direct.limit(j.eighth); err != nil {
		return nil, err
	}
	arcs := j.newArcSorter(5 * j.eighth)
	return arcs, direct.each(func(keys []uint64, weights []curve.Weight) error {
		if err := t.translateAll(keys); err != nil {
			return err
		}
		return arcs.add(0, keys, weights)
	})
}

// carryLayer writes a layer of the old store again, between the new ids.
func (j *job) carryLayer(layer string) error {
	stage := progress.Start(j.ctx, "renumbering "+layer, j.old.LayerCounts(layer).Arcs)
	defer stage.End()
	t, err := j.slots.newTranslator(j.oldSlot, j.old.IDs(), nil, j.eighth)
	if err != nil {
		return err
	}
	edges, err := j.old.Layer(layer)
	if err != nil {
		return err
	}
	arcs := j.newArcSorter(5 * j.eighth)
	batches, split := make([]curve.Batch, j.budget.Threads), make([]spooledArcs, j.budget.Threads)
	err = parallel.Ordered(j.ctx, j.budget.Threads, edges.Parts(), func(worker, part int) error {
		err := edges.Read(part, &batches[worker])
		split[worker].split(&batches[worker])
		return err
	}, func(worker, _ int) error {
		if err := t.translateAll(split[worker].keys); err != nil {
			return err
		}
		return arcs.add(worker, split[worker].keys, split[worker].weights)
	})
	if err == nil {
		_, err = arcs.write(layer, stage.Add)
	}
	return err
}

// split fills the keys and the weights with the arcs of some edges.
func (a *spooledArcs) split(b *curve.Batch) {
	a.keys, a.weights = a.keys[:0], a.weights[:0]
	for i, key := range b.Keys {
		for side, direction := range [2]curve.Direction{curve.Up, curve.Down} {
			if key.Direction()&direction == 0 {
				continue
			}
			if a.keys = append(a.keys, uint64(key.Pair())|uint64(direction)); len(b.Weights) > 0 {
				a.weights = append(a.weights, b.Weights[i][side])
			}
		}
	}
}

// eachPart has workers visit the edges of a layer, in any order.
func eachPart(ctx context.Context, workers int, s *store.Snapshot, layer string, visit func(worker int, b *curve.Batch) error) error {
	edges, err := s.Layer(layer)
	if err != nil {
		return err
	}
	batches := make([]curve.Batch, workers)
	return parallel.Each(ctx, workers, edges.Parts(), func(worker, part int) error {
		if err := edges.Read(part, &batches[worker]); err != nil {
			return err
		}
		return visit(worker, &batches[worker])
	})
}

// sortArcs adds every link to a sorter, under the key that it gets from its ends.
func sortArcs(ctx context.Context, workers int, s *store.Snapshot, into *extsort.Numbers[uint64], keyOf func(src, dst uint32) uint64) error {
	keys := make([][]uint64, workers)
	return eachPart(ctx, workers, s, store.Links, func(worker int, b *curve.Batch) error {
		arcs := keys[worker][:0]
		for _, key := range b.Keys {
			lo, hi := key.Ends()
			if key.Direction()&curve.Up != 0 {
				arcs = append(arcs, keyOf(lo, hi))
			}
			if key.Direction()&curve.Down != 0 {
				arcs = append(arcs, keyOf(hi, lo))
			}
		}
		keys[worker] = arcs
		return into.Add(worker, arcs...)
	})
}

func joinIDs(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }

// carryLayers is the Link step for what the store keeps.
func (j *job) carryLayers() error {
	for _, layer := range j.carried {
		if err := j.carryLayer(layer); err != nil {
			return err
		}
	}
	return nil
}
