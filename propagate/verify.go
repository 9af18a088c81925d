package propagate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"kith.example/kith.git/internal/sealed"
	"kith.example/kith.git/shard"
)

// DamagedCache checks the layouts and checkpoints in a store's cache, whatever
// job they were made for. It returns the folders of those that fail a checksum.
func DamagedCache(ctx context.Context, space *shard.Space, cacheDir string) (damaged []string, err error) {
	entries, _ := os.ReadDir(cacheDir) // the cache may be deleted at will
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(cacheDir, entry.Name())
		for _, err := range []error{shard.Cache{Dir: dir}.Check(ctx, space), checkJournal(ctx, space, dir)} {
			switch {
			case errors.Is(err, shard.ErrStale), errors.Is(err, sealed.ErrDamaged):
				damaged = append(damaged, dir)
			case err != nil && !errors.Is(err, fs.ErrNotExist):
				return nil, err
			}
		}
	}
	return damaged, nil
}

func checkJournal(ctx context.Context, space *shard.Space, dir string) error {
	j, err := sealed.Inspect[journal](filepath.Join(dir, journalFile))
	for i := 0; err == nil && i < len(j.Loop.Files); i++ {
		err = space.Check(ctx, filepath.Join(dir, j.Loop.Files[i]), j.Loop.Arrays[i])
	}
	return err
}
