package ingest

import (
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/store"
)

// nodeCache reads single nodes of a store, which come in a few rising series.
type nodeCache struct {
	from  *store.Snapshot
	spans map[uint32]*nodeSpan
	last  *nodeSpan
}

type nodeSpan struct {
	first  uint32
	inputs [span]uint8
	stated [span]store.Class
}

// cachedSpans is twice the segments that a store has before it is compacted.
const cachedSpans = 128

func newNodeCache(from *store.Snapshot) *nodeCache {
	return &nodeCache{from: from, spans: map[uint32]*nodeSpan{}}
}

// at returns the inputs that name a node, and the label that they state for it.
func (c *nodeCache) at(id uint32) (store.Inputs, store.Class, error) {
	if first := id / span * span; c.last == nil || c.last.first != first {
		if c.last = c.spans[first]; c.last == nil {
			if len(c.spans) == cachedSpans {
				clear(c.spans)
			}
			c.last = &nodeSpan{first: first}
			c.spans[first] = c.last
			if err := c.last.read(c.from); err != nil {
				return 0, 0, err
			}
		}
	}
	return store.Inputs(c.last.inputs[id%span]), c.last.stated[id%span], nil
}

func (s *nodeSpan) read(from *store.Snapshot) error {
	var inputs [span]store.Inputs
	if err := from.Named(s.first, inputs[:]); err != nil {
		return err
	}
	for i, by := range inputs {
		s.inputs[i] = uint8(by)
	}
	return readClasses(from, store.StatedLabels, s.first, s.stated[:])
}

// readClasses reads a column of labels.
func readClasses(from *store.Snapshot, column store.Column, first uint32, classes []store.Class) error {
	for i := range classes {
		classes[i] = store.NoClass
	}
	return from.Rows(column, first, len(classes), func(id uint32, row []byte) error {
		classes[id-first] = store.Class(row[0])
		return nil
	})
}

// span is how many ids are read from the store together.
const span = 1 << 13

// eachSpan has workers visit the ids of a store, a span at a time.
func (j *job) eachSpan(s *store.Snapshot, workers int, visit func(worker int, first uint32, n int) error) error {
	return parallel.Each(j.ctx, workers, (s.IDs()+span-1)/span, func(worker, i int) error {
		return visit(worker, uint32(i*span), min(span, s.IDs()-i*span))
	})
}
