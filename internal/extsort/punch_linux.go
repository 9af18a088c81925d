package extsort

import (
	"os"

	"golang.org/x/sys/unix"
)

// Punch frees the disk under a stretch of a file. A refusal only costs space.
func Punch(f *os.File, from, end int64) {
	if end > from {
		_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, from, end-from)
	}
}
