package propagate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

const (
	// A revision follows at most one link in widestShare. Beyond that, sweeps are quicker.
	widestShare = 128
	// Revisions leave slight errors, and keep the offsets that recentre each round, which
	// follow from all nodes. So a run over the whole graph is due after so many of them,
	// or once they have changed such a share of the evidence or of the edges.
	mostRevisions = 16
	mostRevised   = 0.001
)

// Past is an earlier run of inference whose course was kept.
type Past struct {
	*Transcript
	Nodes int                // ids that it had
	Edges *store.EdgeChanges // since then
	// Read fills in the columns of Beliefs for the nodes from first up.
	Read func(first uint32, own, heard []float32, reached []Reached, degrees []uint32) error
	// Pick returns the rows of the trace for some nodes, which rise.
	Pick func(ids []uint32) ([]float32, error)

	boundless bool // in tests, where graphs are too small for any change to be
}

// Revision is what Revise changed in a course.
type Revision struct {
	Transcript
	Nodes []uint32  // that heard anything new, rising
	Rows  []float32 // of the trace, by Nodes
	Links int       // that were followed
}

// Unrevisable is the error of a change that needs a run over the whole graph. It says why.
type Unrevisable string

func (u Unrevisable) Error() string { return string(u) }

// ErrTooWide is the commonest.
const ErrTooWide Unrevisable = "the change reaches too much of the graph"

// MostChanges returns how many edges and nodes may have changed for a revision to be
// worth trying. A change seldom takes fewer links to follow than a node has.
func MostChanges(g *Graph) int {
	const bytesEach = 256
	return int(min(min(g.Ends(), int64(g.Nodes))/2/widestShare, g.Space().Heap()/bytesEach))
}

// Revise returns the beliefs that an earlier run's rounds would reach on today's inputs.
// It starts from the course of that run, and passes messages only where they differ.
//
// Each round is revised in turn, from the first. A start from the last round's beliefs
// would be stuck with them: around a cycle they keep each other up after their label is gone.
func Revise(ctx context.Context, g *Graph, e *Evidence, past Past) (_ *Beliefs, err error) {
	defer progress.Start(ctx, "revise the last run", 0).End()
	m := past.Model
	if !slices.Equal(e.Classes, m.Classes) || m.Confusion == nil && Total(e.Hard) > 0 {
		return nil, Unrevisable("the classes or the kinds of prior have changed")
	}
	b := &Beliefs{Outcome: Outcome{Rounds: len(past.Rounds) - 1}, model: m, graph: g, evidence: e}
	r, edges, most := newReviser(b, past), past.Edges, MostChanges(g)
	if past.boundless {
		most = g.Nodes
	}
	defer func() {
		if err != nil {
			_ = errors.Join(b.Close(), b.Degrees.Close()) // the first error tells more
		}
	}()
	nodes, informed, err := b.recall(ctx, past, most-len(edges.After.Keys))
	if err != nil {
		return nil, err
	}
	b.Revision = &Revision{Transcript: *past.Transcript}
	if len(nodes)+len(edges.After.Keys) == 0 {
		return b, nil
	}
	b.Revision.Revisions++
	b.Revision.Revised += max(float64(informed)/float64(max(e.Nodes-e.Blank, 1)), float64(len(edges.After.Keys))/float64(max(g.Ends()/2, 1)))
	switch {
	case past.boundless:
	case b.Revision.Revisions > mostRevisions:
		return nil, Unrevisable(fmt.Sprintf("%d revisions in a row are the limit", mostRevisions))
	case b.Revision.Revised > mostRevised:
		return nil, Unrevisable(fmt.Sprintf("over %g%% of the evidence or the edges have changed since the last run over the whole graph", 100*mostRevised))
	}
	if err := r.revise(ctx, nodes, edges); err != nil {
		return nil, err
	}
	if err := r.apply(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

// renewed is a node that is new, or whose own evidence is.
type renewed struct {
	id      uint32
	reached Reached // before any link is followed
}

// recall fills the columns with today's own evidence, and with the rest as the earlier
// run left it. It returns the renewed nodes, and how many of them have or had evidence.
func (b *Beliefs) recall(ctx context.Context, past Past, most int) (_ []renewed, informed int, err error) {
	g, w := b.graph, newWeigher(b.model)
	var errs [4]error
	b.Own, errs[0] = shard.NewColumn[float32](g.Layout, w.width)
	b.Heard, errs[1] = shard.NewColumn[float32](g.Layout, w.width)
	b.Reached, errs[2] = shard.NewColumn[Reached](g.Layout, 1)
	b.Degrees, errs[3] = shard.NewColumn[uint32](g.Layout, 1)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, 0, err
	}
	var (
		found, withEvidence atomic.Int64
		byWorker            = make([][]renewed, g.Space().Workers())
		scratch             = make([][]float32, g.Space().Workers())
	)
	err = g.EachTile(ctx, func(t *shard.Tile) error {
		own, heard, reached, degrees := b.Own.Write(t), b.Heard.Write(t), b.Reached.Write(t), b.Degrees.Write(t)
		facts, old := b.evidence.Facts.Read(t), min(max(past.Nodes-t.First, 0), t.Len)
		w.weigh(own, facts, b.evidence.Soft.Read(t), b.model.Tuning != nil)
		scratch[t.Worker] = slices.Grow(scratch[t.Worker], len(own))
		before := scratch[t.Worker][:old*w.width]
		if err := past.Read(uint32(t.First), before, heard[:len(before)], reached[:old], degrees[:old]); err != nil {
			return err
		}
		clear(heard[len(before):])
		clear(reached[old:])
		clear(degrees[old:])
		for v, fact := range facts {
			first, end := v*w.width, (v+1)*w.width
			if v < old && slices.Equal(own[first:end], before[first:end]) && reached[v].at(0) == fact.reached().at(0) {
				continue
			}
			if found.Add(1) > int64(most) {
				return ErrTooWide
			}
			if fact.reached() != 0 || reached[v].at(0) {
				withEvidence.Add(1)
			}
			byWorker[t.Worker] = append(byWorker[t.Worker], renewed{uint32(t.First + v), fact.reached()})
		}
		return nil
	})
	return slices.Concat(byWorker...), int(withEvidence.Load()), err
}

// apply puts what the region's nodes now believe into the beliefs.
func (r *reviser) apply(ctx context.Context) error {
	b, revision := r.beliefs, r.beliefs.Revision
	for _, n := range r.nodes {
		revision.Nodes = append(revision.Nodes, n.id)
	}
	slices.Sort(revision.Nodes)
	revision.Links, revision.Rows = len(r.links), make([]float32, 0, len(r.after))
	for _, id := range revision.Nodes {
		revision.Rows = append(revision.Rows, r.row(r.after, r.slots[id])...)
	}
	return b.graph.EachTile(ctx, func(t *shard.Tile) error {
		ids := t.Among(revision.Nodes)
		if len(ids) == 0 {
			return nil
		}
		heard, reached, degrees := b.Heard.Edit(t), b.Reached.Edit(t), b.Degrees.Edit(t)
		for _, id := range ids {
			slot, v := r.slots[id], int(id)-t.First
			copy(heard[v*r.width:], r.evidence(r.heard, slot))
			reached[v], degrees[v] = r.nodes[slot].reached, r.nodes[slot].degree
		}
		return nil
	})
}
