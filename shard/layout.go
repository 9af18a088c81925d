package shard

import (
	"math/bits"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/raw"
)

// Source is a graph whose edges can be read in parts, several at once.
type Source interface {
	// Parts returns the number of parts. Each is of a bounded size.
	Parts() int
	// ReadPart fills a batch. Parts follow one another in the order of the curve.
	ReadPart(part int, batch *curve.Batch) error
}

// Shape is what a layout is built for.
type Shape struct {
	Nodes    int
	TileBits int
	Weighted bool // whether runs carry the weights of their arcs
}

// ShapeFor chooses the tiles for a graph whose kernels keep width sums for each node.
func ShapeFor(nodes int, edges int64, width int) Shape {
	const (
		cachedSums = 1 << 15 // fit the second-level cache beside the streams
		mostSums   = 1 << 18
		leastTiles = 32  // keep the workers of a small graph busy
		leastBlock = 256 // ends between two tiles, below which runs cost more than cache misses
	)
	tileBits := max(curve.CellBits, min(bits.Len(uint(cachedSums/width))-1, bits.Len(uint(nodes/leastTiles))))
	for tileBits < 16 && width<<(tileBits+1) <= mostSums {
		if tiles := int64(nodes >> tileBits); 2*edges >= leastBlock*tiles*tiles {
			break
		}
		tileBits++
	}
	return Shape{Nodes: nodes, TileBits: tileBits}
}

func (s Shape) tiles() int { return (s.Nodes + 1<<s.TileBits - 1) >> s.TileBits }

// Bytes estimates the size of the layout of so many edges.
func (s Shape) Bytes(edges int64) int64 {
	tiles := int64(s.tiles())
	x := index{Shape: s, Starts: []span{{Runs: min(2*edges, 2*tiles*tiles), Ends: 2 * edges}}}
	return x.size()
}

// longestRun keeps one run's messages small beside a window, since narrow
// tiles go with wide messages.
func (s Shape) longestRun() int { return min(4<<s.TileBits, 1<<15) }

// Layout is a graph ready to sweep. Self-loops are not part of it.
type Layout struct {
	index
	space *Space
	// data holds the records of all runs, then the weights of all ends if the
	// layout has them, then their positions. Each section goes tile by tile.
	data *array
}

// index is the part of a layout that stays on the heap.
type index struct {
	Shape
	// Starts holds where each tile begins, and last where the final one ends.
	Starts []span
	// EndsOfType counts the ends of each type.
	EndsOfType [256]int64
}

// span counts runs and ends.
type span struct{ Runs, Ends int64 }

func (s span) plus(t span) span  { return span{s.Runs + t.Runs, s.Ends + t.Ends} }
func (s span) minus(t span) span { return span{s.Runs - t.Runs, s.Ends - t.Ends} }

// record describes a run.
type record struct {
	other  uint32 // the tile of its mirror
	length uint16
	kind   Type
	// twin is where the mirror of a run within one tile is: 1 if it comes next,
	// -1 if it came last. It is 0 for a run between two tiles.
	twin int8
}

const (
	recordSize   = 8
	weightSize   = 4
	positionSize = 2
)

func (x *index) total() span { return x.Starts[len(x.Starts)-1] }

// Ends returns the number of edge ends: twice the number of edges.
func (x *index) Ends() int64 { return x.total().Ends }

// Types returns the types that some end has, in rising order.
func (x *index) Types() []Type {
	var types []Type
	for t, ends := range x.EndsOfType {
		if ends > 0 {
			types = append(types, Type(t))
		}
	}
	return types
}

func (x *index) weightsAt(end int64) int64 { return x.total().Runs*recordSize + end*weightSize }

func (x *index) positionsAt(end int64) int64 {
	if x.Weighted {
		return x.weightsAt(x.Ends()) + end*positionSize
	}
	return x.weightsAt(0) + end*positionSize
}

func (x *index) size() int64 { return x.positionsAt(x.Ends()) }

// workers returns how many share a pass over the graph. Waking one takes as long as a small graph does.
func (l *Layout) workers() int {
	const small = 1 << 13
	if l.Ends()+int64(l.Nodes) < small {
		return 1
	}
	return l.space.Workers()
}

// Space returns the space that holds the layout and its columns.
func (l *Layout) Space() *Space { return l.space }

// Close frees the layout. Closing the space does that too.
func (l *Layout) Close() error { return l.data.close() }

func (l *Layout) records(w *window, from, to span) []record {
	return raw.As[record](w.read(l.data, from.Runs*recordSize, (to.Runs-from.Runs)*recordSize))
}
