package ingest

import (
	"bytes"
	"encoding/binary"
	"sync"
	"sync/atomic"

	"kith/internal/budget"
	"kith/internal/name"
)

// dictionary gives names provisional ids, from 0, for several workers at once.
// Finding a name takes no lock. Methods other than resolve need it to themselves.
//
// A cell holds 32 bits of a name's hash, which also choose the cell, and the
// place of its entry: 8 bits for the chunk and 24 for the offset in fours. An
// entry is 4 bytes of id, 2 of length and the name. A number has the length 0
// and 8 bytes.
type dictionary struct {
	limit  int64
	cells  []atomic.Uint64
	chunks [256][]byte // the first is not used, so that no cell in use is zero

	inserting sync.Mutex
	ends      [256]int
	last      int // the chunk being filled
	names     int
	bytes     int64 // of the cells and the chunks
}

const (
	// lookups is how many names are looked up together, so that their cache misses overlap.
	lookups     = 256
	entryHead   = 6
	mostChunk   = 64 << 20
	firstCells  = 1 << 12
	mostEntries = 4 << 30
)

func newDictionary(limit int64) *dictionary {
	return &dictionary{limit: min(limit, mostEntries), cells: make([]atomic.Uint64, firstCells), bytes: 8 * firstCells}
}

func (d *dictionary) home(hash uint32) int { return int(uint64(hash) * uint64(len(d.cells)) >> 32) }

func (d *dictionary) entry(cell uint64) []byte { return d.chunks[uint8(cell>>24)][cell&(1<<24-1)*4:] }

// resolve finds or adds up to lookups names. It returns false if it ran out of room.
func (d *dictionary) resolve(names *name.List, ids []uint32) bool {
	var (
		hashes [lookups]uint32
		cells  [lookups]uint64
		missed [lookups]uint8
	)
	for i := range names.Refs {
		hashes[i] = uint32(names.Hash(i) >> 32)
	}
	for i, hash := range hashes[:len(ids)] {
		cells[i] = d.cells[d.home(hash)].Load()
	}
	for i, hash := range hashes[:len(ids)] {
		if uint32(cells[i]>>32) != hash {
			cells[i], _ = d.probe(hash, d.home(hash))
		}
	}
	for i, cell := range cells[:len(ids)] {
		if cell != 0 {
			ids[i] = binary.LittleEndian.Uint32(d.entry(cell))
		}
	}
	misses := 0
	for i, cell := range cells[:len(ids)] {
		if cell == 0 || !holds(d.entry(cell), names, i) {
			missed[misses] = uint8(i)
			misses++
		}
	}
	if misses == 0 {
		return true
	}
	d.inserting.Lock()
	defer d.inserting.Unlock()
	for _, i := range missed[:misses] {
		var ok bool
		if ids[i], ok = d.insert(names, int(i), hashes[i]); !ok {
			return false
		}
	}
	return true
}

// probe returns the first cell from at on that is empty or has the hash.
func (d *dictionary) probe(hash uint32, at int) (cell uint64, where int) {
	for ; ; at++ {
		if at == len(d.cells) {
			at = 0
		}
		if cell = d.cells[at].Load(); cell == 0 || uint32(cell>>32) == hash {
			return cell, at
		}
	}
}

func holds(entry []byte, names *name.List, i int) bool {
	length, ref := int(binary.LittleEndian.Uint16(entry[4:])), names.Refs[i]
	if ref.IsNumber() {
		return length == 0 && binary.LittleEndian.Uint64(entry[entryHead:]) == uint64(ref)
	}
	return bytes.Equal(entry[entryHead:entryHead+length], names.Bytes(ref))
}

func (d *dictionary) insert(names *name.List, i int, hash uint32) (id uint32, ok bool) {
	cell, at := d.probe(hash, d.home(hash))
	for ; cell != 0; cell, at = d.probe(hash, at+1) {
		if holds(d.entry(cell), names, i) {
			return binary.LittleEndian.Uint32(d.entry(cell)), true
		}
	}
	var text []byte
	if ref := names.Refs[i]; !ref.IsNumber() {
		text = names.Bytes(ref)
	}
	size := entrySize(len(text))
	if d.crowded() || d.ends[d.last]+size > len(d.chunks[d.last]) && !d.nextChunk() {
		return 0, false
	}
	entry := d.chunks[d.last][d.ends[d.last]:]
	binary.LittleEndian.PutUint32(entry, uint32(d.names))
	binary.LittleEndian.PutUint16(entry[4:], uint16(len(text)))
	if copy(entry[entryHead:], text) == 0 {
		binary.LittleEndian.PutUint64(entry[entryHead:], uint64(names.Refs[i]))
	}
	d.cells[at].Store(uint64(hash)<<32 | uint64(d.last)<<24 | uint64(d.ends[d.last]/4))
	d.ends[d.last] += size
	d.names++
	return uint32(d.names - 1), true
}

func entrySize(length int) int {
	if length == 0 {
		length = 8
	}
	return (entryHead + length + 3) &^ 3
}

func (d *dictionary) crowded() bool { return 8*d.names >= 5*len(d.cells) }

// nextChunk moves on to an empty chunk. They double in size up to a part of the limit.
func (d *dictionary) nextChunk() bool {
	next := d.last + 1
	if d.chunks[next] == nil {
		size := min(max(2*int64(len(d.chunks[d.last])), 4*name.MaxLen), max(d.limit/16, 4*name.MaxLen), mostChunk)
		// An empty dictionary must take one round of lookups, however long the names.
		if d.bytes+size > d.limit && d.names >= lookups {
			return false
		}
		d.chunks[next] = budget.Alloc[byte](int(size))
		d.bytes += size
	}
	d.last = next
	return true
}

// grow makes more cells if they are what is short and the limit allows it: no
// more than the names that will fit need.
func (d *dictionary) grow() bool {
	if !d.crowded() {
		return false
	}
	var entries int64
	for _, end := range d.ends {
		entries += int64(end)
	}
	useful := d.limit / (entries/int64(len(d.cells)) + 8)
	size := int(min(3*int64(len(d.cells)), useful, (d.limit-d.bytes)/8))
	if 4*size < 5*len(d.cells) {
		return false
	}
	old := d.cells
	d.cells = budget.Alloc[atomic.Uint64](size)
	d.bytes += 8 * int64(size-len(old))
	for i := range old {
		if cell := old[i].Load(); cell != 0 {
			at := d.home(uint32(cell >> 32))
			for d.cells[at].Load() != 0 {
				at = (at + 1) % size
			}
			d.cells[at].Store(cell)
		}
	}
	return true
}

// each visits the entries of a chunk, with the keys of their names.
func (d *dictionary) each(chunk int, visit func(key []byte, id uint32) error) error {
	var key []byte
	for entries := d.chunks[chunk][:d.ends[chunk]]; len(entries) > 0; {
		length := int(binary.LittleEndian.Uint16(entries[4:]))
		if length == 0 {
			key = name.AppendNumberKey(key[:0], binary.LittleEndian.Uint64(entries[entryHead:]))
		} else {
			key = name.AppendKey(key[:0], entries[entryHead:entryHead+length])
		}
		if err := visit(key, binary.LittleEndian.Uint32(entries)); err != nil {
			return err
		}
		entries = entries[entrySize(length):]
	}
	return nil
}

// reset forgets the names and keeps the memory.
func (d *dictionary) reset() {
	clear(d.cells)
	d.ends, d.last, d.names = [256]int{}, 0, 0
}
