// Package budget says how much memory, how many threads and which disk a job
// may use.
package budget

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/raw"
)

const (
	// Least is the smallest budget that every command works in.
	Least = 128 << 20
	// overhead is set aside for the program's code, the Go runtime and Pebble.
	overhead = 40 << 20
	// perThread is the least working memory that is worth a thread.
	perThread = 32 << 20
)

// Budget is what one job may use. Its stages run one after another, and each
// may take all of Working.
type Budget struct {
	Memory  int64  // peak resident set of the whole process, in bytes
	Threads int    // workers that compute at the same time
	TempDir string // where spills go; empty means the system's folder
}

// New checks a budget, and fills what is zero from the machine and its container.
func New(bytes int64, threads int, tempDir string) (Budget, error) {
	if bytes == 0 {
		bytes = max(Machine()/2, Least)
	}
	if bytes < Least {
		return Budget{}, fault.Usage.Errorf("--memory %s is too small; the least that works is %s", Size(bytes), Size(Least))
	}
	if threads < 0 {
		return Budget{}, fault.Usage.Errorf("--threads must be 1 or more")
	}
	if threads == 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	if tempDir != "" {
		if info, err := os.Stat(tempDir); err != nil || !info.IsDir() {
			return Budget{}, fault.Usage.Errorf("--temp-dir %s is not a folder", tempDir)
		}
	}
	b := Budget{Memory: bytes, TempDir: tempDir}
	b.Threads = min(threads, int(b.Working()/perThread))
	return b, nil
}

// Machine returns the memory of the machine, or of the container if that is less.
func Machine() int64 {
	total := memory.TotalMemory()
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		total = min(total, limit)
	}
	return int64(total)
}

// Working returns the bytes that a stage may hold in its buffers. An eighth of
// the budget stays free for garbage that is not yet collected.
func (b Budget) Working() int64 { return b.Memory - b.Memory/8 - overhead }

// Enforce has the garbage collector keep the heap within the budget, less the
// bytes that are mapped outside the heap, where it cannot see them.
func (b Budget) Enforce(mapped int64) {
	debug.SetMemoryLimit(max(b.Memory-mapped-overhead/2, overhead/2))
}

// TempFile returns a file without a name, so that no crash leaves it behind.
func (b Budget) TempFile() (*os.File, error) {
	f, err := os.CreateTemp(b.TempDir, ".kith-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// FreeDisk returns the bytes that can still be written in a folder.
func FreeDisk(dir string) (int64, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, fmt.Errorf("free space in %s: %w", dir, err)
	}
	return int64(fs.Bavail * uint64(fs.Bsize)), nil
}

// Alloc makes a large slice on huge pages where the system has them, which
// saves most page faults and TLB misses.
func Alloc[T any](n int) []T {
	s := make([]T, n)
	Huge(raw.Bytes(s))
	return s
}
