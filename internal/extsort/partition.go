package extsort

import (
	"math/bits"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
)

const (
	// cachedBytes is the size of a piece that is sorted within the second-level cache.
	cachedBytes = 192 << 10
	// bucketBits bounds the buckets of one partition.
	bucketBits = 12
)

// sink takes sorted pieces. Workers call prepare at the same time, and then
// commit one at a time in the order of the pieces. Either may be nil.
type sink[T Item] struct {
	prepare func(worker int, piece []T) error
	commit  func(piece []T) error
}

// drain sorts the items of several slices into a sink. Items with equal keys
// at this depth are ordered by the keys at the next.
func (p *pool[T]) drain(parts [][]T, depth int, out sink[T]) error {
	parts = slices.DeleteFunc(parts, func(part []T) bool { return len(part) == 0 })
	total := 0
	for _, part := range parts {
		total += len(part)
	}
	if total == 0 {
		return nil
	}
	cached := min(cachedBytes/raw.Size[T](), p.largestPiece)
	if total <= cached {
		return p.sortPieces(1, depth, out, func(dst []T, _ int) []T {
			for _, part := range parts {
				dst = append(dst, part...)
			}
			return dst
		})
	}
	extremes := make([]uint64, 2*len(parts))
	err := parallel.Each(p.ctx, p.workers, len(parts), func(_, i int) error {
		extremes[2*i], extremes[2*i+1] = bounds(parts[i])
		return nil
	})
	if err != nil {
		return err
	}
	least, most := bounds(extremes)
	if least == most {
		return p.drainTies(parts, depth, out)
	}
	differing := bits.Len64(most - least)
	width := min(differing, bucketBits, max(bits.Len(uint(total/cached))+1, 4))
	b := buckets[T]{parts: parts, count: 1 << width}
	if err := p.partition(&b, least, uint(differing-width)); err != nil {
		return err
	}
	return p.drainBuckets(&b, cached, depth, out)
}

// drainTies is drain for items whose keys are all equal.
func (p *pool[T]) drainTies(parts [][]T, depth int, out sink[T]) error {
	if p.deepen == nil || !continues(keyOf(parts[0][0])) {
		return p.sortPieces(len(parts), depth, out, func(dst []T, i int) []T { return append(dst, parts[i]...) })
	}
	err := parallel.Each(p.ctx, p.workers, len(parts), func(_, i int) error {
		p.deepen(parts[i], depth+1)
		return nil
	})
	if err != nil {
		return err
	}
	return p.drain(parts, depth+1, out)
}

// buckets is a set of slices that are all partitioned in the same way.
type buckets[T Item] struct {
	parts [][]T
	count int
	// starts holds, for each part, the start of each bucket and the end of the last.
	starts []uint32
}

// of returns what a part holds of the buckets from first up to end.
func (b *buckets[T]) of(part, first, end int) []T {
	starts := b.starts[part*(b.count+1):]
	return b.parts[part][starts[first]:starts[end]]
}

func (p *pool[T]) partition(b *buckets[T], least uint64, shift uint) error {
	b.starts = make([]uint32, len(b.parts)*(b.count+1))
	return parallel.Each(p.ctx, p.workers, len(b.parts), func(worker, i int) error {
		part, next := b.parts[i], b.starts[i*(b.count+1)+1:][:b.count]
		scratch := &p.lanes[worker].scratch
		*scratch = append((*scratch)[:0], part...)
		for _, item := range part {
			next[(keyOf(item)-least)>>(shift&63)]++
		}
		startsOf(next)
		scatter(part, *scratch, next, least, shift)
		return nil
	})
}

// drainBuckets joins small buckets into pieces, and partitions large ones again.
func (p *pool[T]) drainBuckets(b *buckets[T], cached, depth int, out sink[T]) error {
	before := make([]int, b.count+1) // the items in all earlier buckets
	for part := range b.parts {
		for i, start := range b.starts[part*(b.count+1):][:b.count+1] {
			before[i] += int(start)
		}
	}
	var pieces [][2]int
	flush := func() error {
		defer func() { pieces = pieces[:0] }()
		return p.sortPieces(len(pieces), depth, out, func(dst []T, i int) []T {
			for part := range b.parts {
				dst = append(dst, b.of(part, pieces[i][0], pieces[i][1])...)
			}
			return dst
		})
	}
	for first, end := 0, 0; first < b.count; first = end {
		for end++; end < b.count && before[end+1]-before[first] <= cached; {
			end++
		}
		switch size := before[end] - before[first]; {
		case size > p.largestPiece:
			if err := flush(); err != nil {
				return err
			}
			parts := make([][]T, len(b.parts))
			for part := range parts {
				parts[part] = b.of(part, first, end)
			}
			if err := p.drain(parts, depth, out); err != nil {
				return err
			}
		case size > 0:
			pieces = append(pieces, [2]int{first, end})
		}
	}
	return flush()
}

// sortPieces gathers n pieces, sorts each and hands them to the sink.
func (p *pool[T]) sortPieces(n, depth int, out sink[T], gather func(dst []T, i int) []T) error {
	return parallel.Ordered(p.ctx, p.workers, n, func(worker, i int) error {
		l := &p.lanes[worker]
		l.piece = gather(l.piece[:0], i)
		l.scratch = slices.Grow(l.scratch[:0], len(l.piece))[:len(l.piece)]
		p.sortDeep(l.piece, l.scratch, depth)
		if out.prepare == nil {
			return nil
		}
		return out.prepare(worker, l.piece)
	}, func(worker, _ int) error {
		if out.commit == nil {
			return nil
		}
		return out.commit(p.lanes[worker].piece)
	})
}

func (p *pool[T]) sortDeep(items, scratch []T, depth int) {
	Sort(items, scratch)
	if p.deepen == nil {
		return
	}
	for from, end := 0, 0; from < len(items); from = end {
		key := keyOf(items[from])
		for end++; end < len(items) && keyOf(items[end]) == key; {
			end++
		}
		if end-from > 1 && continues(key) {
			p.deepen(items[from:end], depth+1)
			p.sortDeep(items[from:end], scratch, depth+1)
		}
	}
}
