package shard

import (
	"cmp"
	"context"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/raw"
)

// Build lays out a graph. It reads the source twice: to learn where each tile
// begins, and to fill the tiles. The order of the curve brings each tile its
// runs in the order of the other tile, so filling only ever appends.
func Build(ctx context.Context, space *Space, source Source, shape Shape) (*Layout, error) {
	stage := progress.Start(ctx, "lay out the graph", 2*int64(source.Parts()))
	defer stage.End()
	l := &Layout{index: index{Shape: shape, Starts: make([]span, shape.tiles()+1)}, space: space}
	cutters := make([]cutter, space.Workers())
	eachPart := func(prepare func(*cutter), commit func(*cutter) error) error {
		return parallel.Ordered(ctx, len(cutters), source.Parts(), func(worker, part int) error {
			c := &cutters[worker]
			if err := source.ReadPart(part, &c.batch); err != nil {
				return err
			}
			c.cut(shape)
			prepare(c)
			stage.Add(1)
			return nil
		}, func(worker, _ int) error { return commit(&cutters[worker]) })
	}

	err := eachPart(func(*cutter) {}, func(c *cutter) error {
		for _, tile := range c.tiles {
			l.Starts[tile+1] = l.Starts[tile+1].plus(c.sizes[tile])
		}
		for _, p := range c.pairs {
			l.EndsOfType[p.kind] += int64(p.length)
			l.EndsOfType[p.kind.Mirror()] += int64(p.length)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for tile := range shape.tiles() {
		l.Starts[tile+1] = l.Starts[tile+1].plus(l.Starts[tile])
	}

	if l.data, err = space.newArray(l.size(), true); err != nil {
		return nil, err
	}
	next := slices.Clone(l.Starts)
	err = eachPart(func(c *cutter) { c.arrange(shape) }, func(c *cutter) error {
		var from span
		for _, tile := range c.tiles {
			to, at := c.sizes[tile], next[tile]
			err := cmp.Or(
				l.data.writeAt(raw.Bytes(c.records[from.Runs:to.Runs]), at.Runs*recordSize),
				l.data.writeAt(raw.Bytes(c.positions[from.Ends:to.Ends]), l.positionsAt(at.Ends)))
			if err == nil && shape.Weighted {
				err = l.data.writeAt(raw.Bytes(c.weights[from.Ends:to.Ends]), l.weightsAt(at.Ends))
			}
			if err != nil {
				return err
			}
			next[tile], from = at.plus(to.minus(from)), to
		}
		return nil
	})
	return l, err
}
