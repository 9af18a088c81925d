package table

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
)

// Compressed data may expand to MaxExpansion times its size, once it is past expansionFree.
const (
	MaxExpansion  = 1000
	expansionFree = 256 << 20
)

// meter counts the bytes that are read from a file.
type meter struct {
	file  *os.File
	stage *progress.Stage
	bytes atomic.Int64
}

func (m *meter) count(n int, err error) (int, error) {
	m.bytes.Add(int64(n))
	m.stage.Add(int64(n))
	return n, err
}

func (m *meter) Read(p []byte) (int, error)             { return m.count(m.file.Read(p)) }
func (m *meter) ReadAt(p []byte, at int64) (int, error) { return m.count(m.file.ReadAt(p, at)) }

// expansion refuses the output of a decompressor past MaxExpansion.
type expansion struct {
	io.Reader
	packed *meter
	bytes  int64
}

func (e *expansion) Read(p []byte) (int, error) {
	if e.bytes > expansionFree && e.bytes/MaxExpansion > e.packed.bytes.Load() {
		return 0, errExpansion
	}
	n, err := e.Reader.Read(p)
	e.bytes += int64(n)
	return n, err
}

var errExpansion = fmt.Errorf("the data expands more than %d times, which is the limit; if that is right, pipe it in as plain text", MaxExpansion)

func hasMagic(r *bufio.Reader, at int, magic string) bool {
	head, _ := r.Peek(at + len(magic))
	return len(head) > at && string(head[at:]) == magic
}

// isZstd also knows the skippable frame that pzstd starts with.
func isZstd(r *bufio.Reader) bool {
	return hasMagic(r, 0, "\x28\xb5\x2f\xfd") || hasMagic(r, 1, "\x2a\x4d\x18")
}

// decompress goes by content, since pipes have no names and names can be wrong.
func (in *Input) decompress(r *bufio.Reader) (*bufio.Reader, error) {
	var (
		plain io.Reader
		err   error
	)
	switch {
	case hasMagic(r, 0, "\x1f\x8b"):
		in.compression = "gzip"
		plain, err = gzip.NewReader(r)
	case isZstd(r):
		in.compression = "zstd"
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(in.share.helpers), zstd.WithDecoderMaxWindow(uint64(in.share.window)))
		if plain = decoder; err == nil {
			in.cleanup = append(in.cleanup, decoder.Close)
		}
	case hasMagic(r, 0, "BZh") && (hasMagic(r, 4, "1AY&SY") || hasMagic(r, 4, "\x17\x72\x45\x38")):
		in.compression, plain = "bzip2", bzip2.NewReader(r)
	case hasMagic(r, 0, "\xfd7zXZ\x00"):
		in.compression = "xz"
		plain, err = xz.ReaderConfig{DictCap: int(in.share.window)}.NewReader(r)
	default:
		return r, nil
	}
	return bufio.NewReader(&expansion{Reader: plain, packed: &in.meter}), err
}

// decode sets up the text of the file.
func (in *Input) decode() error {
	r, err := in.decompress(bufio.NewReaderSize(&in.meter, 64<<10))
	if err != nil {
		return err
	}
	// A bufio.Reader gives each error once, so a failed Peek must not be passed over.
	head, err := r.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case hasMagic(r, 0, "PAR1\x15"):
		return in.openParquet(r)
	case hasMagic(r, 0, "PK\x03\x04"):
		return in.Errorf(0, "this is a zip archive or a workbook; unpack it, or save the sheet as CSV")
	case hasMagic(r, 257, "ustar") && bytes.IndexByte(head, 0) >= 0:
		return in.Errorf(0, "this is a tar archive; unpack it first")
	case len(head) > 0 && head[0] >= 0xef: // the copy is spared where no byte-order mark can be
		in.text = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	default:
		in.text = r
	}
	return nil
}

// explain turns an error of reading into one that says whose fault it is.
func (in *Input) explain(line int64, err error) error {
	_, system := errors.AsType[*fs.PathError](err)
	_, dictionary := errors.AsType[*lzma.ErrDictSize](err)
	switch {
	case system || fault.KindOf(err) != fault.Failure:
		return err
	case dictionary || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return in.Errorf(0, "its %s window is over %d MiB; raise --memory, or decompress it into a pipe", in.compression, in.share.window>>20)
	case errors.Is(err, errExpansion):
		return in.Errorf(line, "%w", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return in.Errorf(line, "the %s data is truncated; copy the file again", in.compression)
	}
	return in.Errorf(line, "the %s data is damaged or truncated (%w); copy the file again", in.compression, err)
}
