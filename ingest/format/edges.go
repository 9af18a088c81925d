package format

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// edgeList reads a table with one arc in each row.
type edgeList struct {
	*sheet
	graph            *graphFile
	src, dst, weight int // columns; weight is -1 if there is none
	// open says that the file's first row leaves open whether arcs have weights.
	open bool
	// check, if set, vets each row for a format that has rules of its own.
	check func(cells [][]byte) error
}

const adjacencyHint = "for adjacency lists use --format adjacency"

func openEdges(g *graphFile) (table.Parser, error) {
	picks := g.options.Columns
	s, err := g.openSheet(headerOptional, picks.source(), picks.target(), picks.weight())
	if err != nil {
		return table.Parser{}, err
	}
	e := &edgeList{sheet: s, graph: g}
	if g.recrawled && s.header == nil {
		if i := slices.IndexFunc(s.body, func(r sampleRow) bool { return len(r.cells) > 1 }); i >= 0 {
			s.width = len(s.body[i].cells)
		}
	}
	ends, err := s.need(picks.source(), picks.target())
	if err != nil {
		return table.Parser{}, err
	}
	e.src, e.dst = ends[0], ends[1]
	if err := cmp.Or(s.checkNodes(ends...), e.findWeight()); err != nil {
		return table.Parser{}, err
	}
	s.leaveRest()
	return e.parser(), nil
}

// findWeight settles the column of weights. Without a title or a pick it is the
// third of three, unless that holds times.
func (e *edgeList) findWeight() (err error) {
	picks := e.options.Columns
	if e.weight = -1; picks.Weight == noColumn {
		if e.header == nil {
			e.width = 0
		}
		return nil
	}
	if e.weight, err = e.find(picks.weight()); err != nil || e.weight >= 0 {
		return err
	}
	free := e.free()
	switch {
	case e.header == nil && len(free) > 1:
		return e.errorf("%d columns and no header; %s, or else pick the weights with --weight-column 3 or --weight-column none", e.width, adjacencyHint)
	case len(free) == 1 && e.holdsTimes(free[0]):
		e.Notef("column %s holds times and is no weight; --weight-column %d makes it one", e.title(free[0]), free[0]+1)
	case e.header == nil && len(free) == 1 && e.mostly(free[0], func(cell string) bool { return !looksNumeric(cell) }):
		return e.errorf("column 3 holds text, which is no weight; %s, or else --weight-column none", adjacencyHint)
	case e.header == nil && e.width > 0:
		e.open, e.weight = true, 2
		if len(free) == 1 {
			e.take(e.weight)
		}
	case len(free) == 1 && e.mostly(free[0], looksNumeric) && !slices.Contains(tokens(e.title(free[0])), "id") && free[0] > max(e.src, e.dst):
		e.weight = e.take(free[0])
		e.Notef("column %s is the weight; --weight-column none leaves it out", e.title(e.weight))
	}
	return nil
}

var (
	datePattern = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?$`)
	// stampPattern matches Unix times from 1979 on, in seconds or finer, and a crawler's yyyymmdd[hhmmss].
	stampPattern = regexp.MustCompile(`^(([3-9]\d{8}|1\d{9}|2[01]\d{8})(\d{3}){0,3}(\.\d+)?|1\.\d+[eE]\+?(0?9|12)|(199|20[0-4])\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?)$`)
)

func (s *sheet) holdsTimes(column int) bool {
	if column < len(s.header) && slices.ContainsFunc(tokens(s.header[column]), func(t string) bool { return timeWords[t] }) {
		return true
	}
	return s.mostly(column, datePattern.MatchString) || s.mostly(column, stampPattern.MatchString)
}

func (e *edgeList) parser() table.Parser {
	scan := e.scanner()
	return table.Parser{Parse: func(worker int, rows *table.Rows) error {
		a := e.graph.batch(worker)
		for {
			if before := a.Len(); scan != nil {
				if n := scan.lines(rows.Data, a); n > 0 {
					a.record(before, rows.Advance(n, a.Len()-before), a.Len()-before)
				}
			}
			if !rows.Next() {
				return e.graph.deliver(worker, a, rows)
			}
			if e.isHeader(&rows.Row) {
				rows.Dismiss()
			} else if err := e.add(a, rows); err != nil {
				rows.Reject(err)
			}
		}
	}}
}

func (e *edgeList) add(a *Arcs, rows *table.Rows) error {
	cells, rules := rows.Cells, e.options.Names
	if e.graph.recrawled && e.src < len(cells) && (e.dst >= len(cells) || len(cells[e.dst]) == 0) {
		return addName(&a.Lone, rules, cells[e.src])
	}
	err := cmp.Or(e.checkTitle(rows.Line), e.checkShape(&rows.Row))
	w := curve.One
	if err == nil && e.weight >= 0 && e.weight < len(cells) && len(cells[e.weight]) > 0 {
		w, err = e.numbers.weight(cells[e.weight])
	}
	if err == nil {
		err = a.addArc(rules, cells[e.src], cells[e.dst], w)
	}
	if err == nil {
		a.record(a.Len()-1, rows.Line, 1)
	}
	return err
}

// checkShape lets rows with and without a weight mix only where they cannot be
// an adjacency list, whose targets would look like weights.
func (e *edgeList) checkShape(row *table.Row) error {
	least := max(e.src, e.dst) + 1
	if len(row.Cells) < least {
		return e.checkWidth(row, least)
	}
	if e.check != nil {
		return e.check(row.Cells)
	}
	n := row.Width()
	if e.open && n <= 3 && n != e.width && len(row.Cells) != e.width {
		_, numeric := name.Number(row.Cells[1])
		if !numeric || e.options.Format != "" || n == 3 && strings.Contains(string(row.Cells[2]), ".") {
			return nil
		}
		return fmt.Errorf("%d columns where other lines have %d; %s, and if only some arcs have weights --format edges", n, e.width, adjacencyHint)
	}
	if err := e.checkWidth(row, least); err != nil {
		return fmt.Errorf("%w; %s", err, adjacencyHint)
	}
	return nil
}

func isSNAP(g *graphFile) bool {
	return strings.HasPrefix(g.banner, "Directed graph") || strings.HasPrefix(g.banner, "Undirected graph")
}

// openSNAP reads an edge list whose first comment may say that it is undirected.
func openSNAP(g *graphFile) (table.Parser, error) {
	if strings.HasPrefix(g.banner, "Undirected graph") {
		g.declareUndirected()
	}
	return openEdges(g)
}

func (g *graphFile) declareUndirected() {
	g.undirected = true
	g.Notef("the file says that its edges are undirected")
}

// fixedEdgeList reads "src dst [weight ...]" between blanks, for formats that say so.
func (g *graphFile) fixedEdgeList() *edgeList {
	g.Dialect.Separator = ' '
	e := &edgeList{sheet: &sheet{file: g.file}, graph: g, dst: 1, weight: 2}
	if g.options.Columns.Weight == noColumn {
		e.weight = -1
	}
	return e
}
