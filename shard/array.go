package shard

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/raw"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// array is a stretch of bytes that is either mapped whole or a file.
type array struct {
	space  *Space
	size   int64
	mapped []byte
	file   *os.File
	direct *os.File // the same file past the kernel's cache, or nil

	mu sync.Mutex
	// written holds the checksum of each write to the file, by offset, so that saving
	// the array does not have to read it back. It is nil once a write has gone without.
	written map[int64]Extent
	// saved says that a checkpoint shares the file, which must then not change.
	saved bool
}

// mostOnHeap is the size up to which the calls to map an array cost more than using it.
const mostOnHeap = 64 << 10

// newArray returns zeroed bytes, in memory if wantRoom is set and they fit.
func (s *Space) newArray(size int64, wantRoom bool) (*array, error) {
	a := &array{space: s, size: max(size, 1)}
	if !s.admit(a, wantRoom) {
		return a, a.newFile()
	}
	if a.size <= mostOnHeap {
		a.mapped = raw.Bytes(make([]uint64, (a.size+7)/8))[:a.size]
		return a, nil
	}
	var err error
	a.mapped, err = anonymous(a.size)
	return a, err
}

func anonymous(size int64) ([]byte, error) {
	b, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("mapping %s of memory: %w; try a smaller --memory", budget.Size(size), err)
	}
	budget.Huge(b)
	return b, nil
}

func (a *array) newFile() (err error) {
	if a.file, err = linkableTempFile(a.space.budget); err != nil {
		return err
	}
	a.written, a.saved = map[int64]Extent{}, false
	return a.file.Truncate(a.size)
}

// renew prepares the array to be overwritten.
func (a *array) renew() error {
	a.written = map[int64]Extent{}
	if !a.saved {
		return nil
	}
	bypassed := a.direct != nil
	err := errors.Join(a.closeFile(), a.newFile())
	if err == nil && bypassed {
		a.bypassCache()
	}
	return err
}

// adopt makes an array of a file that will not change, mapped if it fits.
func (s *Space) adopt(file *os.File, size int64) (*array, error) {
	a := &array{space: s, size: size, file: file}
	if !s.admit(a, size > 0) {
		return a, nil
	}
	var err error
	a.mapped, err = unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	return a, err
}

func (a *array) writeAt(b []byte, offset int64) error {
	if a.mapped != nil {
		copy(a.mapped[offset:], b)
		return nil
	}
	_, err := a.file.WriteAt(b, offset)
	return err
}

// noteExtent keeps the checksum of a write to the file, if a save is expected.
func (a *array) noteExtent(b []byte, offset int64) {
	extent := Extent{Offset: offset, Len: int64(len(b))}
	if a.space.saving {
		extent.Sum = crc32.Checksum(b, castagnoli)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.space.saving {
		a.written = nil
	} else if a.written != nil {
		a.written[offset] = extent
	}
}

func (a *array) closeFile() (err error) {
	for _, file := range []*os.File{a.file, a.direct} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	a.file, a.direct = nil, nil
	return err
}

func (a *array) close() error {
	if a == nil {
		return nil
	}
	a.space.dismiss(a)
	adopted := a.file != nil
	err := a.closeFile()
	if a.mapped != nil && (a.size > mostOnHeap || adopted) {
		err = errors.Join(err, unix.Munmap(a.mapped))
	}
	a.mapped = nil
	return err
}
