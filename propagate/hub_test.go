package propagate

import (
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// star links node 0 to all others. It makes its arcs as they are read.
type star struct{ leaves int }

const starPart = 1 << 16

func (s star) Parts() int { return s.leaves/starPart + 1 }

func (s star) ReadPart(part int, batch *curve.Batch) error {
	*batch = curve.Batch{Keys: batch.Keys[:0]}
	for leaf := max(part*starPart, 1); leaf < min((part+1)*starPart, s.leaves+1); leaf++ {
		batch.Keys = append(batch.Keys, curve.Arc(uint32(leaf), 0))
	}
	return nil
}

// One leaf more for class 1 than for class 0 decides the hub, which a float32 sum would miss.
func TestHubOfTwentyMillionLinks(t *testing.T) {
	if testing.Short() {
		t.Skip("the graph is large")
	}
	const leaves = 20_000_001
	space := shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: 2, TempDir: t.TempDir()})
	defer space.Close()
	g := NewGraph(must(shard.Build(t.Context(), space, star{leaves}, shard.ShapeFor(leaves+1, leaves, 1))), nil)
	e := must(NewEvidence(t.Context(), g, classNames(2), false, func(tile *shard.Tile, facts []Fact, _ []float32) error {
		for v := range facts {
			facts[v] = Fact{Flags: Live | Given, Label: uint8(min((tile.First+v-1)/(leaves/2), 1))}
		}
		if tile.First == 0 {
			facts[0] = Fact{Flags: Live}
		}
		return nil
	}))
	beliefs := must(Infer(t.Context(), g, e, Settings{Model: model.Symmetric(classNames(2), 0.8, 0.3), Code: BP, Rounds: 2}))
	expectClose(t, all(must(beliefs.Predict(t.Context())).P, 1), [][]float64{{0.2, 0.8}}, 1e-5)
}
