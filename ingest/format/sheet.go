package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/internal/table"
)

// sheet is a file read as a table, with its header used up.
type sheet struct {
	*file
	header     []string    // nil if there is none
	body       []sampleRow // the first rows below it
	width      int         // columns that a row may fill; 0 for any number
	taken      []int       // columns that have a role
	numbers    numberStyle
	nominal    map[int]bool // for ARFF, which declares it: whether each column is categorical
	titleEnd   int64        // the last line of titles that have no header below them
	repeats    bool         // whether the header is a row, which joined files repeat
	headerLine int64
}

// headerNeed says what is made of a first row that leaves room for doubt.
type headerNeed bool

const (
	headerOptional headerNeed = false
	headerRequired headerNeed = true
)

// openSheet settles the dialect and the header. The roles are in the order of a
// file that has no header.
func (f *file) openSheet(need headerNeed, roles ...role) (*sheet, error) {
	s := &sheet{file: f}
	switch {
	case f.Columns != nil || f.Dialect.Separator != 0:
	case isARFF(f):
		if err := s.openARFF(); err != nil {
			return nil, err
		}
	case table.IsJSON(f.firstLine()):
		if line := f.firstLine(); !table.IsJSONLine(line) && !f.hasJSONLines() {
			return nil, f.Errorf(f.Line(), "the file is one JSON document; write JSON Lines, with one flat object on each line")
		}
		f.UseJSON(f.sample, need == headerRequired)
	default:
		separator := f.chooseSeparator()
		f.Dialect.Separator, f.Format = separator.char, separator.format
	}
	s.body = sampleOf(f.sample, f.Line(), f.Dialect)
	if s.header = f.Columns; s.header == nil && len(s.body) > 0 {
		if err := s.takeHeader(need, roles); err != nil {
			return nil, err
		}
	}
	if s.width = len(s.header); s.header == nil && len(s.body) > 0 {
		if !f.options.NoHeader {
			s.findTitles(len(roles) > 1)
		}
		s.width = max(s.usualWidth(), min(len(roles), 2))
	}
	s.numbers = styleOf(s.body, f.Dialect.Separator)
	return s, nil
}

// usualWidth is that of the first row, unless nearly all others agree on another.
func (s *sheet) usualWidth() int {
	rows := map[int]int{}
	for _, row := range s.body {
		if rows[len(row.cells)]++; len(s.body) >= enoughRows && 4*rows[len(row.cells)] > 3*len(s.body) {
			return len(row.cells)
		}
	}
	return len(s.body[0].cells)
}

// findTitles looks for lone cells of words above rows that are unlike them. They
// are titles if an empty row sets them apart. If not, and if rows need several
// cells, they may as well be rows that were cut short, and are bad lines.
func (s *sheet) findTitles(several bool) {
	n := slices.IndexFunc(s.body, func(r sampleRow) bool { return len(r.cells) > 1 || isKey(r.kind(0)) })
	if n <= 0 || n > maxTitles {
		return
	}
	last, rows := s.body[n-1], s.body[n:]
	keyed := !slices.ContainsFunc(rows, func(r sampleRow) bool { return !isKey(r.kind(0)) })
	wider := !slices.ContainsFunc(rows, func(r sampleRow) bool { return len(r.cells) == 1 })
	switch apart := rows[0].line > last.line+1; {
	case apart && (keyed || several && wider):
		s.Notef("the text above line %d is a title", rows[0].line)
		s.Comments, s.body = s.Comments+int64(n), rows
		s.Skip(len(s.sample) - last.remaining)
	case several && keyed:
		s.titleEnd = last.line
	}
}

var errTitle = errors.New("the line has 1 column and looks like a title, but no header follows; remove it or start it with #")

func (s *sheet) checkTitle(line int64) error {
	if line <= s.titleEnd {
		return errTitle
	}
	return nil
}

func (f *file) hasJSONLines() bool {
	lines := f.sampleLines()
	return lines[0][0] == '{' && slices.ContainsFunc(lines, table.IsJSONLine)
}

func sampleOf(text []byte, line int64, d table.Dialect) (sample []sampleRow) {
	for rows := table.NewRows(text, line, d); len(sample) < sampleRows && rows.Next(); {
		row := sampleRow{line: rows.Line, remaining: len(rows.Data), cells: make([]string, rows.Width())}
		for i := range row.cells {
			cell := rows.Cells[i]
			if row.cells[i] = string(cell[:min(len(cell), longLine)]); i < judgedColumns {
				row.kinds = append(row.kinds, kindOf(row.cells[i]))
			}
		}
		sample = append(sample, row)
	}
	return sample
}

