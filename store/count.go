package store

import (
	"maps"

	"kith/internal/curve"
	"kith/internal/parallel"
)

// recount brings the transaction's counts up to date.
func (t *Tx) recount() error {
	var layers map[string]bool
	var nodes bool
	t.edit(func(*contents) {
		layers, nodes = maps.Clone(t.staleLayers), t.staleNodes
		clear(t.staleLayers)
		t.staleNodes = false
	})
	view := t.view()
	for name := range layers {
		l, ok := view.contents.Layers[name]
		if !ok {
			continue
		}
		var err error
		if l.Counts, err = t.countEdges(view, name); err != nil {
			return err
		}
		t.edit(func(c *contents) { c.setLayer(name, l) })
	}
	if !nodes {
		return nil
	}
	counts, err := t.countNodes(view)
	t.edit(func(c *contents) { c.Nodes = counts })
	return err
}

func (t *Tx) countEdges(view *Snapshot, name string) (total EdgeCounts, err error) {
	edges, err := view.Layer(name)
	if err != nil {
		return total, err
	}
	batches := make([]curve.Batch, t.store.threads)
	err = parallel.Each(t.ctx, len(batches), edges.Parts(), func(worker, part int) error {
		err := edges.Read(part, &batches[worker])
		counts := tally(&batches[worker])
		t.edit(func(*contents) { total.add(counts) })
		return err
	})
	return total, err
}

func tally(b *curve.Batch) EdgeCounts {
	var mutual, loops int64
	for _, key := range b.Keys {
		mutual += int64(key & (key >> 1) & 1)
		if uint8(key>>10) == uint8(key>>2) { // rare, and far cheaper than Ends
			if lo, hi := key.Ends(); lo == hi {
				loops++
			}
		}
	}
	counts := EdgeCounts{Edges: int64(len(b.Keys)), Arcs: int64(len(b.Keys)) + mutual, Loops: loops}
	for i, weights := range b.Weights {
		if weights != unitWeights[b.Keys[i].Direction()] {
			counts.Weighted = true
			break
		}
	}
	return counts
}

func (t *Tx) countNodes(view *Snapshot) (NodeCounts, error) {
	const span = 1 << 16
	k, ids := len(view.Classes()), view.IDs()
	total := NodeCounts{Given: make([]int64, k), Assumed: make([]int64, k), HardPriors: make([]int64, k)}
	err := parallel.Each(t.ctx, t.store.threads, (ids+span-1)/span, func(_, i int) error {
		first, n := uint32(i*span), min(span, ids-i*span)
		live, labels, sources, priors := make([]bool, n), make([]Class, n), make([]Source, n), make([]Class, n)
		if err := view.Live(first, live); err != nil {
			return err
		}
		if err := view.Labels(first, labels, sources); err != nil {
			return err
		}
		if err := view.Priors(first, priors, nil); err != nil {
			return err
		}
		t.edit(func(*contents) {
			for i := range live {
				if live[i] {
					total.include(labels[i], sources[i], priors[i])
				}
			}
		})
		return nil
	})
	return total, err
}

func (c *NodeCounts) include(label Class, source Source, prior Class) {
	c.Nodes++
	switch source {
	case Given:
		c.Given[label]++
	case Assumed:
		c.Assumed[label]++
	}
	if prior >= 0 {
		c.HardPriors[prior]++
	} else if prior == Soft {
		c.SoftPriors++
	}
}
