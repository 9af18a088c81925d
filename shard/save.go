package shard

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"os"
	"slices"

	"kith.example/kith.git/internal/parallel"
)

// Extent is a checksummed stretch of a file.
type Extent struct {
	Offset, Len int64
	Sum         uint32
}

// Saved describes an array that was saved to a file. It has to be kept where
// damage is noticed.
type Saved struct {
	Size    int64
	Extents []Extent
	// Shards holds the first tile of each shard, if the array holds messages.
	Shards []int
}

// State is a column or a buffer of messages, which a checkpoint can hold.
type State interface {
	// Save puts the contents in a new file at path, without syncing it.
	Save(ctx context.Context, path string) (Saved, error)
	// Restore takes the contents from a saved file. If that fails, they are undefined.
	Restore(ctx context.Context, path string, saved Saved) error
	// SaveCost returns the bytes that Save expects to read.
	SaveCost() int64
}

// ErrStale says that a saved file is damaged or was made for another arrangement.
var ErrStale = errors.New("the saved file does not match its description")

// extentSize is the most that is read or written at once.
const extentSize = 4 << 20

func (a *array) SaveCost() int64 {
	if len(a.written) > 0 {
		return 0
	}
	return a.size
}

// Save only gives a file that is already on disk a name, where it can.
func (a *array) Save(ctx context.Context, path string) (_ Saved, err error) {
	extents := slices.Collect(maps.Values(a.written))
	summed := len(extents) > 0
	for offset := int64(0); !summed && offset < a.size; offset += extentSize {
		extents = append(extents, Extent{Offset: offset, Len: min(extentSize, a.size-offset)})
	}
	var copyTo *array
	if a.mapped == nil && link(a.file, path) == nil {
		a.saved = true
	} else {
		file, createErr := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if createErr != nil {
			return Saved{}, createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		copyTo = &array{file: file}
	}
	if copyTo != nil || !summed {
		extents, err = a.space.scan(ctx, a, extents, copyTo)
	}
	return Saved{Size: a.size, Extents: extents}, err
}

func (a *array) Restore(ctx context.Context, path string, saved Saved) error {
	file, err := os.Open(path)
	if err != nil || saved.Size != a.size {
		return ErrStale
	}
	defer file.Close()
	a.written = nil
	return a.space.verify(ctx, file, saved, a)
}

// Check returns ErrStale unless the file at path is as it was saved.
func (s *Space) Check(ctx context.Context, path string, saved Saved) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.verify(ctx, file, saved, nil)
}

// verify checks a file against its checksums, and copies it if copyTo is not nil.
func (s *Space) verify(ctx context.Context, file *os.File, saved Saved, copyTo *array) error {
	info, err := file.Stat()
	if err != nil || slices.ContainsFunc(saved.Extents, func(e Extent) bool { return e.Offset+e.Len > info.Size() }) {
		return ErrStale
	}
	found, err := s.scan(ctx, &array{file: file}, saved.Extents, copyTo)
	if err == nil && !slices.Equal(found, saved.Extents) {
		return ErrStale
	}
	return err
}

// scan returns the extents with the checksums that they have in an array, and
// copies them if copyTo is not nil.
func (s *Space) scan(ctx context.Context, from *array, extents []Extent, copyTo *array) ([]Extent, error) {
	found := slices.Clone(extents)
	return found, parallel.Each(ctx, s.Workers(), len(found), func(worker, i int) (err error) {
		w, e := s.windows[worker], &found[i]
		e.Sum = 0
		for offset := e.Offset; err == nil && offset < e.Offset+e.Len; offset += extentSize {
			err = w.within(func() error {
				b := w.read(from, offset, min(extentSize, e.Offset+e.Len-offset))
				if e.Sum = crc32.Update(e.Sum, castagnoli, b); copyTo == nil {
					return ctx.Err()
				}
				return cmp.Or(copyTo.writeAt(b, offset), ctx.Err())
			})
		}
		return err
	})
}

// SaveCost is that of the current buffer.
func (m *Messages) SaveCost() int64 { return m.current.SaveCost() }

// Save saves the current buffer.
func (m *Messages) Save(ctx context.Context, path string) (Saved, error) {
	saved, err := m.current.Save(ctx, path)
	saved.Shards = m.firstTiles()
	return saved, err
}

// Restore fills the current buffer. The order of its messages depends on the
// shards, so the budget and the workers must be those of the Save.
func (m *Messages) Restore(ctx context.Context, path string, saved Saved) error {
	if !slices.Equal(saved.Shards, m.firstTiles()) {
		return ErrStale
	}
	return m.current.Restore(ctx, path, saved)
}

func (m *Messages) firstTiles() []int {
	firsts := make([]int, len(m.shards))
	for i, s := range m.shards {
		firsts[i] = s.first
	}
	return firsts
}
