package extsort

import (
	"context"
	"runtime"
	"sync"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/raw"
)

const (
	leastPage, mostPage = 4 << 10, 1 << 20
	mostSlab            = 64 << 20
)

// pool is the memory of one sorter.
type pool[T Item] struct {
	ctx     context.Context
	workers int
	lanes   []lane[T]
	// deepen gives items their keys at a greater depth. It is nil for numbers.
	deepen func(items []T, depth int)

	pageSize     int
	capacity     int // bytes that full pages may take
	largestPiece int // items that one worker may sort at once

	mutex     sync.Mutex
	pages     [][]byte // all pages by number
	free      []int
	full      []filled[T]
	held      int // bytes in full pages
	slab      []byte
	allocated int
}

// filled is a page and the items at its start.
type filled[T Item] struct {
	number int
	items  []T
}

// lane is what belongs to one worker.
type lane[T Item] struct {
	filled[T]
	page []byte // nil until the worker adds something
	tail int    // where the records at the end of the page start

	piece, scratch []T
	block, plain   []byte
	_              [64]byte // keeps lanes on separate cache lines
}

// resize shares out the memory. Each worker has an open page, a piece, its
// scratch and a block: under a sixth of it in all. Bucket starts take a fiftieth.
func (p *pool[T]) resize(memory int64) {
	share := max(int(memory)/(32*p.workers), leastPage)
	if len(p.pages) == 0 {
		p.pageSize = min(share, mostPage) &^ (leastPage - 1)
	}
	p.largestPiece = max(share/2, p.pageSize) / raw.Size[T]()
	p.capacity = max(int(memory)-int(memory)/50-p.workers*(2*p.pageSize+3*p.largestPiece*raw.Size[T]()), 16*p.pageSize)
}

// retire moves a worker's page to the full ones.
func (p *pool[T]) retire(l *lane[T]) {
	if l.page != nil {
		p.full = append(p.full, l.filled)
		p.held += len(l.page)
		l.page, l.items, l.tail = nil, nil, 0
	}
}

// open gives a worker an empty page of at least size bytes.
func (p *pool[T]) open(l *lane[T], size int) {
	if len(p.free) == 0 {
		p.free = append(p.free, len(p.pages))
		p.pages = append(p.pages, nil)
	}
	l.number, p.free = p.free[len(p.free)-1], p.free[:len(p.free)-1]
	switch {
	case size > p.pageSize:
		// The page that this displaces is kept for others.
		if old := p.pages[l.number]; old != nil {
			p.free = append(p.free, l.number)
			l.number = len(p.pages)
			p.pages = append(p.pages, nil)
		}
		p.pages[l.number] = make([]byte, (size+15)&^15)
	case p.pages[l.number] == nil:
		p.pages[l.number] = p.cut()
	}
	l.page = p.pages[l.number]
	l.items, l.tail = raw.As[T](l.page)[:0], len(l.page)
}

// cut takes a new page from slabs that double in size, so that a small sort
// stays small and a large one lies on huge pages.
func (p *pool[T]) cut() []byte {
	if len(p.slab) == 0 {
		pages := max(min(p.allocated, mostSlab, p.capacity-p.allocated)/p.pageSize, 1)
		p.slab = budget.Alloc[byte](pages * p.pageSize)
		p.allocated += len(p.slab)
	}
	page := p.slab[:p.pageSize:p.pageSize]
	p.slab = p.slab[p.pageSize:]
	return page
}

// drainFull sorts the full pages into a sink and frees them.
func (p *pool[T]) drainFull(out sink[T]) error {
	parts := make([][]T, len(p.full))
	for i, f := range p.full {
		parts[i] = f.items
	}
	err := p.drain(parts, 0, out)
	for _, f := range p.full {
		if len(p.pages[f.number]) > p.pageSize {
			p.pages[f.number] = nil
		}
		p.free = append(p.free, f.number)
	}
	p.full, p.held = p.full[:0], 0
	return err
}

// drainAll is drainFull with the open pages too. No worker may be adding.
func (p *pool[T]) drainAll(out sink[T]) error {
	for i := range p.lanes {
		p.retire(&p.lanes[i])
	}
	return p.drainFull(out)
}

// release drops the memory. A large amount is collected at once, because the
// next stage is about to ask for as much.
func (p *pool[T]) release() {
	large := p.allocated >= 16<<20
	clear(p.lanes)
	p.pages, p.free, p.full, p.slab, p.held, p.allocated = nil, nil, nil, nil, 0, 0
	if large {
		runtime.GC()
	}
}
