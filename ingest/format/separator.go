package format

import (
	"bytes"
	"slices"

	"kith.example/kith.git/internal/table"
)

// separator is a way to part cells, with its names as an option and in a Report.
type separator struct {
	char           byte
	option, format string
}

// separators are in the order in which they are tried. A semicolon comes before
// a comma, which may then be a decimal comma.
var separators = []separator{
	{'\t', "tab", "tsv"}, {';', "semicolon", "csv"}, {',', "comma", "csv"}, {'|', "pipe", "text"}, {' ', "space", "text"},
}

func findSeparator(option string) int {
	return slices.IndexFunc(separators, func(s separator) bool {
		return option == s.option || option == string(s.char) || option == `\t` && s.char == '\t'
	})
}

// chooseSeparator returns the first separator that parts at least half of the
// sampled lines that have more than one cell in any reading.
func (f *file) chooseSeparator() separator {
	if i := findSeparator(f.options.Separator); i >= 0 {
		return separators[i]
	}
	votes := make([]int, len(separators))
	for i, s := range separators {
		rows := table.NewRows(f.sample, 1, f.dialect(s.char))
		for n := 0; n < sampleRows && rows.Next(); n++ {
			if len(rows.Cells) > 1 && (s.char == '\t' || s.char == ' ' || !insideField(rows.Cells)) {
				votes[i]++
			}
		}
	}
	most := slices.Max(votes)
	for i, s := range separators {
		if votes[i] > 0 && 2*votes[i] >= most && (s.char != '\t' || !f.mixesBlanks()) {
			return s
		}
	}
	if most == 0 && bytes.ContainsRune(f.sample, '"') {
		return separators[findSeparator("comma")] // one column, perhaps of a CSV file
	}
	return separators[findSeparator("space")]
}

// insideField reports whether cells look like the wrong reading of a line whose
// fields are parted by blanks, as in "4 spam j1:S,j2:S" or "http://a/x,y http://b".
func insideField(cells [][]byte) bool {
	if first, rest := table.CutField(cells[0]); len(rest) > 0 {
		second, _ := table.CutField(rest)
		return isKey(kindOf(string(first))) && (isKey(kindOf(string(second))) || bytes.ContainsRune(rest, ':'))
	}
	return slices.ContainsFunc(cells[1:], func(cell []byte) bool {
		return bytes.Contains(cell, []byte(" http://")) || bytes.Contains(cell, []byte(" https://"))
	})
}

// mixesBlanks reports whether tabs and spaces stand for one another, as in a
// file that was aligned or edited by hand. No name may then hold a space.
func (f *file) mixesBlanks() bool {
	uneven, width, tabs := false, -1, -1
	for i, line := range f.sampleLines() {
		if len(line) > longLine {
			return false
		}
		fields, n := bytes.Fields(line), bytes.Count(line, []byte("\t"))
		if i > 0 && len(fields) != width {
			return false
		}
		for cell := range bytes.SplitSeq(line, []byte("\t")) {
			words := bytes.Fields(cell)
			if len(words) > 1 && slices.ContainsFunc(words, func(w []byte) bool { return !isKey(kindOf(string(w))) }) {
				return false
			}
		}
		uneven = uneven || i > 0 && n != tabs || width == 2 && n > 1
		width, tabs = len(fields), n
	}
	return uneven
}
