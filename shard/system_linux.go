package shard

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/budget"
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
	return unix.Linkat(unix.AT_FDCWD, pathOf(f), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

func pathOf(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

// openDirect opens a file again for direct I/O, or returns nil.
func openDirect(f *os.File) *os.File {
	direct, _ := os.OpenFile(pathOf(f), os.O_RDWR|unix.O_DIRECT, 0)
	return direct
}

// availableMemory returns what other processes leave of the machine or the container.
func availableMemory() int64 {
	info, _ := os.ReadFile("/proc/meminfo")
	_, line, _ := strings.Cut(string(info), "MemAvailable:")
	var kibibytes int64
	if _, err := fmt.Sscan(line, &kibibytes); err != nil {
		return budget.Machine()
	}
	return min(kibibytes<<10, budget.Machine())
}
