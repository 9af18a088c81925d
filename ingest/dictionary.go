package ingest

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/name"
)

// dictionary gives names provisional ids, from 0, for several workers at once.
// Finding a name takes no lock. Methods other than resolve need it to themselves.
//
// It keeps fingerprints and not names, so a lookup misses the cache once and a
// long name takes no more room than a short one. A number's fingerprint is exact.
// That of a text is 95 bits of two hashes under keys that no file can foresee: the
// chance that any two of a billion names share one is below one in 10^10.
type dictionary struct {
	limit int64 // bytes
	cells []cell
	seeds [2]maphash.Seed
	salt  uint64

	inserting sync.Mutex
	names     int
}

// cell holds a fingerprint and, in the low half of its tail, an id. The tail is
// written last, and is zero only in an empty cell.
type cell struct{ head, tail atomic.Uint64 }

type fingerprint struct{ head, tail uint64 }

const (
	// lookups is how many names are looked up together, so that their cache misses overlap.
	lookups    = 256
	cellBytes  = 16
	firstCells = 1 << 10
	mostCells  = 1 << 31
	// The high half of a tail is odd for a text, and this for a number.
	numberTail = 2 << 32
)

func newDictionary(limit int64) *dictionary {
	return &dictionary{limit: limit, cells: make([]cell, firstCells), seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, salt: rand.Uint64()}
}

func (d *dictionary) home(head uint64) int {
	at, _ := bits.Mul64(head, uint64(len(d.cells)))
	return int(at)
}

// resolve finds or adds up to lookups names, and appends the places of those that
// it added. If they might not fit it adds none, and returns false.
func (d *dictionary) resolve(names *name.List, ids []uint32, added []uint8) (_ []uint8, ok bool) {
	var (
		prints [lookups]fingerprint
		tails  [lookups]uint64
		missed [lookups]uint8
	)
	for i, ref := range names.Refs {
		if ref.IsNumber() {
			prints[i] = fingerprint{name.HashNumber(uint64(ref) ^ d.salt), numberTail}
		} else {
			text := names.Bytes(ref)
			prints[i] = fingerprint{maphash.Bytes(d.seeds[0], text), (maphash.Bytes(d.seeds[1], text) | 1) << 32}
		}
	}
	for i := range prints[:len(ids)] {
		tails[i] = d.cells[d.home(prints[i].head)].tail.Load()
	}
	misses := 0
	for i, p := range prints[:len(ids)] {
		tail := tails[i]
		if at := d.home(p.head); !d.cells[at].holds(p, tail) {
			if _, tail = d.probe(p, at); tail == 0 {
				missed[misses] = uint8(i)
				misses++
			}
		}
		ids[i] = uint32(tail)
	}
	if misses == 0 {
		return added, true
	}
	d.inserting.Lock()
	defer d.inserting.Unlock()
	if 10*(d.names+misses) > 7*len(d.cells) {
		return added, false
	}
	for _, i := range missed[:misses] {
		c, tail := d.probe(prints[i], d.home(prints[i].head))
		if tail == 0 {
			tail, added = prints[i].tail|uint64(d.names), append(added, i)
			c.head.Store(prints[i].head)
			c.tail.Store(tail)
			d.names++
		}
		ids[i] = uint32(tail)
	}
	return added, true
}

func (c *cell) holds(p fingerprint, tail uint64) bool {
	return tail>>32<<32 == p.tail && c.head.Load() == p.head
}

// probe returns the first cell from at on that is empty or has the fingerprint.
func (d *dictionary) probe(p fingerprint, at int) (c *cell, tail uint64) {
	for ; ; at++ {
		if at == len(d.cells) {
			at = 0
		}
		c = &d.cells[at]
		if tail = c.tail.Load(); tail == 0 || c.holds(p, tail) {
			return c, tail
		}
	}
}

func (d *dictionary) mostCells() int { return int(min(d.limit/cellBytes, mostCells)) }

// grow makes more cells, if the limit has room for them beside the old ones.
func (d *dictionary) grow() bool {
	old, size := d.cells, 3*len(d.cells)
	if 3*size > d.mostCells() { // there will be no room for another step
		size = d.mostCells() - len(old)
	}
	if 4*size < 5*len(old) {
		return false
	}
	d.cells = budget.Alloc[cell](size)
	for i := range old {
		if tail := old[i].tail.Load(); tail != 0 {
			head := old[i].head.Load()
			c, _ := d.probe(fingerprint{head, tail >> 32 << 32}, d.home(head))
			c.head.Store(head)
			c.tail.Store(tail)
		}
	}
	return true
}

// reset forgets the names, and takes all the cells that the limit allows.
func (d *dictionary) reset() {
	if d.names = 0; len(d.cells) >= d.mostCells() {
		clear(d.cells)
		return
	}
	d.release()
	d.cells = budget.Alloc[cell](d.mostCells())
}

// release drops the cells. Many are collected at once, because the next step is
// about to ask for as much.
func (d *dictionary) release() {
	large := len(d.cells)*cellBytes > 16<<20
	if d.cells = nil; large {
		runtime.GC()
	}
}
