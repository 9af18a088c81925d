package pipeline

import (
	"context"
	"fmt"

	"kith/internal/budget"
)

// VerifySummary says how much Verify found to be sound.
type VerifySummary struct {
	Store  string `json:"store"`
	Chunks int64  `json:"chunks"`
	Bytes  int64  `json:"bytes"`
}

func (s VerifySummary) String() string {
	return fmt.Sprintf("%s is sound: %d chunks, %s\n", s.Store, s.Chunks, budget.Size(s.Bytes))
}

// Verify checks every checksum of a store. It changes nothing, and works while a job runs.
func Verify(ctx context.Context, b budget.Budget, dir string) (VerifySummary, error) {
	r, err := readStore(ctx, &b, dir)
	if err != nil {
		return VerifySummary{}, err
	}
	defer r.Close()
	chunks, err := r.Verify(ctx, b.Threads)
	return VerifySummary{dir, chunks, r.Size()}, err
}
