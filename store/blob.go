package store

import (
	"io"
	"maps"
	"slices"
)

// BlobWriter writes a stream of bytes that the store keeps but does not look into.
type BlobWriter struct {
	w      *setWriter
	buffer []byte
	enter  func(*contents, set)
}

// WriteBlob replaces the blob of that name. Writing nothing removes it.
func (t *Tx) WriteBlob(name string) *BlobWriter {
	return &BlobWriter{w: t.newSet(), enter: func(c *contents, s set) {
		if c.Blobs[name] = s; s.Items == 0 {
			delete(c.Blobs, name)
		}
	}}
}

func (b *BlobWriter) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, chunkBytes) {
		if len(b.buffer)+len(part) > chunkBytes {
			b.flush()
		}
		b.buffer = append(b.buffer, part...)
	}
	return len(p), b.w.tx.Err()
}

func (b *BlobWriter) flush() {
	if len(b.buffer) > 0 {
		b.w.addPlain(0, len(b.buffer), b.buffer)
		b.buffer = b.buffer[:0]
	}
}

// Close puts the blob in the transaction.
func (b *BlobWriter) Close() error {
	b.flush()
	return b.w.close(b.enter)
}

// Blobs returns the names of the blobs, sorted.
func (s *Snapshot) Blobs() []string { return slices.Sorted(maps.Keys(s.contents.Blobs)) }

// BlobSize returns the length of a blob, or 0 if there is none of that name.
func (s *Snapshot) BlobSize(name string) int64 { return s.contents.Blobs[name].Items }

// Blob reads a blob. One that does not exist is empty.
func (s *Snapshot) Blob(name string) io.Reader {
	return &blobReader{from: s.from, set: s.contents.Blobs[name]}
}

type blobReader struct {
	from         source
	set          set
	next         int
	buffer, rest []byte
}

func (r *blobReader) Read(p []byte) (n int, err error) {
	if len(r.rest) == 0 {
		if r.next == r.set.Chunks {
			return 0, io.EOF
		}
		if r.buffer, err = readExpanded(r.from, r.set, r.next, r.buffer); err != nil {
			return 0, err
		}
		r.rest = r.buffer
		r.next++
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
