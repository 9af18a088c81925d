package propagate_test

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// A label spreads along a path, and fades.
func ExampleInfer() {
	ctx, space := context.Background(), shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: 1})
	defer space.Close()
	arcs, classes := shard.NewArcs([]curve.Key{curve.Arc(0, 1), curve.Arc(1, 2)}), []string{"normal", "spam"}
	layout, _ := shard.Build(ctx, space, arcs, shard.ShapeFor(3, arcs.Edges(), 1))
	graph := propagate.NewGraph(layout, nil)
	evidence, _ := propagate.NewEvidence(ctx, graph, classes, false, func(_ *shard.Tile, facts []propagate.Fact, _ []float32) error {
		copy(facts, []propagate.Fact{{Flags: propagate.Live | propagate.Given, Label: 1}, {Flags: propagate.Live}, {Flags: propagate.Live}})
		return nil
	})
	beliefs, _ := propagate.Infer(ctx, graph, evidence, propagate.Settings{Model: model.Symmetric(classes, 0.9, 0.3), Code: propagate.BP, Rounds: 2})
	predictions, _ := beliefs.Predict(ctx)
	chances, _ := predictions.P.Pick(nil, 0, []uint32{1, 2})
	fmt.Printf("%.2f\n", chances)
	// Output: [0.10 0.90 0.18 0.82]
}
