package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"kith.example/kith.git/internal/fault"
)

// The limits of a table.
const (
	MaxLine    = 16 << 20 // bytes in a row
	MaxColumns = 1 << 17
	MaxQuoted  = 1 << 20 // bytes in a quoted cell
)

const (
	maxLists  = 64        // that are named in notes and errors
	blockSize = 256 << 10 // with its parsed form, a block stays in the core's own cache
	// A sample has sampleSize bytes, or sampleLines lines within sampleLimit bytes.
	sampleSize, sampleLines, sampleLimit = 32 << 10, 32, 1 << 20
	// A row past longRow bytes is read into one of a few buffers that all workers share.
	longRow = 1 << 20
)

// Report says what one file held.
type Report struct {
	File     string   `json:"file"`
	Format   string   `json:"format"`
	Rows     int64    `json:"rows"`
	Comments int64    `json:"comments,omitempty"`
	Skipped  int64    `json:"skipped,omitempty"` // bad lines
	Checksum string   `json:"checksum"`          // XXH3 of the decoded content
	Notes    []string `json:"notes,omitempty"`   // what was guessed or left out
}

// Input is a file whose rows are about to be read.
type Input struct {
	Report
	Path    string
	Index   int // among the files of one Read
	Dialect Dialect
	// Columns is set where the format names its columns outside the rows.
	Columns []string
	// Lists names the columns that are left out because their values are nested.
	Lists []string

	share       share
	meter       meter
	compression string
	cleanup     []func()
	parquet     *parquetText

	text    io.Reader
	pending []byte // read and not yet handed out; it starts at the start of a row
	long    []byte // the buffer for a long row, while pending lies in it
	line    int64  // the number of pending's first line
	err     error  // why text has ended
	started bool
	oldMac  bool // lines end in a carriage return alone
	hash    xxh3.Hasher
}

func (in *Input) open() error {
	in.line, in.meter.file = 1, os.Stdin
	if in.Path != Stdin {
		file, err := os.Open(in.Path)
		if err != nil {
			return cannotOpen(in.Path, err)
		}
		in.meter.file = file
		in.cleanup = append(in.cleanup, func() { _ = file.Close() })
	}
	return nil
}

// Raw returns the bytes of a file in a binary format. It is used instead of Decode.
func (in *Input) Raw() io.Reader { return &in.meter }

// Decode starts reading the file as text.
func (in *Input) Decode() error {
	if err := in.decode(); err != nil {
		return in.explain(1, err)
	}
	return nil
}

func (in *Input) close() {
	for _, release := range slices.Backward(in.cleanup) {
		release()
	}
	in.share.long.put(in.takeLong())
	in.Checksum = fmt.Sprintf("%016x", in.hash.Sum64())
}

// Errorf reports bad input at a line of the file, or in the file as a whole if line is 0.
func (in *Input) Errorf(line int64, format string, args ...any) error {
	return fault.At(in.File, line, format, args...)
}

// Notef adds a remark to the file's report.
func (in *Input) Notef(format string, args ...any) {
	in.Notes = append(in.Notes, fmt.Sprintf(format, args...))
}

func (in *Input) leaveList(title string) {
	if !slices.Contains(in.Lists, title) && len(in.Lists) < maxLists {
		in.Lists = append(in.Lists, title)
		in.Notef("column %.60q holds lists or objects and is left out", title)
	}
}

// Line returns the number of the next line.
func (in *Input) Line() int64 { return in.line }

// fill reads until data has size bytes or the text ends. It ends the last line.
func (in *Input) fill(data []byte, size int) []byte {
	start := len(data)
	data = slices.Grow(data, max(size-start, 0)+1)
	for len(data) < size && in.err == nil {
		var n int
		n, in.err = in.text.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	fresh := data[start:]
	_, _ = in.hash.Write(fresh)
	if !in.started {
		in.started, in.oldMac = true, bytes.IndexByte(fresh, '\n') < 0 && bytes.IndexByte(fresh, '\r') >= 0
	}
	if in.oldMac {
		for i, c := range fresh {
			if c == '\r' {
				fresh[i] = '\n'
			}
		}
	}
	if in.ended() && len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	return data
}

func (in *Input) ended() bool { return errors.Is(in.err, io.EOF) }

// wholeRows fills data to size, and further if that holds no whole row. It
// returns the length of its whole rows, which is 0 only at the end of the text.
func (in *Input) wholeRows(data []byte, size int, d Dialect) (filled []byte, n int, err error) {
	for searched := 0; ; searched, size = min(size, len(data)), min(size+blockSize, MaxLine+1) {
		if searched >= longRow && in.long == nil {
			in.long = in.share.long.get()
			data = append(in.long, data...)
		}
		data = in.fill(data, size)
		if in.ended() && len(data) <= size+1 {
			return data, len(data), nil
		}
		if head := data[:min(size, len(data))]; bytes.IndexByte(head[searched:], '\n') >= 0 {
			n = d.cut(head)
		}
		switch {
		case n > 0:
			return data, n, nil
		case size > MaxLine:
			return nil, 0, in.Errorf(in.line, "the line is longer than the limit of %d MiB", MaxLine>>20)
		case in.err != nil && len(data) <= size:
			return nil, 0, in.explain(in.line, in.err)
		}
	}
}

// Sample returns the next few hundred lines without using them up. It is empty at the end.
func (in *Input) Sample() ([]byte, error) {
	for size := sampleSize; ; size *= 4 {
		data, n, err := in.wholeRows(in.pending, size, Dialect{})
		if err != nil {
			return nil, err
		}
		in.pending = data
		if size >= sampleLimit || in.err != nil && len(data) <= size+1 || bytes.Count(data[:n], newline) >= sampleLines {
			return data[:n], nil
		}
	}
}

// Peek returns the next line with its line break, or nothing at the end.
func (in *Input) Peek() ([]byte, error) {
	if bytes.IndexByte(in.pending, '\n') < 0 {
		if _, err := in.Sample(); err != nil {
			return nil, err
		}
	}
	return in.pending[:bytes.IndexByte(in.pending, '\n')+1], nil
}

var newline = []byte{'\n'}

// Skip uses up n bytes of whole lines that Sample or Peek returned.
func (in *Input) Skip(n int) {
	in.line += int64(bytes.Count(in.pending[:n], newline))
	in.pending = in.pending[n:]
}

// SkipEmpty uses up the empty lines that are next, as far as they have been read.
func (in *Input) SkipEmpty() { in.Skip(emptyLines(in.pending)) }

// Only lets a columnar file leave all other columns empty.
func (in *Input) Only(columns ...int) {
	if in.parquet != nil {
		in.parquet.only(columns)
	}
}

// next returns the next block of rows, or nothing at the end. The block lies in
// buffer, unless takeLong then returns another.
func (in *Input) next(buffer []byte) ([]byte, error) {
	data := in.pending
	if in.long == nil {
		data = append(buffer[:0], data...)
	}
	data, n, err := in.wholeRows(data, blockSize, in.Dialect)
	if err != nil {
		return nil, err
	}
	if in.long != nil {
		in.pending = nil
	}
	in.pending = append(in.pending[:0], data[n:]...)
	in.line += int64(bytes.Count(data[:n], newline))
	return data[:n], nil
}

// takeLong returns the buffer for a long row, or nil. The caller has to put it back.
func (in *Input) takeLong() (long []byte) {
	long, in.long = in.long, nil
	return long
}
