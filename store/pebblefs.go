package store

import (
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// pebbleFS is the store's file system as Pebble sees it.
type pebbleFS struct {
	vfs.FS
	tables chan struct{} // an item for each that is open
}

// Open waits for a place among the open tables. Pebble closes those that it has
// evicted on a goroutine, which on a busy machine falls a hundred files behind.
func (p pebbleFS) Open(path string, options ...vfs.OpenOption) (vfs.File, error) {
	if !strings.HasSuffix(path, ".sst") {
		return p.FS.Open(path, options...)
	}
	p.tables <- struct{}{}
	file, err := p.FS.Open(path, options...)
	if err != nil {
		<-p.tables
		return nil, err
	}
	return openTable{file, sync.OnceFunc(func() { <-p.tables })}, nil
}

type openTable struct {
	vfs.File
	closed func()
}

func (t openTable) Close() error {
	defer t.closed()
	return t.File.Close()
}

// Lock waives Pebble's lock, which would shut readers out. The store has its own.
func (pebbleFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (p pebbleFS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	switch name := filepath.Base(path); {
	case strings.HasSuffix(name, ".log"):
		// The log is always empty. Were it on disk, the next Open would flush it on
		// a goroutine of Pebble's, where a full disk cannot be recovered from.
		return vfs.NewMem().Create(name, category)
	case strings.HasPrefix(name, "marker."):
		// Pebble points a marker at a new MANIFEST before that file's name is durable.
		if err := (folder{fs: p.FS}).syncDir(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	return p.FS.Create(path, category)
}
