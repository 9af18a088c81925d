package ingest

import (
	"slices"

	"kith/internal/curve"
	"kith/internal/extsort"
	"kith/internal/progress"
	"kith/store"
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
		if err := steps(func() error { return u.findCuts(layer, cuts, changes) }, func() error { return u.apply(layer, changes) }); err != nil {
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

// patcher applies sorted changes to the stored edges.
type patcher struct {
	*updater
	out    edgeBuffer
	stored *store.Edges
	next   int // the part after the one at hand
	part   curve.Batch
	at     int

	// The pair at hand.
	open             bool
	pair             curve.Key
	before           [2]curve.Weight
	cut, removed     curve.Direction
	recrawled, added listings
}

func (u *updater) apply(layer string, changes *changeSorter) error {
	stored, err := u.old.Layer(layer)
	if err != nil {
		return err
	}
	p := &patcher{updater: u, out: edgeBuffer{w: u.tx.PatchEdges(layer)}, stored: stored}
	err = changes.Each(func(piece []extsort.Pair) error {
		for _, change := range piece {
			if pair := curve.Key(change.Key).Pair(); !p.open || pair != p.pair {
				if err := p.begin(pair); err != nil {
					return err
				}
			}
			p.add(change)
		}
		return p.out.flush()
	})
	if err != nil {
		return err
	}
	p.end()
	return p.out.close()
}

func (p *patcher) begin(pair curve.Key) error {
	p.end()
	p.open, p.pair, p.before = true, pair, [2]curve.Weight{}
	p.cut, p.removed, p.recrawled, p.added = 0, 0, listings{}, listings{}
	if pair >= p.stored.Start(p.next) {
		for pair >= p.stored.Start(p.next) {
			p.next++
		}
		if err := p.stored.Read(p.next-1, &p.part); err != nil {
			return err
		}
		p.at = 0
	}
	for p.at < len(p.part.Keys) && p.part.Keys[p.at] < pair {
		p.at++
	}
	if p.at < len(p.part.Keys) && p.part.Keys[p.at].Pair() == pair {
		p.before = weightsOf(&p.part, p.at)
	}
	return nil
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
		p.sources[rest].file.Matched += one(directionOf(p.before)&lost != 0)
	case addArc:
		p.added.add(change.Key, curve.Weight(rest))
	}
}

func (p *patcher) end() {
	if !p.open {
		return
	}
	after, recrawled, added := p.before, p.recrawled.weights(p.pair), p.added.weights(p.pair)
	for side, direction := range [2]curve.Direction{curve.Up, curve.Down} {
		if p.cut&direction != 0 {
			after[side] = 0
		}
		if after[side] = plus(after[side], recrawled[side]); p.removed&direction != 0 {
			after[side] = 0
		}
		after[side] = plus(after[side], added[side])
		p.summary.ArcsAdded += one(p.before[side] == 0 && after[side] != 0)
		p.summary.ArcsRemoved += one(p.before[side] != 0 && after[side] == 0)
	}
	if after != p.before {
		p.out.put(p.pair, after)
	}
	p.lostEdges = p.lostEdges || directionOf(after) == 0 && directionOf(p.before)|directionOf(recrawled) != 0
}
