package shard

import (
	"slices"

	"kith.example/kith.git/internal/curve"
)

// Arcs is a small graph in memory, as a Source.
type Arcs struct{ keys []curve.Key }

const arcsInPart = 1 << 16

// NewArcs takes over the keys of some arcs, in any order. Repeats count once.
func NewArcs(keys []curve.Key) Arcs {
	slices.Sort(keys)
	edges := keys[:0]
	for _, k := range keys {
		if last := len(edges) - 1; last >= 0 && edges[last].Pair() == k.Pair() {
			edges[last] |= k
		} else {
			edges = append(edges, k)
		}
	}
	return Arcs{edges}
}

// Edges returns the number of linked pairs.
func (a Arcs) Edges() int64 { return int64(len(a.keys)) }

// Parts returns the number of parts.
func (a Arcs) Parts() int { return (len(a.keys) + arcsInPart - 1) / arcsInPart }

// ReadPart fills a batch.
func (a Arcs) ReadPart(part int, batch *curve.Batch) error {
	*batch = curve.Batch{Keys: a.keys[part*arcsInPart : min((part+1)*arcsInPart, len(a.keys))]}
	return nil
}
