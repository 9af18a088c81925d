package simulate_test

import (
	"context"
	"fmt"

	"kith.example/kith.git/eval/simulate"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

func ExampleExperiment_Run() {
	space := shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: 1})
	defer space.Close()
	x := simulate.Experiment{Model: model.Symmetric([]string{"green", "red"}, 0.8, 0.3), Nodes: 10_000, Degree: 20, Graphs: 1, Rounds: 5}
	results, _ := x.Run(context.Background(), space, propagate.SMP)
	fmt.Printf("%.1f wrong at first, %.2f in the end\n", results[0].ByRound[0].Node, results[0].Stopped)
	// Output: 0.3 wrong at first, 0.00 in the end
}
