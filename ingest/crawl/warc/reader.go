// Package warc reads the records of a WARC archive that may be damaged.
//
// The archive is plain, or gzipped in any number of members. gowarc parses each
// header. This package finds where records start and end, so that memory is
// bounded and damage costs only the record that it hits.
//
// A record is whole if its header has a type and a length, the block of that
// length is followed by two CRLFs, the next record or the end, and a gzip member
// that ends with it has the right checksum. After any other record the search
// for a version line, such as "WARC/1.0", resumes just past its own.
package warc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/nlnwa/gowarc/v3"
)

const (
	// MaxBlock is how much of a record's block is kept.
	MaxBlock = 4 << 20
	// MaxHeader is the length of the longest header.
	MaxHeader = 64 << 10

	maxEnding  = 32 // bytes after a block that show whether the record ends there
	maxVersion = len("WARC/0.17\r\n")
	// maxRewinds keeps the time linear when many long records state a wrong length.
	maxRewinds = 16
)

// Record is a whole record.
type Record struct {
	Type        gowarc.RecordType
	Target      string // without angle brackets
	Date        string
	ContentType string
	Digest      string // of the payload
	RefersTo    string // the address of a revisit's original
	Block       []byte
	Cut         bool // by the crawler, or at MaxBlock
}

// Size returns about how much memory the record holds.
func (r *Record) Size() int {
	return len(r.Target) + len(r.Date) + len(r.ContentType) + len(r.Digest) + len(r.RefersTo) + len(r.Block)
}

// Damage is what a Reader has passed over.
type Damage struct {
	Records int64
	Bytes   int64 // of the file, in which no record can be made out
}

// Reader reads one archive.
type Reader struct {
	source *source
	text   []byte // read and not used up: the end of memory's contents
	memory []byte
	stop   error // why text cannot grow

	fields  gowarc.Unmarshaler
	header  bufio.Reader
	damaged int64
	astray  bool // the text at hand belongs to damage that is already counted
	rewinds int
}

// creating is held around gowarc's constructor, which sets a global of package uuid.
var creating sync.Mutex

// NewReader starts at the start of a file.
func NewReader(ctx context.Context, file io.ReaderAt, size int64) *Reader {
	creating.Lock()
	defer creating.Unlock()
	return &Reader{source: newSource(ctx, io.NewSectionReader(file, 0, size)), fields: gowarc.NewUnmarshaler(gowarc.WithNoValidation())}
}

// Offset returns how much of the file has been read.
func (r *Reader) Offset() int64 { return r.source.offset() }

// Damage returns the damage so far.
func (r *Reader) Damage() Damage { return Damage{r.damaged, r.source.lost} }

// Next returns the next whole record, or io.EOF. Its Block lasts until the next call.
func (r *Reader) Next() (Record, error) {
	for {
		if err := r.findRecord(); err != nil {
			return Record{}, err
		}
		r.astray = false
		if record, size, length := r.readHeader(); size > 0 && r.readBlock(&record, size, length) {
			return record, nil
		}
		r.countDamage()
		r.text = r.text[min(1, len(r.text)):]
	}
}

func (r *Reader) countDamage() {
	if !r.astray {
		r.damaged++
	}
	r.astray = true
}

// peek returns the next n bytes, or all that come before the stop.
func (r *Reader) peek(n int) []byte {
	for len(r.text) < n && r.stop == nil {
		if cap(r.text)-len(r.text) < readSize {
			if room := n + n/2 + 2*readSize; len(r.memory) < room {
				r.memory = make([]byte, room)
			}
			r.text = r.memory[:copy(r.memory, r.text)]
		}
		var read int
		read, r.stop = r.source.Read(r.text[len(r.text) : len(r.text)+readSize])
		r.text = r.text[:len(r.text)+read]
	}
	return r.text[:min(n, len(r.text))]
}

// findRecord moves to the next version line.
func (r *Reader) findRecord() error {
	for {
		r.peek(maxEnding)
		skip := findVersion(r.text)
		found := skip >= 0
		if !found {
			if skip = len(r.text); r.stop == nil {
				skip -= maxVersion
			}
		}
		if len(trimBlanks(r.text[:skip])) > 0 {
			r.countDamage()
			if !r.source.gzipped {
				r.source.lost += int64(skip)
			}
		}
		r.text = r.text[skip:]
		switch {
		case found:
			return nil
		case errors.Is(r.stop, errBreak):
			r.countDamage()
			r.astray, r.stop = false, nil
		case r.stop != nil:
			return r.stop
		}
	}
}

