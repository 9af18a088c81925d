package store

import (
	"sort"

	"kith.example/kith.git/internal/curve"
)

// Touching returns, rising, the parts that may hold an edge of a node. A node's
// edges lie in one row and one column of the adjacency matrix, so those are about
// the square root of all parts.
func (e *Edges) Touching(node uint32) (parts []int) {
	partOf := func(key curve.Key) int {
		return sort.Search(len(e.starts), func(i int) bool { return e.starts[i] > uint64(key) }) - 1
	}
	// Keys that differ only in their lowest bits fill a rectangle of the matrix.
	var descend func(first curve.Key, bits int)
	descend = func(first curve.Key, bits int) {
		last := first | (1<<bits - 1)
		top, left := first.Ends()
		bottom, right := last.Ends()
		switch part := partOf(last); {
		case (node < top || node > bottom) && (node < left || node > right) || top > right || part < 0:
		case part != partOf(first):
			descend(first, bits-1)
			descend(first|1<<(bits-1), bits-1)
		case len(parts) == 0 || parts[len(parts)-1] != part:
			parts = append(parts, part)
		}
	}
	descend(0, 64)
	return parts
}
