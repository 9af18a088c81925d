package page

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/html/charset"
)

const (
	maxCodings    = 4       // of one body
	maxZstdWindow = 8 << 20 // the most that HTTP allows
)

// response is what matters of the head of an HTTP response.
type response struct {
	status                         int
	contentType, location, refresh string
	nofollow                       bool
	content, transfer              string // lists of codings
}

// parseResponse is as lenient as a browser. Package net/http refuses heads that
// crawlers do record, such as "HTTP/2 200" or a line without a colon.
func parseResponse(block []byte) (head response, body []byte, ok bool) {
	for body = bytes.TrimLeft(block, "\r\n"); head.status < 200; { // interim responses come first
		var line []byte
		line, body = cutLine(body)
		version, rest, _ := bytes.Cut(line, []byte(" "))
		code, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
		status, err := strconv.Atoi(string(code))
		if err != nil || !bytes.HasPrefix(version, []byte("HTTP/")) {
			return head, nil, head.status > 0
		}
		head = response{status: status}
		for line, body = cutLine(body); len(line) > 0; line, body = cutLine(body) {
			name, value, _ := bytes.Cut(line, []byte(":"))
			head.set(bytes.TrimSpace(name), bytes.TrimSpace(value))
		}
	}
	return head, body, true
}

func cutLine(text []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(text, []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), rest
}

func (r *response) set(name, value []byte) {
	var lower [len("transfer-encoding")]byte
	switch string(lowerInto(lower[:], name)) {
	case "content-type":
		r.contentType = string(value)
	case "location":
		r.location = string(value)
	case "refresh":
		r.refresh = string(value)
	case "x-robots-tag":
		// A rule that starts with a crawler's name is for that crawler alone.
		first, _, _ := bytes.Cut(value, []byte(","))
		forOne := bytes.Contains(first, []byte(":")) && !bytes.HasPrefix(first, []byte("max-"))
		r.nofollow = r.nofollow || !forOne && forbidsFollowing(string(value))
	case "content-encoding":
		r.content = addCodings(r.content, value)
	case "transfer-encoding":
		r.transfer = addCodings(r.transfer, value)
	}
}

func addCodings(list string, more []byte) string {
	if len(list) > 256 {
		return list
	}
	return list + "," + strings.ToLower(string(more[:min(len(more), 256)]))
}

// lowerInto returns an ASCII name in lower case, or nothing if it does not fit.
func lowerInto(dst, name []byte) []byte {
	if len(name) > len(dst) {
		return nil
	}
	for i, c := range name {
		if c-'A' < 26 {
			c |= 0x20
		}
		dst[i] = c
	}
	return dst[:len(name)]
}

// decoder undoes the codings of a body. Each step reads one buffer and fills the other.
type decoder struct {
	buffers [2]bytes.Buffer
	turn    int
	gzip    gzip.Reader
	zstd    *zstd.Decoder
}

func (d *decoder) spare() *bytes.Buffer {
	buffer := &d.buffers[d.turn]
	buffer.Reset()
	return buffer
}

// decode sets cut if the body is incomplete or longer than MaxBody. Crawlers often
// undo a coding and keep its header, so one that the body lacks is passed over.
func (d *decoder) decode(head *response, body []byte, cut *bool) ([]byte, error) {
	codings := strings.FieldsFunc(head.content+head.transfer, isListSeparator)
	if len(codings) > maxCodings {
		return nil, ErrDamaged
	}
	for _, coding := range slices.Backward(codings) {
		out := d.spare()
		err := d.undo(coding, out, body)
		switch {
		case errors.Is(err, errNotCoded), err != nil && isMarkup(body):
			continue
		case errors.Is(err, io.ErrUnexpectedEOF) && out.Len() > 0:
			*cut = true
		case err != nil:
			return nil, ErrDamaged
		}
		body, d.turn = out.Bytes(), 1-d.turn
	}
	return limit(body, cut), nil
}

func isListSeparator(c rune) bool { return c == ',' || c <= ' ' }

func limit(body []byte, cut *bool) []byte {
	*cut = *cut || len(body) > MaxBody
	return body[:min(len(body), MaxBody)]
}

var errNotCoded = errors.New("the body lacks the coding")

func (d *decoder) undo(coding string, out *bytes.Buffer, body []byte) (err error) {
	var plain io.Reader
	coded := bytes.NewReader(body)
	switch {
	case coding == "chunked":
		return dechunk(out, body)
	case (coding == "gzip" || coding == "x-gzip") && bytes.HasPrefix(body, []byte("\x1f\x8b")):
		plain, err = &d.gzip, d.gzip.Reset(coded)
		d.gzip.Multistream(false) // some servers append text
	case coding == "deflate" && len(body) > 1 && body[0]&15 == 8 && (int(body[0])<<8|int(body[1]))%31 == 0:
		plain, err = zlib.NewReader(coded)
	case coding == "deflate" && len(body) > 0:
		plain = flate.NewReader(coded)
	case coding == "br" && len(body) > 0:
		plain = brotli.NewReader(coded)
	case coding == "zstd" && bytes.HasPrefix(body, []byte("\x28\xb5\x2f\xfd")):
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
				return err
			}
		}
		plain, err = d.zstd, d.zstd.Reset(coded)
	default:
		return errNotCoded
	}
	if err == nil {
		_, err = out.ReadFrom(io.LimitReader(plain, MaxBody+1))
	}
	return err
}

// dechunk takes a body for chunked if it starts with a size and a line break follows that chunk.
func dechunk(out *bytes.Buffer, body []byte) error {
	malformed := errNotCoded
	for {
		line, rest := cutLine(body)
		line, _, _ = bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(bytes.TrimSpace(line)), 16, 31)
		switch {
		case len(rest) == 0 && err != nil && out.Len() > 0:
			return io.ErrUnexpectedEOF
		case err != nil:
			return malformed
		case size == 0:
			return nil
		case int(size) >= len(rest):
			out.Write(rest)
			return io.ErrUnexpectedEOF
		}
		out.Write(rest[:size])
		if line, body = cutLine(rest[size:]); len(line) > 0 {
			return malformed
		}
		malformed = ErrDamaged
	}
}

// toUTF8 decodes text as a browser does: by its byte-order mark, header or <meta>.
func (d *decoder) toUTF8(body []byte, contentType string, cut *bool) []byte {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// Windows-1252 is the guess for any page whose first kilobyte is ASCII and names no charset.
	if name == "utf-8" || name == "windows-1252" && !certain && utf8.Valid(body) {
		return body
	}
	out := d.spare()
	_, _ = out.ReadFrom(io.LimitReader(encoding.NewDecoder().Reader(bytes.NewReader(body)), MaxBody+1)) // decoders replace what is not valid
	return limit(out.Bytes(), cut)
}
