package store

import (
	"slices"

	"kith.example/kith.git/internal/name"
)

// InOrder reports whether the ids follow the output order, as they do until an
// update brings new names.
func (s *Snapshot) InOrder() bool { return len(s.contents.Segments) <= 1 }

// NameScanner merges the segments into output order, a batch at a time:
//
//	for scanner.Scan() {
//		// use scanner.IDs and scanner.Names
//	}
//	return scanner.Err()
type NameScanner struct {
	IDs   []uint32
	Names name.List

	snapshot *Snapshot
	cursors  []*nameCursor // by their next name, once started
	started  bool
	err      error
}

type nameCursor struct {
	nameChunk
	segment   set
	chunk, at int
	first     uint32 // the id of the chunk's first name
	live      []bool
}

// LiveNames scans the nodes that live.
func (s *Snapshot) LiveNames() *NameScanner { return &NameScanner{snapshot: s} }

// Err returns the error that ended the scan early, if any.
func (n *NameScanner) Err() error { return n.err }

// Scan replaces IDs and Names with the next batch, and reports whether there is one.
func (n *NameScanner) Scan() bool {
	if !n.started {
		n.started = true
		first := uint32(0)
		for _, segment := range n.snapshot.contents.Segments {
			n.enqueue(&nameCursor{segment: segment, first: first})
			first += uint32(segment.Items)
		}
	}
	n.IDs = n.IDs[:0]
	n.Names.Reset()
	for n.err == nil && len(n.cursors) > 0 && len(n.IDs) < chunkRows && len(n.Names.Text) < chunkBytes {
		c := n.cursors[0]
		n.cursors = slices.Delete(n.cursors, 0, 1)
		for ; c.at < c.Len() && (len(n.cursors) == 0 || c.compare(n.cursors[0]) <= 0); c.at++ {
			if c.live[c.at] {
				n.IDs = append(n.IDs, c.first+uint32(c.at))
				n.Names.AddFrom(&c.List, c.at)
			}
		}
		n.enqueue(c)
	}
	return n.err == nil && len(n.IDs) > 0
}

func (c *nameCursor) compare(other *nameCursor) int {
	return compareNames(&c.List, c.at, &other.List, other.at)
}

// enqueue puts a cursor in its place, unless it has no names left.
func (n *NameScanner) enqueue(c *nameCursor) {
	if c.at == c.Len() {
		if c.chunk == c.segment.Chunks || n.err != nil {
			return
		}
		c.first += uint32(c.at)
		if n.err = c.read(n.snapshot.from, c.segment, c.chunk); n.err == nil {
			c.live = slices.Grow(c.live[:0], c.Len())[:c.Len()]
			n.err = n.snapshot.Live(c.first, c.live)
		}
		if n.err != nil {
			return
		}
		c.chunk, c.at = c.chunk+1, 0
	}
	i, _ := slices.BinarySearchFunc(n.cursors, c, (*nameCursor).compare)
	n.cursors = slices.Insert(n.cursors, i, c)
}
