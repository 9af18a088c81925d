package pipeline

import (
	"context"
	"errors"

	"kith.example/kith.git/ingest/crawl"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// pageTolerance is loose, since page ranks only choose one page of each host.
const pageTolerance = 1e-4

// rankPages is the crawl.Ranker of --crawl.
func rankPages(ctx context.Context, b budget.Budget, pages *crawl.PageGraph, visit func(ranks []float32) error) (err error) {
	space := shard.NewSpace(b)
	defer func() { err = errors.Join(err, space.Close()) }()
	layout, err := shard.Build(ctx, space, pages, shard.ShapeFor(pages.Pages, int64(pages.Edges), 1))
	if err != nil {
		return err
	}
	restart, err := shard.NewColumn[float32](layout, 1)
	if err != nil {
		return err
	}
	err = layout.EachTile(ctx, func(t *shard.Tile) error {
		everywhere := restart.Write(t)
		for i := range everywhere {
			everywhere[i] = 1
		}
		return nil
	})
	if err != nil {
		return err
	}
	walk := links.Walk{Along: links.Forwards, Damping: links.DefaultDamping, Tolerance: pageTolerance}
	scores, err := walk.Run(ctx, propagate.NewGraph(layout, nil), restart)
	var (
		ids   []uint32
		ranks []float32
	)
	for next := 0; next < pages.Pages && err == nil; {
		for ids = ids[:0]; next < pages.Pages && len(ids) < 1<<16; next++ {
			ids = append(ids, uint32(next))
		}
		if ranks, err = scores.Pick(ranks[:0], 0, ids); err == nil {
			err = errors.Join(visit(ranks), ctx.Err())
		}
	}
	return err
}
