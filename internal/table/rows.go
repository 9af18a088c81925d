package table

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Dialect says how a line falls into cells. The zero value keeps it in one.
type Dialect struct {
	// Separator stands between cells. A space stands for any run of spaces and tabs.
	Separator byte
	// NoComments lets a row start as a comment does.
	NoComments bool
	// Split, if set, does the splitting instead: it appends to the row's Cells.
	Split func(line []byte, row *Row) error
}

// Row is the cells of one row. They are valid until the next row is read.
type Row struct {
	Cells   [][]byte
	Scratch []byte // room for cells that differ from their text in the file
}

// Width returns the number of cells, less any empty ones at the end.
func (r *Row) Width() int {
	n := len(r.Cells)
	for n > 0 && len(r.Cells[n-1]) == 0 {
		n--
	}
	return n
}

// Rows walks through a block of whole lines.
type Rows struct {
	Row
	Data []byte // what is left of the block
	Line int64  // the line on which the current row starts

	dialect         Dialect
	quotes          bool   // whether the block has any
	text            []byte // the current row as it is in the file
	nextLine        int64
	count, comments int64
	rejects         rejects
	allowed         int64 // bad rows to pass over
}

// NewRows returns the rows of a sample that starts at a line. It passes over bad rows.
func NewRows(sample []byte, line int64, d Dialect) *Rows {
	r := &Rows{allowed: int64(len(sample))}
	r.reset(sample, line, d)
	return r
}

func (r *Rows) reset(data []byte, line int64, d Dialect) {
	*r = Rows{Row: r.Row, Data: data, nextLine: line, dialect: d, allowed: r.allowed, quotes: bytes.IndexByte(data, '"') >= 0}
}

// Advance passes over n bytes that hold rows, one a line, which the caller has
// parsed from Data itself. It returns the first one's line.
func (r *Rows) Advance(n, rows int) int64 {
	r.Data = r.Data[n:]
	r.count += int64(rows)
	r.nextLine += int64(rows)
	return r.nextLine - int64(rows)
}

// Failed reports whether more rows were rejected than may be passed over.
func (r *Rows) Failed() bool { return r.rejects.count > r.allowed }

// Reject marks the current row as bad.
func (r *Rows) Reject(cause error) {
	r.count--
	r.rejects.add(r.Line, cause, r.text)
}

// Dismiss counts the current row as a comment.
func (r *Rows) Dismiss() {
	r.count--
	r.comments++
}

// RawLine returns the next line without its padding, even if it is empty or a comment.
func (r *Rows) RawLine() (line []byte, ok bool) {
	if len(r.Data) == 0 || r.Failed() {
		return nil, false
	}
	r.take(bytes.IndexByte(r.Data, '\n'))
	return Trim(r.text), true
}

// take makes the current row of the next line, which has n bytes and a line break.
func (r *Rows) take(n int) {
	r.text, r.Data, r.Line = r.Data[:n], r.Data[n+1:], r.nextLine
	r.nextLine++
	r.count++
}

// NextLine returns the next line that is neither empty nor a comment, without its padding.
func (r *Rows) NextLine() (line []byte, ok bool) {
	for {
		switch line, ok = r.RawLine(); {
		case !ok:
			return nil, false
		case len(line) == 0:
			r.count--
			n := emptyLines(r.Data)
			r.Data, r.nextLine = r.Data[n:], r.nextLine+int64(bytes.Count(r.Data[:n], newline))
		case r.dialect.IsComment(r.text):
			r.Dismiss()
		default:
			return line, true
		}
	}
}

// emptyLines returns the length of the lines of mere white space with which data starts.
func emptyLines(data []byte) int {
	const breaks = "\n\n\n\n\n\n\n\n"
	n := 0
	for len(data)-n >= len(breaks) && string(data[n:n+len(breaks)]) == breaks {
		n += len(breaks)
	}
	for n < len(data) && (data[n] == '\n' || data[n] == '\r' || isBlank(data[n])) {
		n++
	}
	return bytes.LastIndexByte(data[:n], '\n') + 1
}

// IsComment reports whether a line starts, after any spaces, with #, with % and
// then no hexadecimal digit, with // and a space, or with Markdown's fence.
func (d Dialect) IsComment(line []byte) bool {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	if len(line) == 0 || d.NoComments {
		return false
	}
	switch line[0] {
	case '%':
		return len(line) < 3 || !isHex(line[1]) || !isHex(line[2])
	case '/':
		return bytes.HasPrefix(line, []byte("// "))
	case '`':
		return bytes.HasPrefix(line, []byte("```"))
	}
	return line[0] == '#'
}

func isHex(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 6 }

var (
	errColumns  = fmt.Errorf("the row has more than the limit of %d columns", MaxColumns)
	errUnclosed = errors.New(`a quote opens a cell and none closes it; write a quote inside a quoted cell as ""`)
)

// Next splits the next row that has a cell which is not empty.
func (r *Rows) Next() bool {
	for {
		from := r.Data
		line, ok := r.NextLine()
		if !ok {
			return false
		}
		r.Cells, r.Scratch = r.Cells[:0], r.Scratch[:0]
		var err error
		switch {
		case r.dialect.Split != nil:
			err = r.dialect.Split(line, &r.Row)
		case r.dialect.Separator == ' ':
			err = r.splitBlanks(line)
		case r.dialect.Separator == 0:
			r.Cells = append(r.Cells, line)
		default:
			err = r.split(from[len(from)-len(r.Data)-len(r.text)-1:])
		}
		switch {
		case err != nil:
			r.Reject(err)
		case r.Width() > 0:
			return true
		default:
			r.count--
		}
	}
}

