package store

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"
)

const temporaryPrefix = ".kith-temporary-store-"

// OpenTemporary makes a store in parent, or in the system's temporary folder,
// that syncs nothing and that Close removes. It also removes those of killed jobs.
func OpenTemporary(ctx context.Context, parent string, threads int) (*Store, error) {
	parent = cmp.Or(parent, os.TempDir())
	sweep(ctx, parent)
	dir, err := os.MkdirTemp(parent, temporaryPrefix)
	if err != nil {
		return nil, err
	}
	s, err := open(ctx, folder{unsyncedFS{vfs.Default}, dir}, Options{Create: true, Wait: true, Threads: threads})
	if err != nil {
		_ = os.Remove(dir)
		return nil, err
	}
	s.temporary = true
	return s, nil
}

// sweep removes this user's temporary stores that no process holds.
func sweep(ctx context.Context, parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		f := folder{unsyncedFS{vfs.Default}, filepath.Join(parent, entry.Name())}
		var stat unix.Stat_t
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), temporaryPrefix) || unix.Lstat(f.dir, &stat) != nil || int(stat.Uid) != os.Geteuid() {
			continue
		}
		// Until it has a job's file, a young folder may be one whose maker is about to lock it.
		if _, err := os.Stat(f.path(jobFile)); err != nil && time.Since(time.Unix(stat.Mtim.Unix())) < time.Minute {
			continue
		}
		if _, err := f.isStore(); err != nil {
			continue
		}
		if marker, err := f.lock(ctx, markerFile, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = f.remove()
			_ = os.Remove(f.dir)
			_ = marker.Close()
		}
	}
}

// unsyncedFS skips every sync.
type unsyncedFS struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func unsynced(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return unsyncedFile{file}, nil
}

func (u unsyncedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return unsynced(u.FS.Create(name, category))
}

func (u unsyncedFS) OpenDir(name string) (vfs.File, error) { return unsynced(u.FS.OpenDir(name)) }

func (unsyncedFile) Sync() error                { return nil }
func (unsyncedFile) SyncData() error            { return nil }
func (unsyncedFile) SyncTo(int64) (bool, error) { return true, nil }
