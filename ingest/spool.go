package ingest

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
)

// spool is a temporary file that workers append to.
type spool struct {
	budget budget.Budget
	mutex  sync.Mutex
	file   *os.File
	end    int64
}

// append writes some slices one after another, and returns where they start.
func (s *spool) append(parts ...[]byte) (offset int64, err error) {
	s.mutex.Lock()
	if s.file == nil {
		s.file, err = s.budget.TempFile()
	}
	offset = s.end
	for _, part := range parts {
		s.end += int64(len(part))
	}
	file := s.file
	s.mutex.Unlock()
	for at, i := offset, 0; err == nil && i < len(parts); i++ {
		_, err = file.WriteAt(parts[i], at)
		at += int64(len(parts[i]))
	}
	if err != nil {
		return 0, fmt.Errorf("spilling (--temp-dir chooses the disk): %w", err)
	}
	return offset, nil
}

func (s *spool) size() int64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.end
}

func (s *spool) read(into []byte, offset int64) error {
	if len(into) == 0 {
		return nil
	}
	if _, err := s.file.ReadAt(into, offset); err != nil {
		return fmt.Errorf("reading a spill back: %w", err)
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
	s.file, s.end = nil, 0
}

// spooledArcs is some arcs of a graph, between ids.
type spooledArcs struct {
	ends    []uint32
	keys    []uint64
	weights []curve.Weight // empty if all are One
}

// eachSpooled has workers visit the arcs of a graph's epochs, once.
func (j *job) eachSpooled(g *graph, visit func(worker int, arcs *spooledArcs) error) error {
	var table []uint32
	buffers := make([]spooledArcs, j.budget.Threads)
	for _, e := range g.epochs {
		if cap(table) < e.names {
			table = budget.Alloc[uint32](e.names + e.names/8)
		}
		if err := j.slots.load(table[:e.names], e.slot); err != nil {
			return err
		}
		err := parallel.Each(j.ctx, len(buffers), len(e.blocks), func(worker, i int) error {
			a := &buffers[worker]
			if err := a.load(&j.spool, e.blocks[i], table); err != nil {
				return err
			}
			return visit(worker, a)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *spooledArcs) load(from *spool, b arcBlock, table []uint32) error {
	n := int(b.arcs)
	a.ends, a.weights = slices.Grow(a.ends[:0], 2*n)[:2*n], a.weights[:0]
	if b.weighted {
		a.weights = slices.Grow(a.weights, n)[:n]
	}
	if err := from.read(raw.Bytes(a.ends), b.offset); err != nil {
		return err
	}
	if err := from.read(raw.Bytes(a.weights), b.offset+8*int64(n)); err != nil {
		return err
	}
	extsort.Punch(from.file, b.offset, b.offset+8*int64(n+len(a.weights)))
	for i, provisional := range a.ends {
		a.ends[i] = table[provisional]
	}
	a.keys = arcKeys(a.keys, a.ends, b.undirected)
	return nil
}
