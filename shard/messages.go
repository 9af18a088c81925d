package shard

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/internal/raw"
)

// Messages is a pair of buffers with one message for each end of a layout: the
// current one, which a sweep reads, and the next one, which it writes.
type Messages struct {
	layout        *Layout
	bits          int64
	current, next *array
	shards        []shard
	shardOf       []int32 // by tile
	order         []int   // in which shards are swept
	// pieces has a row for each shard, and one more. Entry t of row s is where
	// the messages from shard t to shard s begin.
	pieces  *array
	sweeper []sweeper
}

// shard is a range of tiles.
type shard struct {
	first, end int
	offset     int64 // of the messages that it sends
	oversized  bool  // a single tile that no window holds
}

// NewMessages makes buffers for messages of so many bits, which may be none.
func (l *Layout) NewMessages(ctx context.Context, bits int) (*Messages, error) {
	m := &Messages{layout: l, bits: int64(bits), shardOf: make([]int32, l.tiles())}
	inMemory := l.space.Fits(2 * (m.bound(l.total()) + int64(l.tiles())*pageSize))
	size := m.cutShards(inMemory && l.data.mapped != nil)
	var errs [3]error
	m.current, errs[0] = l.space.newArray(size, inMemory)
	m.next, errs[1] = l.space.newArray(size, inMemory)
	m.pieces, errs[2] = l.space.newArray(m.row(len(m.shards)+1), true)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if !inMemory && l.size()+2*size > cacheRoom()-l.space.budget.Memory/2 {
		for _, a := range []*array{l.data, m.current, m.next} {
			a.bypassCache()
		}
	}
	for worker := range l.space.Workers() {
		m.sweeper = append(m.sweeper, newSweeper(m, worker))
	}
	return m, m.findPieces(ctx)
}

// Bits returns the size of a message.
func (m *Messages) Bits() int { return int(m.bits) }

// Close frees the buffers. Closing the space does that too.
func (m *Messages) Close() error {
	return errors.Join(m.current.close(), m.next.close(), m.pieces.close())
}

func (m *Messages) runSize(r record) int64 { return (int64(r.length)*m.bits + 7) >> 3 }

// bound returns the most bytes that the messages of some runs can take.
func (m *Messages) bound(s span) int64 {
	if m.bits%8 == 0 {
		return s.Ends * m.bits / 8
	}
	return s.Ends*m.bits/8 + s.Runs + 1
}

// footprint returns the bytes of a window that sweeping some runs takes.
func (m *Messages) footprint(s span) int64 {
	size := s.Runs*recordSize + s.Ends*positionSize + 2*m.bound(s)
	if m.layout.Weighted {
		size += s.Ends * weightSize
	}
	return size
}

// cutShards groups the tiles and returns the size of a buffer.
func (m *Messages) cutShards(inMemory bool) (size int64) {
	// Several shards for each worker let the workers finish together.
	const shardsPerWorker = 24
	l := m.layout
	window := l.space.windows[0].capacity()
	most := m.footprint(l.total()) / int64(shardsPerWorker*l.space.Workers())
	if !inMemory {
		most = min(most, window)
	}
	between := func(first, end int) span { return l.Starts[end].minus(l.Starts[first]) }
	for first := 0; first < l.tiles(); {
		end := first + 1
		for end < l.tiles() && m.footprint(between(first, end+1)) <= most {
			end++
		}
		for tile := first; tile < end; tile++ {
			m.shardOf[tile] = int32(len(m.shards))
		}
		m.order = append(m.order, len(m.shards))
		m.shards = append(m.shards, shard{first, end, size, !inMemory && m.footprint(between(first, end)) > window})
		size += wholePages(m.bound(between(first, end)))
		first = end
	}
	// A hub's shard goes first, lest it run on alone at the end.
	excess := func(s int) int64 { return max(most, m.footprint(between(m.shards[s].first, m.shards[s].end))) }
	slices.SortStableFunc(m.order, func(a, b int) int { return cmp.Compare(excess(b), excess(a)) })
	return size
}

func (m *Messages) row(s int) int64 { return int64(s) * int64(len(m.shards)) * 8 }

// findPieces fills the table of pieces. Shard t sends shard s as many bytes as
// s sends t, so the runs of s tell how long each piece of its row is.
func (m *Messages) findPieces(ctx context.Context) error {
	l, w := m.layout, m.layout.space.windows[0]
	offsets := make([]int64, len(m.shards))
	for t, sender := range m.shards {
		offsets[t] = sender.offset
	}
	for s, receiver := range m.shards {
		err := cmp.Or(ctx.Err(), m.pieces.writeAt(raw.Bytes(offsets), m.row(s)), w.within(func() error {
			for _, r := range l.records(w, l.Starts[receiver.first], l.Starts[receiver.end]) {
				offsets[m.shardOf[r.other]] += m.runSize(r)
			}
			return nil
		}))
		if err != nil {
			return err
		}
	}
	return m.pieces.writeAt(raw.Bytes(offsets), m.row(len(m.shards)))
}
