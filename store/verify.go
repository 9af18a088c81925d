package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
)

// Verify reads every chunk of the inputs, of the kept runs and of the inputs to roll
// back to. It checks each against its table's checksums and the manifest's, and
// returns the number of chunks.
func (r *Reader) Verify(ctx context.Context, threads int) (int64, error) {
	sets := slices.Collect(maps.Values(r.manifest.sets()))
	stage := progress.Start(ctx, "verifying", r.Size())
	defer stage.End()
	var chunks atomic.Int64
	err := parallel.Each(ctx, min(threads, openTables), len(sets), func(_, i int) error {
		return r.database.verifySet(ctx, sets[i], func(bytes int) {
			chunks.Add(1)
			stage.Add(int64(bytes))
		})
	})
	return chunks.Load(), err
}

func (d *database) verifySet(ctx context.Context, want set, checked func(bytes int)) error {
	var got set
	for i := range want.Chunks + 1 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.chunk(want.ID, i, func(chunk []byte) error {
			got.include(chunk)
			checked(len(chunk))
			return nil
		}); err != nil {
			return err
		}
	}
	if got.Sum != want.Sum {
		return d.damaged(fmt.Errorf("set %d fails its checksum", want.ID))
	}
	return nil
}
