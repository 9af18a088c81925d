package ingest

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

const (
	bitmapPageBits  = 15
	bitmapPageWords = 1 << bitmapPageBits / 64
	bitmapPageBytes = 10*bitmapPageWords + 8
)

// bitmap is a set of numbers below curve.MaxNodes, which takes memory only for
// the stretches that hold any.
type bitmap struct {
	pages [curve.MaxNodes >> bitmapPageBits]atomic.Pointer[bitmapPage]
	mutex sync.Mutex
	spare int64 // bytes that further pages may take
	used  int
}

type bitmapPage struct {
	words  [bitmapPageWords]atomic.Uint64
	before [bitmapPageWords]uint16 // numbers in the page's earlier words
	first  uint32                  // numbers in earlier pages
}

// draft is one worker's additions to a bitmap. Workers that wrote to the same
// words would spend most of their time passing cache lines to and fro.
type draft struct {
	pages [curve.MaxNodes >> bitmapPageBits]*[bitmapPageWords]uint64
	slab  [][bitmapPageWords]uint64
	used  int
	most  int // pages; other numbers go straight to the bitmap
	added int // since the last merge
	// full stands in for every page that has all its numbers. In a large graph
	// most soon do, and then they no longer miss the cache.
	full [bitmapPageWords]uint64
}

// add puts in names that are small numbers, by way of a draft. It stops, and
// returns false, at the first that is not or for which there is no memory.
func (m *bitmap) add(d *draft, refs []name.Ref) bool {
	if d.added += len(refs); d.added > max(d.used, 32)<<bitmapPageBits {
		m.merge(d)
	}
	for refs = d.add(refs); len(refs) > 0; refs = d.add(refs[1:]) {
		n := refs[0]
		if n >= curve.MaxNodes {
			return false
		}
		page := m.pages[n>>bitmapPageBits].Load()
		if page == nil {
			if page = m.newPage(n); page == nil {
				return false
			}
		}
		if word, bit := &page.words[n/64%bitmapPageWords], uint64(1)<<(n%64); word.Load()&bit == 0 {
			word.Or(bit)
		}
		if d.used < d.most {
			if len(d.slab) == 0 {
				d.slab = budget.Alloc[[bitmapPageWords]uint64](min(d.used+1, d.most-d.used))
			}
			d.pages[n>>bitmapPageBits], d.slab, d.used = &d.slab[0], d.slab[1:], d.used+1
		}
	}
	return true
}

// add puts in the leading names that the draft has pages for, and returns the rest.
//
//go:noinline
func (d *draft) add(refs []name.Ref) []name.Ref {
	for i, n := range refs {
		if n >= curve.MaxNodes {
			return refs[i:]
		}
		page := d.pages[n>>bitmapPageBits]
		if page == nil {
			return refs[i:]
		}
		page[n/64%bitmapPageWords] |= 1 << (n % 64)
	}
	return nil
}

// merge takes in a draft.
func (m *bitmap) merge(d *draft) {
	d.added = 0
	for i, words := range &d.pages {
		if words == nil || words == &d.full {
			continue
		}
		page, all := m.pages[i].Load(), ^uint64(0)
		for w, word := range words {
			all &= page.words[w].Or(word) | word
		}
		if all == ^uint64(0) {
			d.pages[i] = &d.full
		}
	}
}

func (m *bitmap) newPage(n name.Ref) *bitmapPage {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	page := &m.pages[n>>bitmapPageBits]
	if page.Load() == nil && m.spare >= bitmapPageBytes {
		m.spare -= bitmapPageBytes
		m.used++
		page.Store(new(bitmapPage))
	}
	return page.Load()
}

// seal prepares rank, and returns the size of the set.
func (m *bitmap) seal() (size uint32) {
	for i := range m.pages {
		if page := m.pages[i].Load(); page != nil {
			page.first = size
			for w := range page.words {
				page.before[w] = uint16(size - page.first)
				size += uint32(bits.OnesCount64(page.words[w].Load()))
			}
		}
	}
	return size
}

// rank returns how many numbers of the set are below n, which is one of them.
func (m *bitmap) rank(n uint32) uint32 {
	page, w := m.pages[n>>bitmapPageBits].Load(), n/64%bitmapPageWords
	return page.first + uint32(page.before[w]) + uint32(bits.OnesCount64(page.words[w].Load()&(1<<(n%64)-1)))
}

// noNumber is what next returns at the end. It is above every name.Ref in use.
const noNumber = ^name.Ref(0)

// next returns the least number of the set from n up.
func (m *bitmap) next(n name.Ref) name.Ref {
	for n < curve.MaxNodes {
		page := m.pages[n>>bitmapPageBits].Load()
		if page == nil {
			n = n | (1<<bitmapPageBits - 1) + 1
		} else if word := page.words[n/64%bitmapPageWords].Load() >> (n % 64); word == 0 {
			n = n | 63 + 1
		} else {
			return n + name.Ref(bits.TrailingZeros64(word))
		}
	}
	return noNumber
}

// below returns how many numbers of a set of that size are below any n.
func (m *bitmap) below(n, size uint32) uint32 {
	if next := m.next(name.Ref(n)); next != noNumber {
		return m.rank(uint32(next))
	}
	return size
}
