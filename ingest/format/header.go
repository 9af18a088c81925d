package format

import (
	"maps"
	"slices"
	"strings"
)

// sampleRow is a row near the top of a file.
type sampleRow struct {
	cells     []string // without empty ones at the end
	kinds     []kind   // of the first judgedColumns cells
	line      int64
	remaining int // bytes of the sample after this row
}

const (
	judgedColumns = 32
	maxTitles     = 20 // rows above a header
	// enoughRows of one kind make a first row of another kind stand out.
	enoughRows = 8
	// manyRows do so even for a row of their own kind.
	manyRows = 32
)

func (r *sampleRow) kind(column int) kind {
	if column < len(r.kinds) {
		return r.kinds[column]
	}
	return blank
}

// isRule reports whether the row is the line that Markdown and SQL shells draw under a header.
func (r *sampleRow) isRule() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Trim(cell, "-=+: ") != "" }) &&
		slices.ContainsFunc(r.cells, func(cell string) bool { return len(cell) >= 3 })
}

// isPandasHeader reports whether the row is what pandas writes above its index and untitled columns.
func (r *sampleRow) isPandasHeader() bool {
	return len(r.cells) >= 3 && slices.Equal(r.cells[:3], []string{"", "0", "1"})
}

// The scores of a row that may be a header.
const (
	surelyData   = -1
	doubtful     = 2
	surelyHeader = 3
	namesRoles   = 100 // the row names the very columns that the reader wants
)

// judge weighs whether a row is the header of the rows below it.
type judge struct {
	row   *sampleRow
	body  []sampleRow
	roles map[int]role // by column, if the file had no header
	all   []role
}

func newJudge(row *sampleRow, below []sampleRow, roles []role) *judge {
	j := &judge{row: row, roles: map[int]role{}, all: roles}
	for _, r := range below {
		if !slices.Equal(r.cells, row.cells) && !r.isRule() { // files that were joined repeat their header
			j.body = append(j.body, r)
		}
	}
	for i, r := range roles {
		if r.position() >= 0 {
			i = r.position()
		}
		if _, taken := j.roles[i]; !taken || r.position() >= 0 {
			j.roles[i] = r
		}
	}
	return j
}

func (j *judge) holds(column int, h holding) bool {
	r, ok := j.roles[column]
	return ok && r.holds == h
}

// below returns the kinds under a cell, and whether its text is there again. All
// columns of nodes count as one.
func (j *judge) below(column int) (kinds kind, recurs bool) {
	columns := []int{column}
	for other := range j.roles {
		if other != column && j.holds(column, holdsNodes) && j.holds(other, holdsNodes) {
			columns = append(columns, other)
		}
	}
	for i := range j.body {
		for _, c := range columns {
			if row := &j.body[i]; c < len(row.cells) {
				kinds |= row.kind(c)
				recurs = recurs || column < len(j.row.cells) && row.cells[c] == j.row.cells[column]
			}
		}
	}
	return kinds, recurs
}

func wordless(kinds kind) bool { return isKey(kinds) && kinds&(term|word) == 0 }

// named reports whether the row has the title of a pick, or titles for two roles.
func (j *judge) named() bool {
	var found []int
	for _, r := range j.all {
		if r.pickedIn(j.row.cells) >= 0 {
			return true
		}
		for i, cell := range j.row.cells[:len(j.row.kinds)] {
			if !isKey(j.row.kinds[i]) && !slices.Contains(found, i) && r.titled(cell) {
				found = append(found, i)
				break
			}
		}
	}
	return len(found) >= min(2, len(j.all))
}

