package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"kith.example/kith.git/internal/budget"
)

// maxRejected is how much of a bad row is kept.
const maxRejected = 64 << 10

// rejects is the bad rows of one block.
type rejects struct {
	file  string
	count int64
	line  int64  // of the first
	cause error  // of the first
	text  []byte // for each its line, then its cause and its text with their lengths
}

func (r *rejects) add(line int64, cause error, row []byte) {
	if r.count++; r.count == 1 {
		r.line, r.cause = line, cause
	}
	r.text = binary.AppendUvarint(r.text, uint64(line))
	r.text = appendSized(appendSized(r.text, []byte(cause.Error())), bytes.TrimSuffix(row[:min(len(row), maxRejected)], []byte("\r")))
}

func appendSized(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// addRejects adds the rows that rejects.add has encoded.
func (b *Block) addRejects(file string, text []byte) {
	for len(text) > 0 {
		line, n := binary.Uvarint(text)
		b.String(file)
		b.Int(int64(line))
		text = text[n:]
		for range 2 {
			size, n := binary.Uvarint(text)
			b.Text(text[n:][:size])
			text = text[n+int(size):]
		}
	}
}

// rejectLog keeps bad rows in a temporary file, to write them out in order at the end.
type rejectLog struct {
	allowed, count int64
	spool          *os.File
	size           int64
	pieces         []piece
	sorted         int // pieces of earlier calls of Read
}

// piece is the part of the spool that came from one block.
type piece struct {
	place
	name         string
	offset, size int64
}

func (l *rejectLog) add(b budget.Budget, at place, bad *rejects) (err error) {
	if l.count += bad.count; l.count > l.allowed {
		return nil
	}
	if l.spool == nil {
		if l.spool, err = b.TempFile(); err != nil {
			return err
		}
	}
	l.pieces = append(l.pieces, piece{at, bad.file, l.size, int64(len(bad.text))})
	l.size += int64(len(bad.text))
	_, err = l.spool.Write(bad.text)
	return err
}

// check returns an error about the first bad row if there are too many.
func (l *rejectLog) check(first error) error {
	switch {
	case l.count <= l.allowed:
		return nil
	case l.allowed == 0:
		return first
	}
	return fmt.Errorf("%w (and there are more bad lines than the %d that --skip-bad-lines allows)", first, l.allowed)
}

func (l *rejectLog) endSet() {
	slices.SortFunc(l.pieces[l.sorted:], func(a, b piece) int { return a.compare(b.place) })
	l.sorted = len(l.pieces)
}

// Close writes the rows that were passed over to path, as a table of file, line,
// cause and text. It writes nothing if there were none, or too many.
func (r *Reader) Close(path string) error {
	l := &r.log
	if l.spool == nil {
		return nil
	}
	spool := l.spool
	l.spool = nil
	defer spool.Close()
	if l.count > l.allowed {
		return nil
	}
	w, err := Create(path, []Column{{"file", Text}, {"line", Int}, {"cause", Text}, {"text", Text}}, WithHeader)
	if err != nil {
		return err
	}
	defer w.Discard()
	block := w.NewBlock()
	for _, p := range l.pieces {
		text := make([]byte, p.size)
		if _, err := spool.ReadAt(text, p.offset); err != nil {
			return err
		}
		block.addRejects(p.name, text)
		if err := w.Append(block); err != nil {
			return err
		}
	}
	return w.Commit()
}
