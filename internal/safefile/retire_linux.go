package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// retire waits until a stretch of a file is written, drops it from the cache, and
// starts writing all that follows. A write error that it reports, a later sync would not.
func retire(f *os.File, offset, n int64) error {
	fd := int(f.Fd())
	_ = unix.SyncFileRange(fd, offset, 0, unix.SYNC_FILE_RANGE_WRITE)
	err := unix.SyncFileRange(fd, offset, n, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT)
	_ = unix.Fadvise(fd, offset, n, unix.FADV_DONTNEED)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