// score adds up the signs of a header: titles that headers use, and words above
// columns that have none. A cell that could only be a node outweighs them all.
func (j *judge) score() int {
	score, keyed := 0, false
	var recurring, telling bool // a cell is there again; and that cell is a class, or the end of an arc
	for i, k := range j.row.kinds {
		cell := j.row.cells[i]
		kinds, recurs := j.below(i)
		nodes := j.holds(i, holdsNodes)
		if recurs && k != blank && (nodes || j.holds(i, holdsClasses)) {
			recurring = true
			telling = telling || !nodes || j.holds(1, holdsNodes)
		}
		if k&(term|word) == 0 {
			keyed = keyed || nodes && cell != ""
			continue
		}
		if r, ok := j.roles[i]; ok && r.titled(cell) {
			score += 2
		} else if k == term && kinds&term == 0 {
			score++
		}
		switch {
		case wordless(kinds) && !nodes:
			score += 2
		case wordless(kinds), j.holds(i, holdsClasses) && j.fewClasses(i):
			score++
		}
	}
	named := j.named()
	switch {
	case named && telling:
		return doubtful
	case named:
		return namesRoles + score
	case j.row.isPandasHeader() && len(j.body) > 0 && j.body[0].kind(0) != blank:
		return surelyHeader
	case keyed || recurring || j.isLoop():
		return surelyData
	}
	if kinds, _ := j.below(0); score == doubtful && kinds&^blank == number && (len(j.body) >= enoughRows || j.isLetterPair()) {
		return surelyHeader
	}
	if score < doubtful && j.standsApart() {
		return doubtful
	}
	return score
}

// standsApart reports whether a row of words, which no row below repeats, is
// unlike many rows of words: by a class of its own where every other class is
// common, or as a pair of titles above arcs that all share a node with another.
func (j *judge) standsApart() bool {
	if len(j.body) < manyRows || len(j.row.cells) < 2 || j.row.kind(1)&(term|word) == 0 {
		return false
	}
	arcs, seen := j.holds(1, holdsNodes), map[string]int{}
	for _, row := range j.body {
		if len(row.cells) < 2 {
			return false
		}
		if seen[row.cells[1]]++; arcs {
			seen[row.cells[0]]++
		}
	}
	if arcs {
		return endTitles[titleKey(j.row.cells[0])+"/"+titleKey(j.row.cells[1])] &&
			!slices.ContainsFunc(j.body, func(r sampleRow) bool { return seen[r.cells[0]]+seen[r.cells[1]] == 2 })
	}
	return j.holds(1, holdsClasses) && slices.Min(slices.Collect(maps.Values(seen))) >= enoughRows/2
}

func (j *judge) isLoop() bool {
	return j.holds(1, holdsNodes) && len(j.row.cells) > 1 && j.row.cells[0] == j.row.cells[1]
}

func (j *judge) isLetterPair() bool {
	return slices.Contains([]string{"u v", "i j"}, strings.ToLower(strings.Join(j.row.cells, " ")))
}

// fewClasses reports whether a column repeats a few values so often that one
// more is unlikely, or has two already beside nodes that are no words.
func (j *judge) fewClasses(column int) bool {
	seen := map[string]bool{}
	for _, row := range j.body {
		if column < len(row.cells) {
			seen[row.cells[column]] = true
		}
	}
	nodes, _ := j.below(0)
	return len(seen) == 2 && wordless(nodes) || len(j.body) >= enoughRows && 4*len(seen) <= len(j.body)
}

// findHeader returns the likeliest header among the first rows, and its score.
// The rows above it are titles.
func findHeader(rows []sampleRow, roles []role) (at, score int) {
	score = surelyData
	for i := range rows[:min(len(rows), maxTitles)] {
		j := newJudge(&rows[i], rows[i+1:], roles)
		s := j.score()
		if i > 0 && s >= surelyHeader && s > score {
			// Among nodes that are words, a row as wide as the header may well be data.
			kinds, _ := j.below(0)
			if !wordless(kinds) && slices.ContainsFunc(rows[:i], func(r sampleRow) bool { return couldBeData(r, rows[i]) }) {
				if s < namesRoles || score >= surelyHeader {
					continue
				}
				s = doubtful
			}
			at, score = i, s
		} else if i == 0 {
			score = s
		}
		if isKey(rows[i].kind(0)) && (len(rows[i].cells) > 1 || len(roles) == 1) {
			break
		}
	}
	return at, score
}

func couldBeData(row, header sampleRow) bool {
	return len(row.cells) >= min(len(header.cells), 2) && !slices.Contains(row.cells[:min(len(row.cells), 2)], "")
}
