package pipeline

import (
	"context"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
)

// Update applies a crawler's changes to a store, as one commit.
func Update(ctx context.Context, b budget.Budget, o StoreOptions, changes ingest.Changes) (*ingest.Summary, error) {
	h, err := hold(ctx, b, o, "update", needExisting)
	if err != nil {
		return nil, err
	}
	defer h.release()
	return ingest.Update(ctx, h.budget, h.Store, changes)
}
