package pipeline

import (
	"context"
	"fmt"
	"strings"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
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

// Verify checks every checksum of a store and its cache. It changes nothing, and works while a job runs.
func Verify(ctx context.Context, b budget.Budget, dir string) (VerifySummary, error) {
	r, err := readStore(ctx, &b, dir)
	if err != nil {
		return VerifySummary{}, err
	}
	defer r.Close()
	chunks, err := r.Verify(ctx, b.Threads)
	if err == nil {
		err = verifyCache(ctx, b, dir, r.CacheDir())
	}
	return VerifySummary{dir, chunks, r.Size()}, err
}

func verifyCache(ctx context.Context, b budget.Budget, dir, cacheDir string) error {
	if store.Running(dir) != nil {
		progress.Notef(ctx, "the cache is not checked while a job holds the store")
		return nil
	}
	space := shard.NewSpace(b)
	defer space.Close()
	damaged, err := propagate.DamagedCache(ctx, space, cacheDir)
	// A job that has started meanwhile may be writing what looks damaged.
	if len(damaged) == 0 || store.Running(dir) != nil {
		return err
	}
	return fmt.Errorf("the cache is damaged in %s; the data of the store is sound, so delete that or let the job that needs it rebuild it", strings.Join(damaged, " and "))
}
