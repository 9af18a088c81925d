package pipeline

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/store"
)

// RollbackSummary says where Rollback went back to.
type RollbackSummary struct {
	Run     int   `json:"run"`
	Changed bool  `json:"changed"` // the inputs differed from that run's
	Nodes   int64 `json:"nodes"`
	Arcs    int64 `json:"arcs"`
}

func (s RollbackSummary) String() string {
	if !s.Changed {
		return fmt.Sprintf("the inputs are already those of run %d: %d nodes, %d arcs\n", s.Run, s.Nodes, s.Arcs)
	}
	return fmt.Sprintf("went back to the inputs of run %d: %d nodes, %d arcs\n", s.Run, s.Nodes, s.Arcs)
}

// Rollback undoes every ingest and update since the last published run.
func Rollback(ctx context.Context, b budget.Budget, o StoreOptions) (summary RollbackSummary, err error) {
	err = edit(ctx, b, o, "rollback", func(before *store.Snapshot, tx *store.Tx) error {
		run, err := tx.Rollback()
		if err != nil {
			return err
		}
		after := before.PublishedInputs()
		summary = RollbackSummary{run.Number, run.Digest != before.Digest(), after.Counts().Nodes, after.LayerCounts(store.Links).Arcs}
		return nil
	})
	return summary, err
}
