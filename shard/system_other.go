//go:build !linux

package shard

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/budget"
)

func mapPiece(f *os.File, offset, n int64) ([]byte, error) {
	return unix.Mmap(int(f.Fd()), offset, int(n), unix.PROT_READ, unix.MAP_SHARED)
}

func prefetch(*os.File, int64, int64) {}

func linkableTempFile(b budget.Budget) (*os.File, error) { return b.TempFile() }

func link(*os.File, string) error { return errors.ErrUnsupported }

func openDirect(*os.File) *os.File { return nil }

func availableMemory() int64 { return budget.Machine() }
