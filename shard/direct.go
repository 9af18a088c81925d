package shard

import (
	"context"
	"unsafe"

	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/parallel"
)

// A sweep over more than the kernel can cache finds nothing there in the next
// round, and copying through the cache costs more than the kernels do. So its
// large pieces go straight between the disk and the windows, in whole pages.

// readsAtOnce keep an SSD busy.
const readsAtOnce = 16

// Tests replace these.
var (
	// leastDirect is the size from which a piece is worth a request of its own.
	leastDirect int64 = 32 << 10
	// cacheRoom returns the bytes that the kernel can cache.
	cacheRoom = availableMemory
)

// bypassCache lets sweeps reach the array directly, where its filesystem allows that.
func (a *array) bypassCache() {
	if a.mapped == nil && a.direct == nil {
		a.direct = openDirect(a.file)
	}
}

func (a *array) bypasses(n int64) bool { return a.direct != nil && n >= leastDirect }

// transfer is a read or a write that a window has yet to make.
type transfer struct {
	array  *array
	offset int64
	data   []byte
	// pages, for a direct transfer, are the whole pages that hold data.
	pages []byte
}

func wholePages(n int64) int64 { return (n + pageSize - 1) / pageSize * pageSize }

// takePages returns room for n bytes at an offset of an array, with the pages around them.
func (w *window) takePages(a *array, offset, n int64) transfer {
	skip := offset % pageSize
	w.used = wholePages(w.used)
	pages := w.take(wholePages(skip + n))
	t := transfer{a, offset, pages[skip:][:n:n], pages}
	if int64(uintptr(unsafe.Pointer(&pages[0])))%pageSize != 0 { // the window is full
		t.pages = nil
	}
	return t
}

// fetch is read, but the bytes are there only after await.
func (w *window) fetch(a *array, offset, n int64) []byte {
	if !a.bypasses(n) {
		return w.read(a, offset, n)
	}
	t := w.takePages(a, offset, n)
	w.reads = append(w.reads, t)
	return t.data
}

func (w *window) await() {
	if len(w.reads) == 0 {
		return
	}
	w.fail(parallel.Each(context.Background(), readsAtOnce, len(w.reads), func(_, i int) error {
		t := w.reads[i]
		if skip := t.offset % pageSize; t.pages != nil {
			if n, err := unix.Pread(int(t.array.direct.Fd()), t.pages, t.offset-skip); err == nil && n >= int(skip)+len(t.data) {
				return nil
			}
		}
		_, err := t.array.file.ReadAt(t.data, t.offset)
		return err
	}))
	for i := 0; w.err != nil && i < len(w.reads); i++ {
		clear(w.reads[i].data)
	}
	clear(w.reads)
	w.reads = w.reads[:0]
}

// writePages is write for bytes that start on a page, and have their last page to themselves.
func (w *window) writePages(a *array, offset, n int64) []byte {
	if !a.bypasses(n) {
		return w.write(a, offset, n)
	}
	t := w.takePages(a, offset, n)
	w.writes = append(w.writes, t)
	return t.data
}

// write makes the transfer. If a direct write fails, the ordinary one tells why.
func (t transfer) write() error {
	t.array.noteExtent(t.data, t.offset)
	if t.pages != nil {
		if n, err := unix.Pwrite(int(t.array.direct.Fd()), t.pages, t.offset); err == nil && n == len(t.pages) {
			return nil
		}
	}
	return t.array.writeAt(t.data, t.offset)
}