func (s *sheet) takeHeader(need headerNeed, roles []role) error {
	at, score := findHeader(s.body, roles)
	row := s.body[at]
	switch {
	case need == headerRequired && score < surelyHeader && s.takeComment(need, roles):
		return nil
	case need == headerRequired:
		if score < doubtful && row.cells[0] != "" && (score == surelyData || slices.ContainsFunc(row.kinds, isKey)) {
			return s.Errorf(row.line, "the table has no header; its first row must name the columns")
		}
	case s.options.NoHeader && score < namesRoles, !s.options.Header && score < doubtful:
		s.takeComment(need, roles)
		return nil
	case s.options.Header && score == surelyData && !strings.HasPrefix(strings.Join(row.cells, " ")+" ", "0 1 "):
		return nil // the option is for another file; only pandas titles columns 0, 1...
	case !s.options.Header && score == doubtful:
		return s.Errorf(row.line, "%.80q could be a header or data; say which with --header or --no-header", strings.Join(row.cells, " "))
	}
	if at > 0 {
		s.Notef("lines above the header on line %d are titles", row.line)
	}
	if score < namesRoles && need == headerOptional {
		s.Notef("line %d is a header: %.80q", row.line, strings.Join(row.cells, " "))
	}
	s.Comments += int64(at)
	s.header, s.repeats, s.headerLine = row.cells, true, row.line
	if at+1 < len(s.body) && s.body[at+1].isRule() {
		s.Comments++
		at++
	}
	s.Skip(len(s.sample) - s.body[at].remaining)
	s.body = slices.DeleteFunc(s.body[at+1:], func(r sampleRow) bool { return slices.Equal(r.cells, s.header) })
	return nil
}

// takeComment takes the last comment for the header, if it fits: "#hostid pages class".
func (s *sheet) takeComment(need headerNeed, roles []role) bool {
	rows := sampleOf([]byte(s.lastComment+"\n"), 1, s.Dialect)
	if len(rows) == 0 || len(rows[0].cells) != len(s.body[0].cells) {
		return false
	}
	if j := newJudge(&rows[0], s.body, roles); j.named() || need == headerRequired && j.score() >= doubtful {
		s.header = rows[0].cells
	}
	return s.header != nil
}

// layoutLine returns the line of the header, or else of the first row.
func (s *sheet) layoutLine() int64 {
	if s.repeats {
		return s.headerLine
	}
	return s.Line()
}

// errorf reports what is wrong with the layout as a whole.
func (s *sheet) errorf(format string, args ...any) error {
	return s.Errorf(s.layoutLine(), format, args...)
}

// isHeader reports whether a row repeats the header.
func (s *sheet) isHeader(row *table.Row) bool {
	return s.repeats && row.Width() == len(s.header) &&
		slices.EqualFunc(row.Cells[:len(s.header)], s.header, func(cell []byte, title string) bool { return string(cell) == title })
}

// checkWidth refuses a row that has fewer than least cells, or more than the table.
func (s *sheet) checkWidth(row *table.Row, least int) error {
	if len(row.Cells) < least {
		return fmt.Errorf("%s where %d are needed, with %s between them", countColumns(len(row.Cells)), least, s.separatorName())
	}
	if n := row.Width(); s.width > 0 && n > s.width {
		if s.header != nil {
			return fmt.Errorf("%d columns where the header has %d", n, s.width)
		}
		return fmt.Errorf("%d columns where other lines have %d", n, s.width)
	}
	return nil
}

func countColumns(n int) string {
	if n == 1 {
		return "1 column"
	}
	return fmt.Sprint(n, " columns")
}

func (s *sheet) separatorName() string {
	return separators[findSeparator(string(cmp.Or(s.Dialect.Separator, ',')))].option + "s"
}

// eachRow gives add the cells of each row that has at least the least of them,
// and records its line. A failing add must leave the batch as it was.
func (s *sheet) eachRow(rows *table.Rows, o *Origin, least int, add func(cells [][]byte) error) (count int) {
	for rows.Next() {
		if s.isHeader(&rows.Row) {
			rows.Dismiss()
			continue
		}
		err := s.checkTitle(rows.Line)
		if err == nil {
			err = s.checkWidth(&rows.Row, least)
		}
		if err == nil {
			err = add(rows.Cells)
		}
		if err != nil {
			rows.Reject(err)
			continue
		}
		o.record(count, rows.Line, 1)
		count++
	}
	return count
}

// deliver emits a batch, unless it is empty or the reading has failed anyway.
func deliver[T any](emit func(int, *T) error, worker int, batch *T, count int, rows *table.Rows) error {
	if count == 0 || rows.Failed() {
		return nil
	}
	return emit(worker, batch)
}
