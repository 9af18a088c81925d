package store

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"
)

// Reader is a snapshot of a store that a job may hold and change meanwhile.
type Reader struct {
	*Snapshot
	database database
	head     head
	readers  io.Closer
}

// Read opens the store in dir as of its last commit. It writes nothing.
func Read(ctx context.Context, dir string) (*Reader, error) {
	return read(ctx, folder{vfs.Default, dir})
}

func read(ctx context.Context, f folder) (*Reader, error) {
	if exists, err := f.isStore(); err != nil {
		return nil, err
	} else if !exists {
		return nil, f.missing()
	}
	// The locks' files are missing only where no job has got as far as to write.
	share := func(name string) (io.Closer, error) {
		file, err := f.lock(ctx, name, unix.LOCK_SH)
		if errors.Is(err, fs.ErrNotExist) {
			return io.NopCloser(nil), nil
		}
		return file, err
	}
	readers, err := share(readersFile)
	if err != nil {
		return nil, err
	}
	r := &Reader{database: database{folder: f}, readers: readers}
	gate, err := share(gateFile)
	if err == nil {
		r.head, r.Snapshot, err = r.database.load()
		_ = gate.Close()
	}
	if err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// Empty reports whether nothing has been committed to the store yet.
func (r *Reader) Empty() bool { return r.head.empty() }

// TempDir returns the store's folder for spills, or "" if this process cannot
// write there. Any job empties it, so the files must have no names.
func (r *Reader) TempDir() string {
	if dir := r.database.path(tempDir); unix.Access(dir, unix.W_OK) == nil {
		return dir
	}
	return ""
}

// CacheDir returns the folder that Store.CacheDir does. A job may be changing its files.
func (r *Reader) CacheDir() string { return r.database.path(cacheDir) }

// Close ends the reading.
func (r *Reader) Close() error { return errors.Join(r.database.swap(nil), r.readers.Close()) }
