package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"kith.example/kith.git/internal/fault"
)

// Format is the version of the files that this package writes.
const Format = 1

// ErrDamaged is in every error that comes of a store's files being wrong.
var ErrDamaged = errors.New("damaged")

// The entries of a store's folder.
const (
	markerFile  = "KITH-STORE" // made first and removed last; the job holds its lock
	headFile    = "HEAD"
	newHeadFile = "HEAD.new"
	jobFile     = "job"
	gateFile    = "gate.lock"    // exclusive while the database changes, shared while it is opened
	readersFile = "readers.lock" // shared while a snapshot is read, exclusive while sets are removed
	dbDir       = "db"
	tempDir     = "tmp"
	cacheDir    = "cache"
)

// ownEntries lists them all, in the order of their removal.
var ownEntries = [][]string{{dbDir, tempDir, cacheDir}, {headFile, newHeadFile, jobFile, gateFile, readersFile}, {markerFile}}

// Owns reports whether a path is one of the entries of any store, or lies within one.
func Owns(path string) bool {
	path, _ = filepath.Abs(path)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, markerFile)); err == nil && slices.Contains(slices.Concat(ownEntries...), filepath.Base(path)) {
			return true
		}
	}
	return false
}

// folder is a store's place on a file system. Tests supply one that fails.
type folder struct {
	fs  vfs.FS
	dir string
}

func (f folder) path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

// damaged reports that the files are wrong. It does not wrap its cause,
// which callers could take for the end of a stream.
func (f folder) damaged(cause error) error {
	firstLine, _, _ := strings.Cut(cause.Error(), "\n")
	return fmt.Errorf("the store %s is %w (%s); restore it from a backup, or ingest into a new folder", f.dir, ErrDamaged, firstLine)
}

// unreadable explains a failed read: the system refused, or else the files are wrong.
func (f folder) unreadable(cause error) error {
	if errno, ok := errors.AsType[syscall.Errno](cause); ok && errno != syscall.ENOENT {
		return fmt.Errorf("reading the store %s: %w", f.dir, cause)
	}
	return f.damaged(cause)
}

func (f folder) unwritable(cause error) error {
	return fmt.Errorf("writing to the store %s: %w", f.dir, cause)
}

func (f folder) missing() error {
	return fault.Usage.Errorf("there is no store at %s; make one with kith ingest", f.dir)
}

// isStore tells a store from a folder that is empty or absent, and refuses any other.
func (f folder) isStore() (bool, error) {
	names, err := f.fs.List(f.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, syscall.ENOTDIR):
		return false, fault.Usage.Errorf("--store %s is not a folder", f.dir)
	case err != nil:
		return false, err
	case slices.Contains(names, markerFile):
		return true, nil
	case slices.Contains(names, headFile) && slices.Contains(names, gateFile) && slices.Contains(names, readersFile):
		return false, f.damaged(errors.New(markerFile + " is missing"))
	}
	for _, name := range names {
		if name != "lost+found" && name != ".DS_Store" { // what systems put in any volume or folder
			return false, fault.Usage.Errorf("%s is not a store and holds other files, such as %s; give --store a new or empty folder", f.dir, name)
		}
	}
	return false, nil
}

func (f folder) syncDir(dir string) error {
	d, err := f.fs.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// remove takes away the store's own entries and no others, in an order that
// leaves an empty store or an empty folder after any crash.
func (f folder) remove() error {
	for _, names := range ownEntries {
		for _, name := range names {
			if err := f.fs.RemoveAll(f.path(name)); err != nil {
				return err
			}
		}
		if err := f.syncDir(f.dir); err != nil {
			return err
		}
	}
	return nil
}
