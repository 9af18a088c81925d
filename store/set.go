package store

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/zeebo/xxh3"
)

// chunkBytes is where a chunk of rows, names or bytes ends, before compression.
const chunkBytes = 256 << 10

// set describes an immutable series of chunks.
type set struct {
	ID     uint64 `json:"id"`
	Chunks int    `json:"chunks"` // without the index, which follows them
	Items  int64  `json:"items"`  // edges, rows, names or bytes
	Bytes  int64  `json:"bytes"`
	Sum    uint64 `json:"sum"` // of the chunks and the index
}

func (s *set) include(chunk []byte) {
	s.Bytes += int64(len(chunk))
	s.Sum = xxh3.HashSeed(chunk, s.Sum)
}

// source holds sets: the database does, and so does a transaction.
type source interface {
	// chunk passes use a chunk that is valid during the call.
	chunk(set uint64, chunk int, use func([]byte) error) error
}

// readMarks returns the mark of each chunk of a set.
func readMarks(from source, s set) ([]uint64, error) {
	marks := make([]uint64, s.Chunks)
	return marks, from.chunk(s.ID, s.Chunks, func(index []byte) error {
		r, mark := varints(index), uint64(0)
		for i := range marks {
			mark += r.next()
			marks[i] = mark
		}
		return nil
	})
}

// chunkAt returns the first chunk that can hold anything from mark up.
func chunkAt(marks []uint64, mark uint64) int {
	i, found := slices.BinarySearch(marks, mark)
	if found {
		return i
	}
	return max(i-1, 0)
}

// readExpanded returns a chunk that is one zstd frame. It reuses the memory of buffer.
func readExpanded(from source, s set, chunk int, buffer []byte) ([]byte, error) {
	c := codecs.get()
	defer codecs.put(c)
	err := from.chunk(s.ID, chunk, func(frame []byte) (err error) {
		buffer, err = c.expand(buffer, frame)
		return err
	})
	return buffer, err
}

// setWriter encodes chunks in parallel and writes them in order. Its errors are
// the transaction's.
type setWriter struct {
	tx       *Tx
	set      set
	table    *sstable.Writer // nil until the first chunk, and after the last
	index    []byte
	lastMark uint64
	written  chan struct{} // closed once the latest chunk is written
}

// add has encode make the next chunk on another goroutine. The chunk may be built in c.chunk.
func (w *setWriter) add(mark uint64, items int, encode func(c *codec) []byte) {
	if w.tx.Err() != nil {
		return
	}
	w.tx.encoders <- struct{}{}
	number, before, written := w.set.Chunks, w.written, make(chan struct{})
	w.set.Chunks++
	w.set.Items += int64(items)
	w.index = binary.AppendUvarint(w.index, mark-w.lastMark)
	w.lastMark, w.written = mark, written
	go func() {
		c := codecs.get()
		c.chunk = encode(c)
		if before != nil {
			<-before
		}
		w.write(number, c.chunk)
		codecs.put(c)
		<-w.tx.encoders
		close(written)
	}()
}

// addPlain adds a chunk that only needs compressing.
func (w *setWriter) addPlain(mark uint64, items int, parts ...[]byte) {
	plain := bytes.Join(parts, nil)
	w.add(mark, items, func(c *codec) []byte { return c.compress(c.chunk[:0], plain) })
}

func (w *setWriter) write(number int, chunk []byte) {
	if w.tx.Err() != nil {
		return
	}
	f := w.tx.store.folder
	if w.table == nil {
		file, err := f.fs.Create(w.tx.tablePath(w.set.ID), vfs.WriteCategoryUnspecified)
		if err != nil {
			w.tx.fail(f.unwritable(err))
			return
		}
		// Writing back as it goes keeps the last sync short, and so a signal's wait.
		file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 16 << 20})
		w.table = sstable.NewWriter(objstorageprovider.NewFileWritable(file), f.tableOptions())
	}
	w.set.include(chunk)
	if err := w.table.Set(chunkKey(w.set.ID, number), chunk); err != nil {
		w.tx.fail(f.unwritable(err))
	}
}

// finish writes the index and closes the table. A set without chunks has no table.
func (w *setWriter) finish() {
	if w.written == nil {
		return
	}
	<-w.written
	w.written = nil
	w.write(w.set.Chunks, w.index)
	if w.table != nil {
		if err := w.table.Close(); err != nil {
			w.tx.fail(w.tx.store.unwritable(err))
		}
		w.table = nil
	}
}

// close finishes the set and has enter put it in the transaction's contents.
func (w *setWriter) close(enter func(c *contents, s set)) error {
	w.finish()
	if err := w.tx.Err(); err != nil {
		return err
	}
	w.tx.edit(func(c *contents) {
		if w.tx.writers[w] {
			delete(w.tx.writers, w)
			enter(c, w.set)
		}
	})
	return nil
}
