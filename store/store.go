package store

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"
)

// Options says how to open a store.
type Options struct {
	Create  bool // make the store if the folder is empty or absent
	Wait    bool // wait for another job, instead of failing as fault.Busy
	Threads int  // workers that encode and count; 0 means one for each core
}

// Store is a store that this process holds: no other can change it. It has one
// transaction at a time.
type Store struct {
	database
	marker, job vfs.File
	threads     int
	temporary   bool
	madeDir     bool
	unsure      bool // a change failed midway, so the files may be ahead of head
	head        head
	current     *Snapshot
	lastSet     uint64
}

// Open takes hold of the store in dir and clears what earlier jobs left behind.
func Open(ctx context.Context, dir string, o Options) (*Store, error) {
	return open(ctx, folder{vfs.Default, dir}, o)
}

func open(ctx context.Context, f folder, o Options) (*Store, error) {
	_, absent := f.fs.Stat(f.dir)
	marker, err := f.claim(ctx, o)
	if err != nil {
		return nil, err
	}
	s := &Store{database: database{folder: f}, marker: marker, threads: o.Threads, madeDir: errors.Is(absent, fs.ErrNotExist)}
	if s.threads == 0 {
		s.threads = runtime.GOMAXPROCS(0)
	}
	if s.head, s.current, err = s.load(); err == nil {
		err = s.prepare(ctx, o)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// load reads what HEAD names, and changes nothing.
func (d *database) load() (head, *Snapshot, error) {
	h, err := d.readHead()
	if err != nil {
		return h, nil, err
	}
	var m manifest
	if !h.empty() {
		if err := d.reopen(); err != nil {
			return h, nil, err
		}
		if err := d.verifySet(context.Background(), h.Manifest, func(int) {}); err != nil {
			return h, nil, err
		}
		text, err := io.ReadAll(&blobReader{from: d, set: h.Manifest})
		if err != nil {
			return h, nil, err
		}
		if err := json.Unmarshal(text, &m); err != nil {
			return h, nil, d.damaged(err)
		}
	}
	return h, newSnapshot(d, &m, m.Inputs), nil
}

func (s *Store) prepare(ctx context.Context, o Options) error {
	if s.head.empty() && !o.Create {
		return s.missing()
	}
	if err := s.furnish(ctx); err != nil {
		return s.unwritable(err)
	}
	present, err := s.present()
	if err != nil {
		return s.unreadable(err)
	}
	s.lastSet = slices.Max(append(present, 0))
	s.collect()
	return nil
}

// furnish makes the entries that the folder lacks, and empties the temporary ones.
func (s *Store) furnish(ctx context.Context) (err error) {
	stale := []string{newHeadFile}
	spills, _ := s.fs.List(s.path(tempDir)) // the folder itself stays, for readers
	for _, name := range spills {
		stale = append(stale, filepath.Join(tempDir, name))
	}
	if s.head.empty() {
		if err := errors.Join(s.syncDir(filepath.Dir(filepath.Clean(s.dir))), s.syncDir(s.dir)); err != nil {
			return err
		}
		if err := s.writeHead(set{}); err != nil {
			return err
		}
		stale = append(stale, dbDir, cacheDir)
	}
	for _, name := range stale {
		if err := s.fs.RemoveAll(s.path(name)); err != nil {
			return err
		}
	}
	for _, name := range []string{tempDir, cacheDir} {
		if err := s.fs.MkdirAll(s.path(name), 0o777); err != nil {
			return err
		}
	}
	for _, name := range []string{readersFile, gateFile} {
		file, err := s.fs.OpenReadWrite(s.path(name), vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		_ = file.Close()
	}
	s.job, err = s.lock(ctx, jobFile, unix.LOCK_EX)
	return err
}

// Snapshot returns the store as of its last commit. Snapshots stay valid, and
// unchanged, until the store is closed.
func (s *Store) Snapshot() *Snapshot { return s.current }

// Temporary reports whether Close removes the store.
func (s *Store) Temporary() bool { return s.temporary }

// TempDir returns a folder for spills, which is emptied whenever the store is opened.
func (s *Store) TempDir() string { return s.path(tempDir) }

// CacheDir returns a folder for files that can be rebuilt. The store neither
// reads them nor counts them in its size.
func (s *Store) CacheDir() string { return s.path(cacheDir) }

// Close lets go of the store. One that is temporary, or was never committed to, is removed.
func (s *Store) Close() error {
	if s.marker == nil {
		return nil
	}
	unused := s.current != nil && s.head.empty()
	if s.unsure {
		h, err := s.readHead()
		unused = err == nil && h.empty()
	}
	if s.job != nil && !s.temporary {
		s.collect()
	}
	err := s.swap(nil)
	if s.temporary || unused {
		err = errors.Join(err, s.remove())
		if s.madeDir || s.temporary {
			_ = s.fs.Remove(s.dir) // it stays if it holds anything else
		}
	}
	if s.job != nil {
		_ = s.job.Close()
	}
	_ = s.marker.Close()
	s.marker = nil
	return err
}

// collect removes the garbage, unless another process is reading. What it
// cannot remove is left to the next job.
func (s *Store) collect() {
	present, err := s.present()
	if err != nil || s.head.empty() || s.unsure {
		return
	}
	named := s.current.manifest.sets()
	garbage := slices.DeleteFunc(slices.Clone(present), func(id uint64) bool {
		return id == s.head.Manifest.ID || named[id].ID == id
	})
	// A table that Pebble was taking in during a crash goes when it is next opened.
	files, _ := s.fs.List(s.path(dbDir))
	files = slices.DeleteFunc(files, func(name string) bool { return !strings.HasSuffix(name, ".sst") })
	if len(garbage) == 0 && len(files) == len(present) {
		return
	}
	ctx := context.Background()
	readers, err := s.lock(ctx, readersFile, unix.LOCK_EX|unix.LOCK_NB)
	if err != nil {
		return
	}
	defer readers.Close()
	// A killed job may have renamed HEAD without making that durable.
	if s.syncDir(s.dir) != nil {
		return
	}
	_ = s.change(ctx, func(db *pebble.DB) error {
		for _, id := range garbage {
			if err := db.Excise(ctx, pebble.KeyRange{Start: chunkKey(id, 0), End: chunkKey(id+1, 0)}); err != nil {
				return err
			}
		}
		return nil
	})
	_ = s.reopen() // the older view serves too, since nothing reads the garbage
}
