package shard

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"kith/internal/budget"
)

func mapPiece(f *os.File, offset, n int64) ([]byte, error) {
	return unix.Mmap(int(f.Fd()), offset, int(n), unix.PROT_READ, unix.MAP_SHARED|unix.MAP_POPULATE)
}

// prefetch starts reading a stretch of a file. The kernel serves only a
// read-ahead window's worth of each request.
func prefetch(f *os.File, offset, n int64) {
	const step = 1 << 20
	for end := offset + n; offset < end; offset += step {
		_ = unix.Fadvise(int(f.Fd()), offset, min(step, end-offset), unix.FADV_WILLNEED)
	}
}

// linkableTempFile returns a file without a name that link can name later,
// where the filesystem allows that.
func linkableTempFile(b budget.Budget) (*os.File, error) {
	if f, err := os.OpenFile(cmp.Or(b.TempDir, os.TempDir()), os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return f, nil
	}
	return b.TempFile()
}

func link(f *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", f.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}
