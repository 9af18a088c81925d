package extsort

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/parallel"
)

// blocksInMemory is how many blocks fit in the pages at first. Half of
// them may straddle the end of a round of the merge, one for each run.
const blocksInMemory = 1024

const (
	largestBlock = 256 << 10
	indexBytes   = 64 // about what a block takes in memory
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// block is a sorted stretch of a run, on disk.
type block[K cmp.Ordered] struct {
	first  K
	offset int64
	size   int32 // bytes on disk
	cost   int32 // bytes in pages
	left   int32 // items that the merge has yet to take
	run    int32
	sum    uint32
}

// codec writes and reads the blocks of one kind of sorter.
type codec[T Item, K cmp.Ordered] struct {
	// encode puts some leading items into the worker's block buffer, and
	// describes them by first, cost and left.
	encode func(worker int, items []T) block[K]
	// load adds the items that are left in the worker's block buffer to the
	// pages, as far as they do not pass the bound. It returns how many remain.
	load func(worker, left int, bound *K) (int, error)
}

// sorter is a pool that overflows to disk.
type sorter[T Item, K cmp.Ordered] struct {
	pool[T]
	codec     codec[T, K]
	budget    budget.Budget
	blockCost int
	indexed   int // blocks when their cost was last raised
	merging   bool
	failure   error

	fileMutex sync.Mutex
	file      *os.File
	end       int64
	blocks    []block[K]
	runs      int32
}

func (s *sorter[T, K]) init(ctx context.Context, b budget.Budget, memory int64, c codec[T, K]) {
	s.ctx, s.workers, s.lanes = ctx, b.Threads, make([]lane[T], b.Threads)
	s.codec, s.budget = c, b
	s.resize(memory)
	s.blockCost = min(max(s.capacity/blocksInMemory, 1<<10), largestBlock)
}

// Limit changes the memory that the sorter may hold, and spills what it holds
// if that is too much. No worker may be adding.
func (s *sorter[T, K]) Limit(memory int64) error {
	if s.resize(memory); s.failure == nil && s.allocated > s.capacity {
		s.failure = s.drainAll(s.newRun())
		s.release()
		s.resize(memory)
	}
	return s.failure
}

// Disk returns the bytes that have spilled. Workers may be adding.
func (s *sorter[T, K]) Disk() int64 {
	s.fileMutex.Lock()
	defer s.fileMutex.Unlock()
	return s.end
}

// turn replaces a worker's page by an empty one of at least size bytes.
func (s *sorter[T, K]) turn(l *lane[T], size int) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.retire(l)
	if s.failure == nil && !s.merging && s.held+size > s.capacity {
		s.failure = s.drainFull(s.newRun())
	}
	if s.failure == nil {
		s.open(l, size)
	}
	return s.failure
}

// newRun returns a sink that writes a run.
func (s *sorter[T, K]) newRun() sink[T] {
	// The index of blocks stays in memory. When it has grown, later blocks are larger,
	// at the price of merging fewer runs at once.
	if len(s.blocks)-s.indexed > s.capacity/(16*indexBytes) {
		s.indexed, s.blockCost = len(s.blocks), max(s.blockCost, min(s.blockCost*3/2, s.capacity/64, largestBlock))
	}
	run := s.runs
	s.runs++
	return sink[T]{prepare: func(worker int, piece []T) error {
		for len(piece) > 0 {
			b := s.codec.encode(worker, piece)
			b.run, piece = run, piece[b.left:]
			if err := s.write(b, s.lanes[worker].block); err != nil {
				return fmt.Errorf("spilling a sort (--temp-dir chooses the disk): %w", err)
			}
		}
		return nil
	}}
}

