package crawl

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"kith.example/kith.git/internal/budget"
)

const spillBuffer = 256 << 10

// spill is a temporary file of records that are already in order.
type spill struct {
	*bufio.Writer
	file *os.File
	hash xxh3.Hasher
}

func (s *spill) open(b budget.Budget) (err error) {
	if s.file, err = b.TempFile(); err == nil {
		s.Writer = bufio.NewWriterSize(io.MultiWriter(s.file, &s.hash), spillBuffer)
	}
	return err
}

func (s *spill) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

func (s *spill) add(record []byte) error {
	_, err := s.Write(appendSized(s.AvailableBuffer(), record))
	return err
}

// reader returns a function that gives each record in turn, and then io.EOF.
func (s *spill) reader() func() ([]byte, error) {
	failure, r := s.Flush(), bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), spillBuffer)
	var record []byte
	return func() ([]byte, error) {
		if failure != nil {
			return nil, failure
		}
		size, err := binary.ReadUvarint(r)
		if err == nil {
			record = slices.Grow(record[:0], int(size))[:size]
			_, err = io.ReadFull(r, record)
		}
		return record, err
	}
}

func (s *spill) each(visit func(record []byte) error) error {
	for next := s.reader(); ; {
		record, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
}

func appendSized(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutSized(data []byte) (text, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n : n+int(size)], data[n+int(size):]
}