// split splits the current row, with which data starts, and takes in further
// lines if a quoted cell runs on.
func (r *Rows) split(data []byte) error {
	separator := r.dialect.Separator
	for at := 0; at <= len(r.text); at++ {
		if len(r.Cells) == MaxColumns {
			return errColumns
		}
		if r.quotes {
			if open := r.dialect.skipBlanks(data, at); data[open] == '"' {
				switch end, state := r.dialect.closeQuote(data, open); {
				case state == closed:
					r.addQuoted(data[open+1 : end])
					if at = r.dialect.skipBlanks(data, end+1); at > len(r.text) {
						r.nextLine += int64(bytes.Count(data[len(r.text):at], newline))
						n := at + bytes.IndexByte(data[at:], '\n')
						r.text, r.Data = data[:n], data[n+1:]
					}
					continue
				case separator != '\t' && (state == cutShort || end > len(r.text)):
					return errUnclosed
				}
			}
		}
		cell := r.text[at:]
		if n := bytes.IndexByte(cell, separator); n >= 0 {
			cell = cell[:n]
		}
		at += len(cell)
		r.add(Trim(cell))
	}
	return nil
}

func (r *Rows) add(cell []byte) {
	if len(cell) > 1 && cell[0] == '\'' && r.dialect.Separator == ',' && isFormula(cell) {
		cell = cell[1:]
	}
	r.Cells = append(r.Cells, cell)
}

func (r *Rows) addQuoted(cell []byte) {
	if bytes.IndexByte(cell, '"') >= 0 {
		start := len(r.Scratch)
		for i := 0; i < len(cell); i++ {
			if r.Scratch = append(r.Scratch, cell[i]); cell[i] == '"' {
				i++
			}
		}
		cell = r.Scratch[start:]
	}
	r.add(cell)
}

// splitBlanks splits a line at runs of blanks. A lone # starts a comment.
func (r *Rows) splitBlanks(line []byte) error {
	for len(line) > 0 {
		if len(r.Cells) == MaxColumns {
			return errColumns
		}
		cell, rest := CutField(line)
		if line[0] == '"' {
			if end := nextQuote(line, 1); end > 0 && (end+1 == len(line) || isBlank(line[end+1])) {
				r.addQuoted(line[1:end])
				_, line = CutField(line[end:])
				continue
			}
		}
		if string(cell) == "#" {
			break
		}
		r.Cells, line = append(r.Cells, Trim(cell)), rest
	}
	return nil
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// CutField returns the text before the first run of spaces and tabs, and the text after it.
func CutField(line []byte) (field, rest []byte) {
	n := 0
	for n < len(line) && !isBlank(line[n]) {
		n++
	}
	field = line[:n]
	for n < len(line) && isBlank(line[n]) {
		n++
	}
	return field, line[n:]
}

// Trim takes the padding off a cell.
func Trim(cell []byte) []byte {
	if len(cell) == 0 || cell[0]-'!' < utf8.RuneSelf-'!' && cell[len(cell)-1]-'!' < utf8.RuneSelf-'!' {
		return cell
	}
	return bytes.TrimFunc(cell, isPadding)
}

func (d Dialect) isPadding(c byte) bool { return (isBlank(c) || c == '\r') && c != d.Separator }

func (d Dialect) skipBlanks(data []byte, at int) int {
	for at < len(data) && d.isPadding(data[at]) {
		at++
	}
	return at
}

// nextQuote returns the place of the next quote that is not doubled, or -1.
func nextQuote(data []byte, at int) int {
	for {
		n := bytes.IndexByte(data[at:], '"')
		if n < 0 {
			return -1
		}
		if at += n + 1; at == len(data) || data[at] != '"' {
			return at - 1
		}
		at++
	}
}

type quoteState uint8

const (
	closed   quoteState = iota
	literal             // the quote is part of a bare cell
	cutShort            // the data ends before that is known
)

// closeQuote finds the quote that closes the one at open.
func (d Dialect) closeQuote(data []byte, open int) (end int, state quoteState) {
	limit := open + MaxQuoted
	if end = nextQuote(data[:min(len(data), limit)], open+1); end < 0 {
		if len(data) >= limit {
			return limit, literal
		}
		return 0, cutShort
	}
	switch after := d.skipBlanks(data, end+1); {
	case after == len(data):
		return 0, cutShort
	case data[after] == d.Separator || data[after] == '\n':
		return end, closed
	}
	return end, literal
}

// cut returns the length of the whole rows with which data starts.
func (d Dialect) cut(data []byte) int {
	if d.Split != nil || d.Separator == 0 || d.Separator == ' ' {
		return bytes.LastIndexByte(data, '\n') + 1
	}
	for row, at, comment := 0, 0, d.IsComment(data); ; {
		open := len(data)
		if n := bytes.IndexByte(data[at:], '"'); n >= 0 {
			open = at + n
		}
		if n := bytes.LastIndexByte(data[at:open], '\n'); n >= 0 {
			row = at + n + 1
			comment = d.IsComment(data[row:])
		}
		if open == len(data) {
			return row
		}
		at = open + 1
		before := open
		for before > row && d.isPadding(data[before-1]) {
			before--
		}
		if comment || before > row && data[before-1] != d.Separator {
			continue
		}
		switch end, state := d.closeQuote(data, open); state {
		case cutShort:
			return row
		case closed:
			at = end + 1
		}
	}
}