func (s *sorter[T, K]) write(b block[K], data []byte) (err error) {
	b.size, b.sum = int32(len(data)), crc32.Checksum(data, castagnoli)
	s.fileMutex.Lock()
	if s.file == nil {
		s.file, err = s.budget.TempFile()
	}
	b.offset = s.end
	s.end += int64(len(data))
	s.blocks = append(s.blocks, b)
	file := s.file
	s.fileMutex.Unlock()
	if err == nil {
		_, err = file.WriteAt(data, b.offset)
	}
	return err
}

// each hands all items to commit in order, and closes the sorter.
func (s *sorter[T, K]) each(commit func(piece []T) error) error {
	defer s.Close()
	if s.failure != nil {
		return s.failure
	}
	if s.runs == 0 {
		return s.drainAll(sink[T]{commit: commit})
	}
	if err := s.drainAll(s.newRun()); err != nil {
		return err
	}
	s.merging = true
	fanIn := int32(max(s.capacity/s.blockCost/2, 2))
	for oldest := int32(0); s.runs-oldest > fanIn; {
		oldest += min(fanIn, s.runs-oldest-fanIn+1)
		if err := s.merge(s.takeRuns(oldest), s.newRun()); err != nil {
			return err
		}
	}
	return s.merge(s.takeRuns(s.runs), sink[T]{commit: commit})
}

// takeRuns removes the blocks of the runs before end, and returns them.
func (s *sorter[T, K]) takeRuns(end int32) []block[K] {
	n := 0
	for n < len(s.blocks) && s.blocks[n].run < end {
		n++
	}
	taken := s.blocks[:n:n]
	s.blocks = s.blocks[n:]
	return taken
}

// merge loads blocks in the order of their first keys, in rounds that fill the pages.
// A round hands on only the items up to the first key of the next block.
func (s *sorter[T, K]) merge(blocks []block[K], out sink[T]) error {
	slices.SortFunc(blocks, func(a, b block[K]) int { return cmp.Compare(a.first, b.first) })
	var round []block[K]
	for len(blocks) > 0 {
		cost := 0
		for _, b := range round {
			cost += int(b.cost)
		}
		for first := true; len(blocks) > 0 && (first || cost+int(blocks[0].cost) <= s.capacity); first = false {
			cost += int(blocks[0].cost)
			round, blocks = append(round, blocks[0]), blocks[1:]
		}
		var bound *K
		if len(blocks) > 0 {
			bound = &blocks[0].first
		}
		slices.SortFunc(round, func(a, b block[K]) int { return cmp.Compare(a.offset, b.offset) })
		err := parallel.Each(s.ctx, s.workers, len(round), func(worker, i int) error { return s.read(worker, &round[i], bound) })
		if err != nil {
			return err
		}
		round = s.discardUsed(round)
		if err := s.drainAll(out); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter[T, K]) read(worker int, b *block[K], bound *K) error {
	l := &s.lanes[worker]
	l.block = slices.Grow(l.block[:0], int(b.size))[:b.size]
	if _, err := s.file.ReadAt(l.block, b.offset); err != nil {
		return fmt.Errorf("reading a spill back: %w", err)
	}
	if crc32.Checksum(l.block, castagnoli) != b.sum {
		return errors.New("the disk returned other bytes than a sort had spilled to it")
	}
	left, err := s.codec.load(worker, int(b.left), bound)
	b.left = int32(left)
	return err
}

// discardUsed frees the disk under the blocks that have nothing left, and
// returns the others. The blocks are in the order of their offsets.
func (s *sorter[T, K]) discardUsed(blocks []block[K]) []block[K] {
	var from, end int64
	for _, b := range blocks {
		if b.left > 0 {
			continue
		}
		if b.offset != end {
			Punch(s.file, from, end)
			from = b.offset
		}
		end = b.offset + int64(b.size)
	}
	Punch(s.file, from, end)
	return slices.DeleteFunc(blocks, func(b block[K]) bool { return b.left == 0 })
}

// Close gives back the memory and the disk. It may be called more than once.
func (s *sorter[T, K]) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
	s.file, s.blocks, s.runs, s.end = nil, nil, 0, 0
	s.release()
}
