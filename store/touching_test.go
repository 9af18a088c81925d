package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/internal/curve"
)

func TestTouchingFindsEveryEdgeInFewParts(t *testing.T) {
	const nodes, perPart = 3_000_000, 50
	rng := rand.New(rand.NewPCG(1, 2))
	var keys []curve.Key
	for range 200_000 {
		keys = append(keys, curve.Arc(rng.Uint32N(nodes), rng.Uint32N(nodes)).Pair())
	}
	hubs := []uint32{0, 255, 256, 1 << 20, nodes / 3, nodes - 1}
	for _, hub := range hubs {
		for range 2000 {
			keys = append(keys, curve.Arc(hub, rng.Uint32N(nodes)).Pair())
		}
	}
	slices.Sort(keys)
	var e Edges
	for part := range slices.Chunk(keys, perPart) {
		e.starts = append(e.starts, uint64(part[0]))
	}
	for _, hub := range hubs {
		parts := e.Touching(hub)
		if len(parts) > e.Parts()/10 || !slices.IsSorted(parts) {
			t.Errorf("node %d touches %d of %d parts", hub, len(parts), e.Parts())
		}
		for _, key := range keys {
			if lo, hi := key.Ends(); lo == hub || hi == hub {
				if part := chunkAt(e.starts, uint64(key)); !slices.Contains(parts, part) {
					t.Fatalf("the edge %d-%d is in part %d, which was left out", lo, hi, part)
				}
			}
		}
	}
}
