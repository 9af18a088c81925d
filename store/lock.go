package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
)

// All locks are flocks, which the kernel releases when their process dies.

var errLocked = errors.New("locked")

// lock opens one of the store's files and locks it until it is closed. The mode
// is that of flock(2); with LOCK_NB, a lock that is taken gives errLocked.
func (f folder) lock(ctx context.Context, name string, mode int) (file vfs.File, err error) {
	if mode&unix.LOCK_EX != 0 {
		file, err = f.fs.OpenReadWrite(f.path(name), vfs.WriteCategoryUnspecified)
	} else {
		file, err = f.fs.Open(f.path(name))
	}
	if err != nil || file.Fd() == vfs.InvalidFd {
		return file, err
	}
	// Polling, unlike a blocking call, ends when the context does.
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		switch err = unix.Flock(int(file.Fd()), mode|unix.LOCK_NB); {
		case err == nil:
			return file, nil
		case !errors.Is(err, unix.EWOULDBLOCK):
			err = fmt.Errorf("locking %s: %w", f.path(name), err)
		case mode&unix.LOCK_NB != 0:
			err = errLocked
		default:
			time.Sleep(pause)
			err = ctx.Err()
		}
		if err != nil {
			_ = file.Close()
			return nil, err
		}
	}
}

// claim makes the folder a store if that is allowed, and takes the job's lock.
func (f folder) claim(ctx context.Context, o Options) (vfs.File, error) {
	for {
		exists, err := f.isStore()
		if err != nil {
			return nil, err
		}
		if !exists && !o.Create {
			return nil, f.missing()
		}
		if err := f.fs.MkdirAll(f.dir, 0o777); err != nil {
			return nil, err
		}
		marker, err := f.lock(ctx, markerFile, unix.LOCK_EX|unix.LOCK_NB)
		if errors.Is(err, errLocked) {
			holder := "another process"
			if job := Running(f.dir); job != nil {
				holder = job.String()
			}
			if !o.Wait {
				return nil, fault.Busy.Errorf("the store %s is held by %s; try again later, or add --wait", f.dir, holder)
			}
			progress.Notef(ctx, "waiting for the store %s, held by %s", f.dir, holder)
			marker, err = f.lock(ctx, markerFile, unix.LOCK_EX)
		}
		// The job before this one removes a store that it could not fill.
		switch {
		case err == nil && !unlinked(marker):
			return marker, nil
		case err == nil:
			_ = marker.Close()
		case !exists || !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
}

func unlinked(file vfs.File) bool {
	var stat unix.Stat_t
	return file.Fd() != vfs.InvalidFd && unix.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink == 0
}
