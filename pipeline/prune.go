package pipeline

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/store"
)

// PruneSummary says what Prune dropped.
type PruneSummary struct {
	Dropped []int `json:"dropped"`
	Kept    []int `json:"kept"`
	Freed   int64 `json:"bytes_freed"`
}

func (s PruneSummary) String() string {
	return fmt.Sprintf("dropped %d runs (%s), and kept %d\n", len(s.Dropped), budget.Size(s.Freed), len(s.Kept))
}

// Prune drops all but the newest keep runs and the last published one.
func Prune(ctx context.Context, b budget.Budget, o StoreOptions, keep int) (PruneSummary, error) {
	summary := PruneSummary{Dropped: []int{}, Kept: []int{}}
	if keep < 0 {
		return summary, errNegativeKeep
	}
	err := edit(ctx, b, o, "prune", func(before *store.Snapshot, tx *store.Tx) error {
		summary.Dropped = append(summary.Dropped, tx.Prune(keep)...)
		after, err := tx.Snapshot()
		for _, run := range after.Runs() {
			summary.Kept = append(summary.Kept, run.Number)
		}
		summary.Freed = before.Size() - after.Size()
		return err
	})
	return summary, err
}

var errNegativeKeep = fault.Usage.Errorf("--keep must be 0 or more")
