package format

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// find takes the column that a role's pick or title gives, or returns -1.
func (s *sheet) find(r role) (int, error) {
	i := r.pickedIn(s.header)
	if p := r.position(); p >= 0 && (p < s.width || !r.loose && s.header == nil) {
		i = p
		if s.header == nil {
			s.width = 0
		}
	}
	if i >= 0 {
		return s.take(i), nil
	}
	for c, title := range s.header {
		if r.titled(title) && !slices.Contains(s.taken, c) && (i < 0 || titleKey(title) == "node") {
			i = c
		}
	}
	if list := slices.IndexFunc(s.Lists, func(title string) bool { return r.pick == "" && r.titled(title) || strings.EqualFold(r.pick, title) }); list >= 0 && i < 0 {
		return -1, s.listError(list)
	}
	switch {
	case r.pick == "" || r.loose && (i >= 0 || s.header == nil || r.holds == holdsClasses):
		return s.take(i), nil
	case s.header == nil && r.holds == holdsClasses && s.width == 2:
		return -1, nil
	case s.header == nil:
		return -1, s.errorf("%s %s: the file has no header; pick the column by its number", r.flag, r.pick)
	}
	return -1, s.errorf("%s %s: no such column among %.200s", r.flag, r.pick, strings.Join(s.header, ", "))
}

func (s *sheet) listError(i int) error {
	return s.errorf("column %.60q holds lists or objects; write one row for each item, as unnest and explode do", s.Lists[i])
}

func (s *sheet) take(column int) int {
	if column >= 0 {
		s.taken = append(s.taken, column)
	}
	return column
}

// need finds a column for each role. Those that no pick or title gives are the
// first that are free.
func (s *sheet) need(roles ...role) ([]int, error) {
	columns := make([]int, len(roles))
	for _, picked := range []bool{true, false} {
		for i, r := range roles {
			var err error
			if (r.pick != "") == picked {
				if columns[i], err = s.find(r); err != nil {
					return nil, err
				}
			}
		}
	}
	for i := range columns {
		if columns[i] < 0 {
			if columns[i] = s.take(s.firstFree(len(s.header) > len(roles))); len(s.Lists) > 0 && columns[i] >= len(s.header) {
				return nil, s.listError(0)
			}
		}
	}
	return columns, nil
}

func (s *sheet) firstFree(skipRowNumbers bool) int {
	column := 0
	for slices.Contains(s.taken, column) || skipRowNumbers && s.isRowNumber(column) {
		column++
	}
	return column
}

// isRowNumber reports whether a column is the index that pandas and R write.
func (s *sheet) isRowNumber(column int) bool {
	return column == 0 && len(s.header) > 0 && (s.header[0] == "" || s.header[0] == "Unnamed: 0")
}

