package ingest

import (
	"slices"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/store"
)

// cut is the record of a node that loses its out-links, or all its edges.
func cut(id uint32, all bool) uint64 { return joinIDs(id, uint32(oneIf(all))) }

// window is a stretch of ids with a few bits for each, as long as the memory allows.
type window struct {
	first uint32
	words []uint64
}

// windowIDs returns the length of a window with two bits for each id.
func (j *job) windowIDs() int64 { return 8 * j.eighth / span * span }

// cutWindow is a window in the spool. It has the directions in which each node
// loses its arcs: Up for the out-links, and Down for the in-links.
type cutWindow struct {
	first  uint32
	words  int
	offset int64
}

// spoolCuts returns the windows that have any cuts.
func (u *updater) spoolCuts() (windows []cutWindow, err error) {
	var w window
	flush := func() error {
		if len(w.words) == 0 {
			return nil
		}
		offset, err := u.spool.append(raw.Bytes(w.words))
		windows, w.words = append(windows, cutWindow{w.first, len(w.words), offset}), w.words[:0]
		return err
	}
	err = u.cuts.Each(func(cuts []uint64) error {
		for _, c := range cuts {
			id, lost := uint32(c>>32), curve.Up
			if id >= uint32(u.old.IDs()) {
				break
			}
			if len(w.words) == 0 || int64(id-w.first) >= u.windowIDs() {
				if err := flush(); err != nil {
					return err
				}
				w.first = id
			}
			if uint32(c) != 0 {
				lost = curve.Mutual
			}
			at := id - w.first
			w.words = append(w.words, make([]uint64, int(at/32)+1-len(w.words))...)
			w.words[at/32] |= uint64(lost) << (at % 32 * 2)
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	return windows, err
}

// lost returns the directions in which a node loses its arcs.
func (w *window) lost(id uint32) curve.Direction {
	if at := id - w.first; int(at/32) < len(w.words) {
		return curve.Direction(w.words[at/32] >> (at % 32 * 2) & 3)
	}
	return 0
}

// load reads a window back from the spool.
func (w *window) load(from *spool, c cutWindow) error {
	w.first, w.words = c.first, slices.Grow(w.words[:0], c.words)[:c.words]
	return from.read(raw.Bytes(w.words), c.offset)
}

// cutter finds the arcs of a layer that the nodes of a window lose.
type cutter struct {
	window
	// meaning turns what a node loses, as the window has it, into the arcs that go
	// from an edge whose lower end it is.
	meaning [4]curve.Direction
}

func (u *updater) newCutter(layer string) *cutter {
	// An undirected edge is an out-link of both its ends, and only links are recrawled.
	c := &cutter{meaning: [4]curve.Direction{curve.Up: curve.Up, curve.Mutual: curve.Mutual}}
	if layer != store.Links {
		c.meaning[curve.Up] = 0
	} else if u.options.Reading.Undirected {
		c.meaning[curve.Up] = curve.Mutual
	}
	return c
}

// find appends, for each edge of a part that loses arcs, a key with their directions.
func (c *cutter) find(cuts []curve.Key, part *storedPart) []curve.Key {
	if len(c.words) == 0 {
		return cuts
	}
	reversed := [4]curve.Direction{curve.Up: curve.Down, curve.Mutual: curve.Mutual}
	for i, ends := range part.ends {
		if ofLo, ofHi := c.lost(ends[0]), c.lost(ends[1]); ofLo|ofHi != 0 {
			if lost := part.Keys[i].Direction() & (c.meaning[ofLo] | reversed[c.meaning[ofHi]]); lost != 0 {
				cuts = append(cuts, part.Keys[i].Pair()|curve.Key(lost))
			}
		}
	}
	return cuts
}

// addCuts adds a change for each arc of a layer that the cutter finds.
func (u *updater) addCuts(layer string, c *cutter, changes *changeSorter) error {
	parts := make([]storedPart, u.budget.Threads)
	return eachPart(u.ctx, len(parts), u.old, layer, func(worker int, b *curve.Batch) (err error) {
		part := &parts[worker]
		part.Batch = *b
		part.findEnds()
		part.cuts = c.find(part.cuts[:0], part)
		for i := 0; i < len(part.cuts) && err == nil; i++ {
			err = changes.Add(worker, extsort.Pair{Key: uint64(part.cuts[i]), Value: cutArc})
		}
		return err
	})
}
