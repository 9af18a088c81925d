package shard

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// leastMapped is the size from which mapping a piece is cheaper than copying it.
const leastMapped = 256 << 10

var pageSize = int64(os.Getpagesize())

// window is one worker's view of the arrays. Slices that it hands out last
// until the release of a mark taken before them. Its first error is kept for
// that release, and zeros stand in for the data, so kernels need no error paths.
type window struct {
	size    int64
	buffer  []byte // mapped on first use
	used    int64
	touched int64 // the most of buffer that was ever used, and so is resident
	pieces  [][]byte
	mapped  int64 // bytes in pieces
	reads   []transfer
	writes  []transfer
	err     error
}

type mark struct {
	used           int64
	pieces, writes int
}

func newWindow(size int64) *window { return &window{size: size} }

// capacity is what a shard may take. The rest is for the columns of a tile.
func (w *window) capacity() int64 { return w.size - w.size/8 }

func (w *window) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *window) take(n int64) []byte {
	if w.buffer == nil {
		var err error
		w.buffer, err = anonymous(w.size)
		w.fail(err)
	}
	start := (w.used + 63) &^ 63
	if start+n > int64(len(w.buffer)) {
		return make([]byte, n)
	}
	w.used = start + n
	w.touched = max(w.touched, w.used)
	return w.buffer[start:w.used:w.used]
}

// read returns n bytes of an array, which must not be changed.
func (w *window) read(a *array, offset, n int64) []byte {
	if a.mapped != nil || n == 0 {
		return a.mapped[min(offset, int64(len(a.mapped))):][:n:n]
	}
	if n >= leastMapped && w.touched+w.mapped+n <= w.size {
		skip := offset % pageSize
		if piece, err := mapPiece(a.file, offset-skip, skip+n); err == nil {
			w.pieces, w.mapped = append(w.pieces, piece), w.mapped+int64(len(piece))
			return piece[skip:]
		}
	}
	b := w.take(n)
	if _, err := a.file.ReadAt(b, offset); err != nil {
		w.fail(err)
		clear(b)
	}
	return b
}

// write returns n bytes to fill, which reach the array by the next release.
// Writing through a mapping would first read the old pages from the disk.
func (w *window) write(a *array, offset, n int64) []byte {
	if a.mapped != nil {
		return a.mapped[offset:][:n:n]
	}
	b := w.take(n)
	w.writes = append(w.writes, transfer{array: a, offset: offset, data: b})
	return b
}

func (w *window) mark() mark { return mark{w.used, len(w.pieces), len(w.writes)} }

func (w *window) release(m mark) error {
	for _, piece := range w.pieces[m.pieces:] {
		w.fail(unix.Munmap(piece))
		w.mapped -= int64(len(piece))
	}
	for _, write := range w.writes[m.writes:] {
		if w.err == nil && len(write.data) > 0 {
			w.err = write.write()
		}
	}
	clear(w.writes[m.writes:])
	w.used, w.pieces, w.writes = m.used, w.pieces[:m.pieces], w.writes[:m.writes]
	return w.err
}

// within calls do, and then releases all that it took from the window.
func (w *window) within(do func() error) error {
	m := w.mark()
	err := do()
	return cmp.Or(w.release(m), err)
}

func (w *window) close() error {
	if w.buffer == nil {
		return nil
	}
	return unix.Munmap(w.buffer)
}
