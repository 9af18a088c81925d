package shard

import (
	"errors"
	"runtime/debug"
	"sync"

	"kith.example/kith.git/internal/budget"
)

// Space shares a budget between arrays that stay mapped, the workers' windows
// on those that do not, and the Go heap.
type Space struct {
	budget  budget.Budget
	heap    int64
	windows []*window
	saving  bool

	mu     sync.Mutex
	room   int64 // bytes that arrays may still keep mapped
	arrays map[*array]bool
}

// NewSpace takes over a budget until Close.
func NewSpace(b budget.Budget) *Space {
	const (
		// Pieces gathered through a larger window would be read no faster.
		largestWindow = 384 << 20
		largestHeap   = 1 << 30
	)
	working, threads := b.Working(), int64(b.Threads)
	window := min(working/2/threads, largestWindow)
	s := &Space{budget: b, heap: min(working/4, largestHeap), arrays: map[*array]bool{}}
	s.room = working - s.heap - window*threads
	for range threads {
		s.windows = append(s.windows, newWindow(window))
	}
	b.Enforce(working - s.heap)
	debug.FreeOSMemory() // what earlier stages left would count twice
	return s
}

// Workers returns the number of workers.
func (s *Space) Workers() int { return len(s.windows) }

// Heap returns the bytes that callers may hold in ordinary slices.
func (s *Space) Heap() int64 { return s.heap }

// ExpectSave says whether arrays will be saved after the next sweep. Their checksums
// are then taken as they are written, which would slow every sweep by a tenth.
func (s *Space) ExpectSave(expected bool) { s.saving = expected }

// Close frees every array of the space.
func (s *Space) Close() error {
	var errs []error
	for a := range s.arrays {
		errs = append(errs, a.close())
	}
	for _, w := range s.windows {
		errs = append(errs, w.close())
	}
	s.budget.Enforce(0)
	return errors.Join(errs...)
}

// Fits reports whether so many more bytes could stay mapped.
func (s *Space) Fits(size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return size <= s.room
}

// admit registers an array, and grants it room if it wants that and there is any.
func (s *Space) admit(a *array, wantRoom bool) (granted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrays[a] = true
	if granted = wantRoom && a.size <= s.room; granted {
		s.room -= a.size
	}
	return granted
}

func (s *Space) dismiss(a *array) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.arrays, a)
	s.room += int64(len(a.mapped))
}
