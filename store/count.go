package store

import (
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/parallel"
)

// recount brings the transaction's counts of nodes up to date.
func (t *Tx) recount() error {
	var stale bool
	t.edit(func(*contents) { stale, t.staleNodes = t.staleNodes, false })
	if !stale {
		return nil
	}
	counts, err := t.countNodes(t.View())
	t.edit(func(c *contents) { c.Nodes = counts })
	return err
}

// edgeTally counts edges in a form that a patch can add to and take from.
type edgeTally struct {
	Edges    int64 `json:"edges"`
	Arcs     int64 `json:"arcs"`
	Loops    int64 `json:"loops"`
	Weighted int64 `json:"weighted_edges"`
}

func (c *edgeTally) add(other edgeTally, times int64) {
	c.Edges += times * other.Edges
	c.Arcs += times * other.Arcs
	c.Loops += times * other.Loops
	c.Weighted += times * other.Weighted
}

func (c edgeTally) counts() EdgeCounts { return EdgeCounts{c.Edges, c.Arcs, c.Loops, c.Weighted > 0} }

// tally counts the edges that have a direction.
func tally(keys []curve.Key, weights [][2]curve.Weight) edgeTally {
	var edges, mutual, loops, weighted int64
	for _, key := range keys {
		edges += int64((key | key>>1) & 1)
		mutual += int64(key & (key >> 1) & 1)
		if key.MayLoop() {
			if lo, hi := key.Ends(); lo == hi {
				loops += int64(key & 1)
			}
		}
	}
	for i, w := range weights {
		if unit := keys[i].Direction().UnitWeights(); (w[0]^unit[0])|(w[1]^unit[1]) != 0 {
			weighted++
		}
	}
	return edgeTally{edges, edges + mutual, loops, weighted}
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
