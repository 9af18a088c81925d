package store

import (
	"errors"
	"maps"
	"testing"
)

// checkSince plays the changes between two snapshots on the edges of the older.
func (w *world) checkSince(t *testing.T, s, older *Snapshot, edges map[edgeID]edgeState) {
	t.Helper()
	changes := got(s.EdgesSince(t.Context(), older, 2, len(edges)))(t)
	before, after, edges := &changes.Before, &changes.After, maps.Clone(edges)
	for i, key := range after.Keys {
		id, now := edgeID{key.Pair(), s.Layers()[after.Layers[i]]}, edgeState{key.Direction(), after.Weights[i]}
		if was := (edgeState{before.Keys[i].Direction(), before.Weights[i]}); was != edges[id] || was == now {
			t.Fatalf("the edge %v was %v, and is said to go from %v to %v", id, edges[id], was, now)
		}
		if edges[id] = now; now.direction == 0 {
			delete(edges, id)
		}
	}
	if !maps.Equal(edges, w.Edges) {
		t.Fatal("some changes are missing")
	}
	if _, err := s.EdgesSince(t.Context(), older, 2, len(after.Keys)-1); len(after.Keys) > 0 && !errors.Is(err, ErrManyChanges) {
		t.Fatalf("one change too many gives %v", err)
	}
}