func trimBlanks(text []byte) []byte { return bytes.TrimLeft(text, "\r\n \x00\ufeff") }

// findVersion returns where the first version line starts, or -1.
func findVersion(text []byte) int {
	for at := 0; ; at++ {
		i := bytes.Index(text[at:], []byte("WARC/"))
		if i < 0 {
			return -1
		}
		at += i
		number, _, whole := bytes.Cut(text[at+len("WARC/"):min(at+maxVersion, len(text))], []byte("\n"))
		if whole && len(number) >= 3 && len(bytes.Trim(number, "0123456789.\r")) == 0 {
			return at
		}
	}
}

// headerSize returns the length of the lines up to and with the first empty one, or 0.
func headerSize(text []byte) (size int) {
	for line := range bytes.Lines(text) {
		if size += len(line); string(line) == "\r\n" || string(line) == "\n" {
			return size
		}
	}
	return 0
}

// readHeader returns the sizes of the header and of the block. The first is 0 if it is damaged.
func (r *Reader) readHeader() (record Record, size int, length int64) {
	if size = headerSize(r.peek(1 << 10)); size == 0 {
		size = headerSize(r.peek(MaxHeader))
	}
	// gowarc refuses a digest whose algorithm it lacks, even when it checks none.
	r.header.Reset(bytes.NewReader(bytes.ReplaceAll(r.text[:size], []byte("-Digest:"), []byte("-Hash:"))))
	parsed, _, _, err := r.fields.Unmarshal(&r.header)
	if err != nil {
		return record, 0, 0
	}
	defer parsed.Close()
	fields := parsed.WarcHeader()
	length, err = fields.GetInt64(gowarc.ContentLength)
	// A truncated header runs into the next record's, and so repeats a field.
	repeated := slices.ContainsFunc([]string{gowarc.WarcType, gowarc.WarcRecordID, gowarc.WarcTargetURI, gowarc.WarcDate, gowarc.ContentLength},
		func(name string) bool { return len(fields.GetAll(name)) > 1 })
	if err != nil || length < 0 || repeated || !fields.Has(gowarc.WarcType) {
		return record, 0, 0
	}
	return Record{
		Type:        parsed.Type(),
		Target:      Unbracket(fields.Get(gowarc.WarcTargetURI)),
		Date:        fields.Get(gowarc.WarcDate),
		ContentType: fields.Get(gowarc.ContentType),
		Digest:      fields.Get("WARC-Payload-Hash") + fields.Get(gowarc.WarcPayloadDigest),
		RefersTo:    Unbracket(fields.Get(gowarc.WarcRefersToTargetURI)),
		Cut:         length > MaxBlock || fields.Has(gowarc.WarcTruncated) || fields.Has(gowarc.WarcSegmentNumber),
	}, size, length
}

// Unbracket takes off the angle brackets that some crawlers put around an address.
func Unbracket(address string) string {
	if inner, found := strings.CutPrefix(address, "<"); found {
		return strings.TrimSuffix(inner, ">")
	}
	return address
}

// readBlock uses up a whole record, and leaves a damaged one in place.
func (r *Reader) readBlock(record *Record, header int, length int64) bool {
	end := header + int(min(length, MaxBlock))
	if length <= MaxBlock {
		if !r.endsAt(end) {
			return false
		}
		record.Block, r.text = r.text[header:end], r.text[end:]
		return true
	}
	if len(r.peek(end)) < end {
		return false
	}
	kept, stop, at, lost := slices.Clone(r.text), r.stop, r.source.at, r.source.lost
	r.text = r.text[header:]
	for length > 0 && len(r.peek(1)) > 0 {
		n := min(length, int64(len(r.text)))
		r.text, length = r.text[n:], length-n
	}
	if length == 0 && r.endsAt(0) {
		record.Block = kept[header:end]
		return true
	}
	if r.rewinds++; r.rewinds <= maxRewinds {
		r.text, r.stop, r.source.lost = kept, stop, lost
		if err := r.source.rewind(at); err != nil {
			r.stop = err
		}
	}
	return false
}

// endsAt reports whether a whole record's block can end after the next n bytes.
func (r *Reader) endsAt(n int) bool {
	text := r.peek(n + maxEnding)
	if len(text) < n {
		return false
	}
	ending := text[n:]
	next := trimBlanks(ending)
	if len(next) == 0 && len(ending) < maxEnding {
		return !errors.Is(r.stop, errBreak) || r.source.tainted <= int64(len(ending))
	}
	return bytes.HasPrefix(ending, []byte("\r\n\r\n")) || bytes.HasPrefix(next, []byte("WARC/"))
}