// free returns the columns that have no role.
func (s *sheet) free() (columns []int) {
	taken := make(map[int]bool, len(s.taken))
	for _, c := range s.taken {
		taken[c] = true
	}
	for c := range s.width {
		if !taken[c] && !s.isRowNumber(c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// title names a column in a message.
func (s *sheet) title(column int) string {
	if column < len(s.header) && s.header[column] != "" {
		return fmt.Sprintf("%.60q", s.header[column])
	}
	return fmt.Sprint(column + 1)
}

// values returns the sampled cells of a column that are not missing.
func (s *sheet) values(column int) (cells []string) {
	for _, row := range s.body {
		if column < len(row.cells) && !isMissing(row.cells[column]) {
			cells = append(cells, row.cells[column])
		}
	}
	return cells
}

// distinct counts the different values among the sampled cells of a column.
func (s *sheet) distinct(column int) int {
	return len(slices.Compact(slices.Sorted(slices.Values(s.values(column)))))
}

// mostly reports whether a test holds for more than half of a column's values.
func (s *sheet) mostly(column int, test func(string) bool) bool {
	cells := s.values(column)
	all := len(cells)
	return 2*len(slices.DeleteFunc(cells, test)) < all
}

// leaveRest reads only the columns that have a role, and says so.
func (s *sheet) leaveRest() {
	s.Only(s.taken...)
	titles := func(columns []int) string {
		var list []string
		for _, c := range columns[:min(len(columns), 8)] {
			list = append(list, s.title(c))
		}
		return strings.Join(list, ", ")
	}
	if free := s.free(); len(free) > 0 {
		s.Notef("columns read: %s; left out: %d", titles(s.taken), len(free))
	}
}

var (
	// floatedID matches 12.0 and 1.2E+01, which pandas and spreadsheets make of ids.
	floatedID = regexp.MustCompile(`^(\d+\.0+|\d(\.\d+)?[eE]\+\d\d)$`)
	// printedName matches 'a', and the (a that starts a tuple.
	printedName = regexp.MustCompile(`^('.*'|\([^)]+)$`)
	// groupedID matches 1,200 and 1.200, but no IP address.
	groupedID = regexp.MustCompile(`^[1-9]\d{0,2}((\.\d{3}){1,2}|([, '\x{a0}\x{202f}]\d{3})+)$`)
)

// checkIDs refuses a column of ids that were formatted as amounts, since they
// would match no id of another file.
func (s *sheet) checkIDs(column int) error {
	cells := s.values(column)
	if len(cells) < 4 || s.options.Names.Exact {
		return nil
	}
	const remedy = "and names are text; write plain whole numbers, or keep them with --exact-names"
	if !slices.ContainsFunc(cells, func(cell string) bool { return !floatedID.MatchString(cell) }) {
		return s.errorf("the ids of column %s are written as decimals, like %s, %s", s.title(column), cells[0], remedy)
	}
	cells = slices.DeleteFunc(cells, func(cell string) bool { return len(cell) <= 3 && strings.Trim(cell, "0123456789") == "" })
	if len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return !groupedID.MatchString(cell) }) {
		return s.errorf("the ids of column %s are written in thousands, like %s, %s", s.title(column), cells[0], remedy)
	}
	return nil
}

// checkMarks refuses names that still wear the marks of a program's printout, as
// in (1, 2) or 'a','b', and ids or hosts with a comment after them.
func (s *sheet) checkMarks(column int) error {
	if s.options.Names.Exact || s.Columns != nil {
		return nil
	}
	const remedy = "take them out, or keep them as part of the names with --exact-names"
	printed := len(s.body) > 0
	for _, row := range s.body {
		if column >= len(row.cells) {
			continue
		}
		cell := row.cells[column]
		if before, _, ok := strings.Cut(cell, " # "); ok && isKey(kindOf(strings.TrimSpace(before))) {
			return s.Errorf(row.line, "%.60q ends in a comment, and comments need a line of their own; %s", cell, remedy)
		}
		printed = printed && printedName.MatchString(cell)
	}
	if cells := s.values(column); printed && len(cells) > 0 {
		return s.errorf("the names of column %s have brackets or single quotes, like %.60s; %s", s.title(column), cells[0], remedy)
	}
	return nil
}

// checkNodes refuses columns of nodes that would be misread without a word:
// formatted ids, marked names, and #names, whose own rows pass for comments.
func (s *sheet) checkNodes(columns ...int) error {
	for _, c := range columns {
		if err := cmp.Or(s.checkIDs(c), s.checkMarks(c)); err != nil {
			return err
		}
		cells := s.values(c)
		if !s.options.NoComments && slices.ContainsFunc(cells, func(cell string) bool { return startsWithTag([]byte(cell)) }) {
			if line := s.tagLine(); line > 0 {
				return s.Errorf(line, "names start with #, so the line could be a row or a comment; use --no-comments, or put a space after the # of a comment")
			}
		}
	}
	return nil
}

// tagLine returns the first known line that starts with #name, or 0.
func (s *sheet) tagLine() int64 {
	if s.hashLine > 0 {
		return s.hashLine
	}
	number := s.sampleLine
	for line := range bytes.Lines(s.sample) {
		if startsWithTag(line) {
			return number
		}
		number++
	}
	return 0
}
