package learn_test

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// A method labels a path whose first node is spam. Without the Model it would fit one.
func ExampleMethod() {
	ctx, space := context.Background(), shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: 1})
	defer space.Close()
	arcs, classes := shard.NewArcs([]curve.Key{curve.Arc(0, 1), curve.Arc(1, 2)}), []string{"normal", "spam"}
	layout, _ := shard.Build(ctx, space, arcs, shard.ShapeFor(3, arcs.Edges(), 1))
	task := &learn.Task{Options: learn.DefaultOptions(), Graph: propagate.NewGraph(layout, nil), Model: model.Symmetric(classes, 0.9, 0.3)}
	task.Evidence, _ = propagate.NewEvidence(ctx, task.Graph, classes, false, func(_ *shard.Tile, facts []propagate.Fact, _ []float32) error {
		copy(facts, []propagate.Fact{{Flags: propagate.Live | propagate.Given, Label: 1}, {Flags: propagate.Live}, {Flags: propagate.Live}})
		return nil
	})

	bp, _ := learn.MethodNamed("bp")
	result, _ := bp.Run(ctx, task)
	chances, _ := result.P.Pick(nil, 0, []uint32{2})
	fmt.Printf("%s: %.2f\n", result.Method, chances)
	// Output: bp: [0.18 0.82]
}
