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

// EachTile visits all tiles, on all workers.
func (l *Layout) EachTile(ctx context.Context, visit func(*Tile) error) error {
	return parallel.Each(ctx, l.space.Workers(), l.tiles(), func(worker, index int) error {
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

// Pick appends the rows of the given nodes to dst. It is quick for nodes that
// lie in a few stretches, in whatever order they come.
func (c Column[T]) Pick(dst []T, worker int, nodes []uint32) ([]T, error) {
	start := len(dst)
	dst = slices.Grow(dst, len(nodes)*c.width)[:start+len(nodes)*c.width]
	order := make([]int32, len(nodes))
	for i := range order {
		order[i] = int32(i)
	}
	if !slices.IsSorted(nodes) {
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(nodes[a], nodes[b]) })
	}
	w, span := c.space.windows[worker], uint32(max(1, leastMapped/2/c.bytes(1)))
	for len(order) > 0 {
		first, n := nodes[order[0]], 1
		for n < len(order) && nodes[order[n]]-first < span {
			n++
		}
		m := w.mark()
		rows := raw.As[T](w.read(c.array, c.bytes(int(first)), c.bytes(int(nodes[order[n-1]]-first)+1)))
		for _, i := range order[:n] {
			to, from := start+int(i)*c.width, int(nodes[i]-first)*c.width
			for j := range c.width {
				dst[to+j] = rows[from+j]
			}
		}
		if err := w.release(m); err != nil {
			return nil, err
		}
		order = order[n:]
	}
	return dst, nil
}

// Renew prepares the column to be overwritten after a checkpoint may have saved it.
func (c Column[T]) Renew() error { return c.renew() }

// Close frees the column. Closing the space does that too.
func (c Column[T]) Close() error { return c.close() }
