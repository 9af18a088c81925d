package links_test

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// PageRank of three nodes. Errors are left out.
func Example() {
	ctx, space := context.Background(), shard.NewSpace(budget.Budget{Memory: budget.Least, Threads: 1})
	defer space.Close()
	arcs := shard.NewArcs([]curve.Key{curve.Arc(0, 1), curve.Arc(1, 2), curve.Arc(2, 1)})
	layout, _ := shard.Build(ctx, space, arcs, shard.ShapeFor(3, arcs.Edges(), 1))
	restart, _ := shard.NewColumn[float32](layout, 1)
	_ = layout.EachTile(ctx, func(t *shard.Tile) error {
		copy(restart.Write(t), []float32{1, 1, 1})
		return nil
	})
	walk := links.Walk{Along: links.Forwards, Damping: links.DefaultDamping, Tolerance: links.DefaultTolerance}
	scores, _ := walk.Run(ctx, propagate.NewGraph(layout, nil), restart)
	ranks, _ := scores.Pick(nil, 0, []uint32{0, 1, 2})
	fmt.Printf("%.4f\n", ranks)
	// Output: [0.0500 0.4865 0.4635]
}
