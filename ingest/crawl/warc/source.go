package warc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
)

const (
	readSize = 64 << 10
	// overrun is the most that a truncated member is taken to have swallowed of the next ones.
	overrun = 1 << 20
)

var (
	gzipMagic = []byte("\x1f\x8b\x08")
	// errBreak ends the text of a damaged gzip member. The next read starts the next member.
	errBreak = errors.New("damaged gzip member")
)

// place is a position in an archive's text. A plain archive is one member at 0.
type place struct {
	member int64 // where the gzip member starts in the file
	inner  int64 // how much of the member's text lies before
}

// source is the text of an archive, whether or not it is gzipped.
type source struct {
	ctx     context.Context
	file    *io.SectionReader
	gzipped bool
	packed  *bufio.Reader
	gzip    gzip.Reader
	inside  bool // of a member
	at      place

	tainted int64 // bytes that the last damaged member gave
	lost    int64 // bytes of the file that were passed over
}

func newSource(ctx context.Context, file *io.SectionReader) *source {
	s := &source{ctx: ctx, file: file, packed: bufio.NewReaderSize(file, readSize)}
	// The first bytes may be the damaged ones. An error of reading comes again.
	head := make([]byte, min(readSize, file.Size()))
	_, _ = file.ReadAt(head, 0)
	s.gzipped = bytes.HasPrefix(head, gzipMagic) || findVersion(head) < 0 && bytes.Contains(head, gzipMagic)
	return s
}

// offset returns how much of the file is used up.
func (s *source) offset() int64 {
	read, _ := s.file.Seek(0, io.SeekCurrent)
	return read - int64(s.packed.Buffered())
}

func (s *source) seek(offset int64) {
	_, _ = s.file.Seek(offset, io.SeekStart) // only a negative offset fails
	s.packed.Reset(s.file)
	s.inside = false
}

// Read may return no bytes and no error between two members.
func (s *source) Read(p []byte) (n int, err error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if !s.gzipped {
		n, err = s.packed.Read(p)
		s.at.inner += int64(n)
		return n, err
	}
	if !s.inside {
		s.at = place{member: s.offset()}
		if s.at.member == s.file.Size() {
			return 0, io.EOF
		}
		if err := s.gzip.Reset(s.packed); err != nil {
			return 0, s.resume(err)
		}
		s.gzip.Multistream(false)
		s.inside = true
	}
	n, err = s.gzip.Read(p)
	s.at.inner += int64(n)
	if errors.Is(err, io.EOF) {
		s.inside, s.at, err = false, place{member: s.offset()}, nil
	} else if err != nil {
		err = s.resume(err)
	}
	return n, err
}

// resume moves on to the next thing that starts like a member.
func (s *source) resume(cause error) error {
	if _, system := errors.AsType[*fs.PathError](cause); system {
		return cause
	}
	failed := s.offset()
	s.seek(max(s.at.member+1, failed-overrun))
	for s.ctx.Err() == nil {
		data, err := s.packed.Peek(readSize)
		i := bytes.Index(data, gzipMagic)
		switch {
		case i < 0 && err == nil:
			_, _ = s.packed.Discard(len(data) - len(gzipMagic))
			continue
		case i < 0 && !errors.Is(err, io.EOF):
			return err
		case i < 0:
			i = len(data)
		}
		_, _ = s.packed.Discard(i)
		s.lost += max(s.offset()-failed, 0)
		s.tainted, s.at = s.at.inner, place{member: s.offset()}
		return errBreak
	}
	return s.ctx.Err()
}

// rewind returns to a place that was read before.
func (s *source) rewind(to place) error {
	if !s.gzipped {
		s.seek(to.inner)
		s.at = to
		return nil
	}
	s.seek(to.member)
	s.at = place{member: to.member}
	_, err := io.CopyN(io.Discard, s, to.inner)
	return err
}
