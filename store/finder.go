package store

import (
	"context"
	"slices"
	"sort"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/parallel"
)

// NameFinder finds the ids of names that are asked for in output order, whether
// their nodes live or not. It leaps over the chunks between names that are far
// apart, and decodes several at once while each has a name that is wanted.
type NameFinder struct {
	ctx      context.Context
	snapshot *Snapshot
	workers  int
	segments []segmentPlace
}

// segmentPlace is where a NameFinder stands in one segment.
type segmentPlace struct {
	set
	first     uint32 // the id of its first name
	chunk, at int
	streak    int // chunks that were reached without a leap
	ahead     int // the most chunks to decode at once

	decoded []nameChunk // the chunks from start on
	start   int
}

// FindNames returns a NameFinder that stands before the first name.
func (s *Snapshot) FindNames(ctx context.Context, workers int) *NameFinder {
	f := &NameFinder{ctx: ctx, snapshot: s, workers: workers}
	first, ahead := uint32(0), 2*workers // nearly all names are in the first segment
	for _, segment := range s.contents.Segments {
		f.segments = append(f.segments, segmentPlace{set: segment, first: first, ahead: ahead})
		first, ahead = first+uint32(segment.Items), 1
	}
	return f
}

// Find returns the id of name i of a list.
func (f *NameFinder) Find(names *name.List, i int) (id uint32, found bool, err error) {
	for s := range f.segments {
		p := &f.segments[s]
		c, err := f.seek(p, names, i)
		if err != nil {
			return 0, false, err
		}
		if c == nil {
			continue
		}
		p.at = gallop(p.at, c.Len()-1, func(at int) bool { return compareNames(&c.List, at, names, i) >= 0 })
		if compareNames(&c.List, p.at, names, i) == 0 {
			marks, err := f.snapshot.marksOf(p.set)
			if err != nil {
				return 0, false, err
			}
			return p.first + uint32(marks[p.chunk]) + uint32(p.at), true, nil
		}
	}
	return 0, false, nil
}

// seek moves to the first chunk that does not end before a name. It returns nil if there is none.
func (f *NameFinder) seek(p *segmentPlace, names *name.List, i int) (c *nameChunk, err error) {
	chunk := gallop(p.chunk, p.Chunks, func(chunk int) bool {
		if chunk > p.chunk+1 {
			p.streak = 0
		}
		if err == nil {
			c, err = f.load(p, chunk)
		}
		return err != nil || compareNames(&c.List, c.Len()-1, names, i) >= 0
	})
	if chunk > p.chunk {
		p.chunk, p.at, p.streak = chunk, 0, p.streak+1
	}
	if err != nil || chunk == p.Chunks {
		return nil, err
	}
	return f.load(p, chunk)
}

func (f *NameFinder) load(p *segmentPlace, chunk int) (*nameChunk, error) {
	if chunk >= p.start && chunk < p.start+len(p.decoded) {
		return &p.decoded[chunk-p.start], nil
	}
	n := min(max(p.streak, 1), p.ahead, p.Chunks-chunk)
	p.start, p.decoded = chunk, slices.Grow(p.decoded[:0], n)[:n]
	return &p.decoded[0], parallel.Each(f.ctx, f.workers, n, func(_, i int) error {
		return p.decoded[i].read(f.snapshot.from, p.set, chunk+i)
	})
}

// gallop returns the first place from start up to end that is reached, or else
// end. Its steps start short, so a place that is near is cheap to find.
func gallop(start, end int, reached func(int) bool) int {
	for origin := start; start < end; {
		last := min(start+max(start-origin, 1), end) - 1
		if reached(last) {
			return start + sort.Search(last-start, func(i int) bool { return reached(start + i) })
		}
		start = last + 1
	}
	return end
}

// Lookup returns the id of a name as it is stored. To find many, use FindNames.
func (s *Snapshot) Lookup(text []byte) (id uint32, found bool, err error) {
	if len(text) > name.MaxLen {
		return 0, false, nil
	}
	var wanted name.List
	wanted.Add(text)
	return s.FindNames(context.Background(), 1).Find(&wanted, 0)
}
