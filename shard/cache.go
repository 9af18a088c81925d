package shard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/sealed"
)

// cacheVersion changes with the bytes of a layout.
const cacheVersion = 1

const indexFile, runsFile = "index", "runs"

// Cache is a folder that keeps the layout of one graph from one job to the next.
type Cache struct {
	Dir string // empty for no cache
	Key string // changes whenever the edges do
}

type cacheIndex struct {
	Index index
	Data  Saved
}

// Size returns the bytes that the cache holds now.
func (c Cache) Size() int64 {
	info, err := os.Stat(filepath.Join(c.Dir, runsFile))
	if c.Dir == "" || err != nil {
		return 0
	}
	return info.Size()
}

// Layout returns the cached layout if it is whole and has this shape, and
// otherwise builds and caches one.
func (c Cache) Layout(ctx context.Context, space *Space, source Source, shape Shape) (*Layout, error) {
	if c.Dir == "" {
		return Build(ctx, space, source, shape)
	}
	indexPath, dataPath := filepath.Join(c.Dir, indexFile), filepath.Join(c.Dir, runsFile)
	key := fmt.Sprint(cacheVersion, c.Key, shape)
	if cached := sealed.Read[cacheIndex](indexPath, key); cached != nil {
		l, err := cached.open(ctx, space, dataPath)
		if !errors.Is(err, ErrStale) {
			return l, err
		}
		progress.Notef(ctx, "the cached layout is damaged; building it again")
	}
	if err := errors.Join(os.RemoveAll(c.Dir), os.MkdirAll(c.Dir, 0o777)); err != nil {
		return nil, err
	}
	l, err := Build(ctx, space, source, shape)
	if err != nil {
		return nil, err
	}
	saved, err := l.data.Save(ctx, dataPath)
	if err != nil {
		return nil, err
	}
	return l, sealed.Write(indexPath, key, &cacheIndex{l.index, saved})
}

// Check checks the cached layout against its checksums, whatever its key and shape.
func (c Cache) Check(ctx context.Context, space *Space) error {
	cached, err := sealed.Inspect[cacheIndex](filepath.Join(c.Dir, indexFile))
	if err != nil {
		return err
	}
	return space.Check(ctx, filepath.Join(c.Dir, runsFile), cached.Data)
}

func (c *cacheIndex) open(ctx context.Context, space *Space, path string) (*Layout, error) {
	defer progress.Start(ctx, "check the cached layout", 0).End()
	file, err := os.Open(path)
	if err != nil {
		return nil, ErrStale
	}
	if err := space.verify(ctx, file, c.Data, nil); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	data, err := space.adopt(file, c.Data.Size)
	return &Layout{index: c.Index, space: space, data: data}, err
}
