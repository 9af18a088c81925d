package simulate

import (
	"math"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

var bothCodes = []propagate.Code{propagate.BP, propagate.SMP}

func run(t *testing.T, x Experiment) []Result {
	t.Helper()
	space := shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: 2, TempDir: t.TempDir()})
	defer space.Close()
	results, err := x.Run(t.Context(), space, bothCodes...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// The wanted errors come from a simulation that shares no code with kith.
func TestBestRoundsAndTheStoppingRule(t *testing.T) {
	for _, c := range []struct {
		priorError, homophily float64
		want                  [2]float64
		within                float64
	}{
		{0.1, 0.7, [2]float64{0.020, 0.021}, 0.01},
		{0.2, 0.6, [2]float64{0.168, 0.174}, 0.01},
		{0.3, 0.7, [2]float64{0.049, 0.052}, 0.01},
		{0.4, 0.8, [2]float64{0.002, 0.003}, 0.01},
		{0.45, 0.7, [2]float64{0.31, 0.33}, 0.05},
	} {
		for i, r := range run(t, Experiment{Model: twoClasses(c.homophily, c.priorError), Nodes: 10_000, Degree: 20, Graphs: 25, Rounds: 12, Seed: 1}) {
			if math.Abs(r.Best.Edge-c.want[i]) > c.within || r.Stopped > r.Best.Node+0.01 {
				t.Errorf("%v at %v: the best round has %+v, and the last %.4f", bothCodes[i], c, r.Best, r.Stopped)
			}
		}
	}
}

func TestAnalysisPredictsALargeGraph(t *testing.T) {
	unequal := &model.Model{
		Classes: []string{"normal", "spam"}, Shares: []float64{0.8, 0.2}, Confusion: model.Matrix{{0.8, 0.2}, {0.3, 0.7}},
		Links: []model.Link{{Type: model.AnyType, Matrix: model.Matrix{{0.9, 0.1}, {0.4, 0.6}}}},
	}
	for _, m := range []*model.Model{twoClasses(0.7, 0.3), unequal} {
		x := Experiment{Model: m, Nodes: 1_000_000, Degree: 20, Graphs: 1, Rounds: 4, Seed: 1}
		for i, r := range run(t, x) {
			for round, predicted := range x.Predict(t.Context(), bothCodes[i], x.Rounds).EdgeError {
				if got := r.ByRound[round].Edge; math.Abs(got-predicted) > 0.005 {
					t.Errorf("%v with shares %v, round %d: %.4f wrong, against the predicted %.4f", bothCodes[i], m.Shares, round, got, predicted)
				}
			}
		}
	}
}
