package ingest

import (
	"math"
	"slices"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

// A change is a pair of an arc's key and a value. The value's top two bits say
// what happens, in the order in which it does; the rest is a weight, or for a
// removal the source of its file.
const (
	cutArc uint64 = iota << 62
	recrawlArc
	removeArc
	addArc
	changeMask = 3 << 62
)

type changeSorter = extsort.Numbers[extsort.Pair]

// patch is the Link step of an update.
func (u *updater) patch() error {
	if len(slices.Concat(u.changes.DropNodes, u.changes.Recrawled, u.changes.Remove, u.changes.Add)) == 0 {
		return nil
	}
	stage := progress.Start(u.ctx, "changing edges", 0)
	defer stage.End()
	// Only dropped nodes reach the other layers.
	layers := []string{store.Links}
	if len(u.changes.DropNodes) > 0 {
		layers = append(layers, typeLayers(u.old)...)
	}
	links := newNumbers[extsort.Pair](u.job, 4*u.eighth)
	for change, g := range map[uint64]*graph{recrawlArc: u.recrawled, removeArc: u.removed, addArc: u.added} {
		if err := u.addChanges(links, change, g); err != nil {
			return err
		}
	}
	cuts, err := u.spoolCuts()
	if err != nil {
		return err
	}
	for _, layer := range layers {
		changes := links
		if layer != store.Links {
			changes = newNumbers[extsort.Pair](u.job, 4*u.eighth)
		}
		if err := u.patchLayer(layer, cuts, changes); err != nil {
			return err
		}
	}
	return u.coCite(noteOf[int](u.old, coCitationNote))
}

func (u *updater) addChanges(changes *changeSorter, change uint64, g *graph) error {
	return u.eachSpooled(g, func(worker int, a *spooledArcs) (err error) {
		for i := 0; i < len(a.keys) && err == nil; i++ {
			weight := curve.One
			if len(a.weights) > 0 {
				weight = min(a.weights[i], 1<<62-1)
			}
			err = changes.Add(worker, extsort.Pair{Key: a.keys[i], Value: change | uint64(weight)})
			if err == nil && change == recrawlArc && (i == 0 || a.ends[2*i] != a.ends[2*i-2]) {
				err = u.cuts.Add(worker, cut(a.ends[2*i], false))
			}
		}
		return err
	})
}

// patchLayer applies changes and cuts. The last window of cuts, which is nearly
// always the only one, needs no pass of its own over the edges.
func (u *updater) patchLayer(layer string, windows []cutWindow, changes *changeSorter) error {
	stored, err := u.old.Layer(layer)
	if err != nil {
		return err
	}
	p := &patcher{updater: u, stored: stored, cutter: u.newCutter(layer)}
	for i, w := range windows {
		if err = p.cutter.load(&u.spool, w); err == nil && i < len(windows)-1 {
			err = u.addCuts(layer, p.cutter, changes)
		}
		if err != nil {
			return err
		}
	}
	if p.losing = len(windows) > 0 || u.removed.rows > 0; p.losing && layer == store.Links {
		u.linked = make(marks, min(u.windowIDs(), u.ids)/64+1)
		p.marks = u.linked
	}
	p.changes, p.out.w = changes.Cursor(), u.tx.PatchEdges(layer)
	defer p.changes.Close()
	return steps(p.run, p.changes.Err, p.out.close)
}

// storedPart is a part of a layer, in the hands of one worker.
type storedPart struct {
	curve.Batch
	read bool
	ends [][2]uint32 // by edge; MaxUint32 once the edge is changed, so that mark passes over it
	cuts []curve.Key
}

func (s *storedPart) findEnds() {
	s.ends = slices.Grow(s.ends[:0], len(s.Keys))[:len(s.Keys)]
	curve.Ends(s.ends, s.Keys)
}

// mark marks the ends of the edges that did not change.
func (s *storedPart) mark(m marks) {
	for i := 0; i < len(s.ends) && m != nil; i++ {
		m.set(s.ends[i][0])
		m.set(s.ends[i][1])
	}
}

// patcher merges sorted changes with the stored edges. If nodes may be losing
// edges, workers read every part. Otherwise it reads the parts that change.
type patcher struct {
	*updater
	out      edgeBuffer
	replaced edgeBuffer // what out overwrites
	stored   *store.Edges
	changes  *extsort.Cursor[extsort.Pair]
	more     bool // changes has an item
	losing   bool // some nodes may lose edges
	cutter   *cutter
	marks    marks // of the nodes that have an edge afterwards, or nil

	// The pair at hand.
	pair             curve.Key
	before           [2]curve.Weight
	cut, removed     curve.Direction
	recrawled, added listings
}

func (p *patcher) run() error {
	p.more = p.changes.Next()
	if p.stored.Parts() == 0 {
		return p.merge(&storedPart{read: true}, -1)
	}
	parts := make([]storedPart, p.budget.Threads)
	err := parallel.Ordered(p.ctx, len(parts), p.stored.Parts(), func(worker, i int) error {
		part := &parts[worker]
		if part.read = p.losing; !p.losing {
			return nil
		}
		part.mark(p.marks) // the worker's last part, now that it is merged
		if err := p.stored.Read(i, &part.Batch); err != nil {
			return err
		}
		part.findEnds()
		part.cuts = p.cutter.find(part.cuts[:0], part)
		return nil
	}, func(worker, i int) error { return p.merge(&parts[worker], i) })
	for i := range parts {
		parts[i].mark(p.marks)
	}
	return err
}

// merge applies the cuts of part i, and the changes that come before the next part.
func (p *patcher) merge(part *storedPart, i int) error {
	end, cuts, at := p.stored.Start(i+1), part.cuts, 0
	for {
		if p.pair = end; p.more {
			p.pair = min(p.pair, curve.Key(p.changes.Item.Key).Pair())
		}
		p.before, p.cut, p.removed, p.recrawled, p.added = [2]curve.Weight{}, 0, 0, listings{}, listings{}
		if len(cuts) > 0 && cuts[0].Pair() <= p.pair {
			p.pair, p.cut, cuts = cuts[0].Pair(), cuts[0].Direction(), cuts[1:]
		}
		if p.pair == end {
			return p.flush()
		}
		if !part.read {
			if err := p.stored.Read(i, &part.Batch); err != nil {
				return err
			}
			part.read = true
		}
		if at += curve.UpTo(part.Keys[at:], p.pair); at < len(part.Keys) && part.Keys[at].Pair() == p.pair {
			if p.before = part.WeightsOf(at); p.losing {
				part.ends[at] = [2]uint32{math.MaxUint32, math.MaxUint32}
			}
		}
		for ; p.more && curve.Key(p.changes.Item.Key).Pair() == p.pair; p.more = p.changes.Next() {
			p.add(p.changes.Item)
		}
		if p.end(); len(p.out.Keys) == arcsAtOnce {
			if err := p.flush(); err != nil {
				return err
			}
		}
	}
}

func (p *patcher) flush() error {
	p.out.w.Replaces(p.replaced.take())
	return p.out.flush()
}

func (p *patcher) add(change extsort.Pair) {
	rest := change.Value &^ changeMask
	switch change.Value & changeMask {
	case cutArc:
		p.cut |= curve.Key(change.Key).Direction()
	case recrawlArc:
		p.recrawled.add(change.Key, curve.Weight(rest))
	case removeArc:
		lost := listedDirections[change.Key&3]
		p.removed |= lost
		p.sources[rest].file.Matched += oneIf(directionOf(p.before)&lost != 0)
	case addArc:
		p.added.add(change.Key, curve.Weight(rest))
	}
}

func (p *patcher) end() {
	after, recrawled, added := p.before, p.recrawled.weights(p.pair), p.added.weights(p.pair)
	for side, direction := range [2]curve.Direction{curve.Up, curve.Down} {
		if p.cut&direction != 0 {
			after[side] = 0
		}
		if after[side] = plus(after[side], recrawled[side]); p.removed&direction != 0 {
			after[side] = 0
		}
		after[side] = plus(after[side], added[side])
		p.summary.ArcsAdded += oneIf(p.before[side] == 0 && after[side] != 0)
		p.summary.ArcsRemoved += oneIf(p.before[side] != 0 && after[side] == 0)
	}
	if after != p.before {
		p.out.put(p.pair, after)
		p.replaced.put(p.pair, p.before)
	}
	if lo, hi := p.pair.Ends(); directionOf(after) != 0 {
		p.marks.set(lo)
		p.marks.set(hi)
	}
	p.lostEdges = p.lostEdges || directionOf(after) == 0 && directionOf(p.before)|directionOf(recrawled) != 0
}
