package pipeline

import (
	"context"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
)

// Ingest loads inputs into a store, which it makes if there is none.
func Ingest(ctx context.Context, b budget.Budget, o StoreOptions, in ingest.Inputs) (*ingest.Summary, error) {
	h, err := hold(ctx, b, o, "ingest", needCreated)
	if err != nil {
		return nil, err
	}
	defer h.release()
	return h.ingest(ctx, in)
}

// ingest loads inputs into the store, as one commit.
func (h *held) ingest(ctx context.Context, in ingest.Inputs) (*ingest.Summary, error) {
	in.RankPages = rankPages
	return ingest.Load(ctx, h.budget, h.Store, in)
}
