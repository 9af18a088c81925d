package format

import (
	"bytes"
	"cmp"

	"kith.example/kith.git/internal/table"
)

// file is an input whose layout is being settled.
type file struct {
	*table.Input
	options *Options
	use     *ClassUse

	// The first and the last of the comments at the top, without their marks.
	banner, lastComment string
	hashLine            int64  // the first of them that could be a row which starts with #name
	sample              []byte // the first lines after those; empty if there are none
	sampleLine          int64
}

// begin decodes the file as text and passes over the comments at its top.
func (f *file) begin() error {
	f.Dialect.NoComments = f.options.NoComments
	if err := f.Decode(); err != nil {
		return err
	}
	if err := f.skipComments(); err != nil {
		return err
	}
	if i := bytes.IndexByte(f.sample[:min(len(f.sample), 64)], 0); i >= 0 && f.Columns == nil {
		return f.Errorf(f.Line()+int64(bytes.Count(f.sample[:i], []byte("\n"))), "a NUL byte: the file is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	}
	if len(f.sample) == 0 {
		f.Format = cmp.Or(f.Format, "empty")
	}
	return nil
}

// skipComments moves on to the next row, and takes the sample from there.
func (f *file) skipComments() error {
	for {
		f.SkipEmpty()
		line, err := f.Peek()
		if err != nil {
			return err
		}
		text := table.Trim(line)
		switch {
		case len(line) == 0:
			f.sample = nil
			return nil
		case len(text) == 0:
		case f.Dialect.IsComment(line) || len(text) <= 5 && bytes.HasPrefix(text, []byte("sep=")): // Excel's hint
			f.Comments++
			if f.hashLine == 0 && startsWithTag(text) {
				f.hashLine = f.Line()
			}
			f.keepComment(bytes.TrimLeft(text, "#% "))
		default:
			f.sampleLine = f.Line()
			f.sample, err = f.Sample()
			return err
		}
		f.Skip(len(line))
	}
}

// maxComment is the longest comment that may be a header. A longer one is not copied.
const maxComment = 1 << 20

func (f *file) keepComment(comment []byte) {
	if len(comment) == 0 {
		return
	}
	if f.banner == "" {
		f.banner = string(comment[:min(len(comment), longLine)])
	}
	if f.lastComment = ""; len(comment) <= maxComment {
		f.lastComment = string(comment)
	}
}

func startsWithTag(text []byte) bool { return len(text) > 1 && text[0] == '#' && text[1] > '#' }

// dialect returns the file's dialect if it had this separator.
func (f *file) dialect(separator byte) table.Dialect {
	return table.Dialect{Separator: separator, NoComments: f.Dialect.NoComments}
}

// firstLine returns the first line of the sample, without its padding.
func (f *file) firstLine() []byte {
	line, _, _ := bytes.Cut(f.sample, []byte("\n"))
	return table.Trim(line)
}

// skipLine uses up the first line of the sample.
func (f *file) skipLine() { f.Skip(bytes.IndexByte(f.sample, '\n') + 1) }

// longLine is the length past which sampled text is neither copied nor cut into words, to bound its memory.
const longLine = 64 << 10

// sampleRows is the most rows that a layout is judged by.
const sampleRows = 400

// sampleLines returns the lines of the sample that are neither empty nor comments.
func (f *file) sampleLines() (lines [][]byte) {
	rows := table.NewRows(f.sample, f.sampleLine, f.dialect(0))
	for line, ok := rows.NextLine(); ok && len(lines) < sampleRows; line, ok = rows.NextLine() {
		lines = append(lines, line)
	}
	return lines
}

// origin returns the Origin of a fresh batch, in the memory of an old one.
func (f *file) origin(old Origin) Origin {
	return Origin{File: f.File, Index: f.Index, lines: old.lines[:0]}
}
