package shard

import (
	"cmp"
	"context"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
)

// Tile is a range of nodes in the hands of one worker. Slices that a column
// hands out for it last until the worker moves on.
type Tile struct {
	Worker     int
	First, Len int
	window     *window
}

func (l *Layout) tile(worker, index int) *Tile {
	first := index << l.TileBits
	return &Tile{worker, first, min(1<<l.TileBits, l.Nodes-first), l.space.windows[worker]}
}

// Among returns those of some rising nodes that lie in the tile.
func (t *Tile) Among(nodes []uint32) []uint32 {
	first, _ := slices.BinarySearch(nodes, uint32(t.First))
	end, _ := slices.BinarySearch(nodes, uint32(t.First+t.Len))
	return nodes[first:end]
}

// EachTile visits all tiles, on all workers.
func (l *Layout) EachTile(ctx context.Context, visit func(*Tile) error) error {
	return parallel.Each(ctx, l.workers(), l.tiles(), func(worker, index int) error {
		t := l.tile(worker, index)
		return t.window.within(func() error { return visit(t) })
	})
}

// Column holds a row of values for each node. T has no pointers.
type Column[T any] struct {
	*array
	width int
}

// NewColumn returns a column of zeros with width values in a row.
func NewColumn[T any](l *Layout, width int) (Column[T], error) {
	a, err := l.space.newArray(int64(l.Nodes)*int64(width*raw.Size[T]()), true)
	return Column[T]{a, width}, err
}

// Width returns the number of values in a row.
func (c Column[T]) Width() int { return c.width }

func (c Column[T]) bytes(rows int) int64 { return int64(rows) * int64(c.width*raw.Size[T]()) }

// Read returns the rows of a tile, which must not be changed.
func (c Column[T]) Read(t *Tile) []T {
	return raw.As[T](t.window.read(c.array, c.bytes(t.First), c.bytes(t.Len)))
}

// Write returns the rows of a tile, all of which must be filled.
func (c Column[T]) Write(t *Tile) []T {
	return raw.As[T](t.window.write(c.array, c.bytes(t.First), c.bytes(t.Len)))
}

// Edit returns the rows of a tile, any of which may be changed.
func (c Column[T]) Edit(t *Tile) []T {
	before, rows := c.Read(t), c.Write(t)
	copy(rows, before)
	return rows
}

// Pick appends the rows of the given nodes to dst. It is quick for nodes that
// lie in a few stretches, in whatever order they come.
func (c Column[T]) Pick(dst []T, worker int, nodes []uint32) ([]T, error) {
	if len(nodes) == 0 {
		return dst, nil
	}
	w, span := c.space.windows[worker], uint32(max(1, leastMapped/2/max(c.bytes(1), 1)))
	start := len(dst)
	dst = slices.Grow(dst, len(nodes)*c.width)[:start+len(nodes)*c.width]
	// copyRows serves the stretches of consecutive nodes that lie from first to last.
	copyRows := func(stretches []stretch, first, last uint32) error {
		return w.within(func() error {
			rows := raw.As[T](w.read(c.array, c.bytes(int(first)), c.bytes(int(last-first)+1)))
			for _, s := range stretches {
				copy(dst[start+s.place*c.width:], rows[int(s.first-first)*c.width:int(s.last-first+1)*c.width])
			}
			return nil
		})
	}
	stretches := stretchesOf(nodes, span)
	if c.mapped != nil {
		return dst, copyRows(stretches, 0, slices.Max(nodes))
	}
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })
	for len(stretches) > 0 {
		first, last, n := stretches[0].first, stretches[0].last, 1
		for ; n < len(stretches) && stretches[n].last-first < span; n++ {
			last = max(last, stretches[n].last)
		}
		if err := copyRows(stretches[:n], first, last); err != nil {
			return nil, err
		}
		stretches = stretches[n:]
	}
	return dst, nil
}

// stretch is consecutive nodes that stand side by side in a list, from some place on.
type stretch struct {
	place       int
	first, last uint32
}

func stretchesOf(nodes []uint32, longest uint32) (stretches []stretch) {
	for place := 0; place < len(nodes); {
		first, n := nodes[place], uint32(1)
		for n < longest && place+int(n) < len(nodes) && nodes[place+int(n)] == first+n {
			n++
		}
		stretches, place = append(stretches, stretch{place, first, first + n - 1}), place+int(n)
	}
	return stretches
}

// Renew prepares the column to be overwritten after a checkpoint may have saved it.
func (c Column[T]) Renew() error { return c.renew() }

// Close frees the column. Closing the space does that too.
func (c Column[T]) Close() error { return c.close() }
