package format

import (
	"bytes"
	"strings"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// byteSet is a set of separators.
type byteSet [256]bool

func setOf(chars string) *byteSet {
	var set byteSet
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return &set
}

// betweenIDs holds all that files put between numbers.
var betweenIDs = setOf(" \t,;")

// cut returns the first item of a list, which is empty only at its end.
func (set *byteSet) cut(list []byte) (item, rest []byte) {
	for len(list) > 0 && (set[list[0]] || list[0] == ' ') {
		list = list[1:]
	}
	if len(list) > 0 && list[0] == '"' {
		if item, rest, ok := bytes.Cut(list[1:], []byte(`"`)); ok && len(item) > 0 && (len(rest) == 0 || set[rest[0]]) {
			return item, rest
		}
	}
	n := 0
	for n < len(list) && !set[list[n]] {
		n++
	}
	return bytes.TrimRight(list[:n], " "), list[n:]
}

// targetLists reads the formats that give a source and then all of its targets.
type targetLists struct {
	*graphFile
	between *byteSet
	// next returns the source and the targets of the next line. It may build the source in scratch.
	next func(rows *table.Rows, scratch []byte) (src, targets []byte, ok bool)
	// target, if set, parts an item into a name and a weight, and vets it.
	target func(item []byte) ([]byte, curve.Weight, error)
}

// batchArcs bounds a batch, however many targets a line has.
const batchArcs = 1 << 16

func (t *targetLists) parse(worker int, rows *table.Rows) error {
	a := t.batch(worker)
	var (
		scratch [20]byte
		failure error
	)
	flush := func() {
		if failure == nil {
			failure = t.deliver(worker, a, rows)
		}
		t.batch(worker)
	}
	for failure == nil {
		src, targets, ok := t.next(rows, scratch[:0])
		if !ok {
			break
		}
		if a.Len()+len(targets)/2 >= batchArcs {
			flush()
		}
		var err error
		if len(targets)/2 >= batchArcs { // the line fills several batches, so it is vetted before any goes out
			err = t.addLine(a, rows.Line, src, targets, func() { t.batch(worker) })
			t.batch(worker)
		}
		before := a.Len()
		if err == nil {
			err = t.addLine(a, rows.Line, src, targets, flush)
		}
		if err != nil {
			a.truncate(before)
			a.lines = a.lines[:min(before, len(a.lines))]
			rows.Reject(err)
		}
	}
	flush()
	return failure
}

// addLine appends the arcs of one line, and calls full to have the batch emptied.
func (t *targetLists) addLine(a *Arcs, line int64, src, targets []byte, full func()) error {
	rules := t.options.Names
	item, targets := t.between.cut(targets)
	if len(item) == 0 {
		return addName(&a.Lone, rules, src)
	}
	var source name.Ref
	for fresh := true; len(item) > 0; item, targets = t.between.cut(targets) {
		if a.Len() > batchArcs {
			full()
			fresh = true
		}
		w := curve.One
		var err error
		if t.target != nil {
			if item, w, err = t.target(item); err != nil {
				return err
			}
		}
		if fresh {
			if err = addName(&a.Ends, rules, src); err != nil {
				return err
			}
			source, fresh = a.Ends.Refs[len(a.Ends.Refs)-1], false
		} else {
			a.Ends.Refs = append(a.Ends.Refs, source)
		}
		if err = addName(&a.Ends, rules, item); err != nil {
			return err
		}
		a.weighLast(w)
		a.record(a.Len()-1, line, 1)
	}
	return nil
}

// openAdjacency reads "src dst dst ...". A colon may follow the source.
func openAdjacency(g *graphFile) (table.Parser, error) {
	picks := g.options.Columns
	if table.IsJSON(g.firstLine()) || isARFF(g.file) {
		return table.Parser{}, g.Errorf(g.Line(), "--format adjacency reads plain text, with a source and its targets on each line")
	}
	s, err := g.openSheet(headerOptional, picks.source(), picks.target())
	if err != nil {
		return table.Parser{}, err
	}
	t := &targetLists{graphFile: g, between: betweenIDs}
	if separator := g.Dialect.Separator; !s.onlyNumbers() {
		t.between = setOf(string(separator))
		t.between['\t'] = separator == ' ' || separator == '\t'
	}
	g.Dialect = g.dialect(0)
	t.next = func(rows *table.Rows, _ []byte) (src, targets []byte, ok bool) {
		for len(src) == 0 {
			line, ok := rows.NextLine()
			if !ok {
				return nil, nil, false
			}
			if src, targets = t.between.cut(line); len(src) == 0 {
				rows.Dismiss()
			}
		}
		return bytes.TrimSuffix(src, []byte(":")), targets, true
	}
	return table.Parser{Parse: t.parse}, nil
}

func (s *sheet) onlyNumbers() bool {
	for _, row := range s.body {
		for _, cell := range row.cells {
			if strings.Trim(cell, "0123456789 \t,;:") != "" {
				return false
			}
		}
	}
	return true
}

// isColonList reports whether every line is "src: dst ...", which an edge list
// would take for a name that ends in a colon.
func isColonList(g *graphFile) bool {
	for _, line := range g.sampleLines() {
		if src, _ := table.CutField(line); len(src) < 2 || bytes.IndexByte(src, ':') != len(src)-1 || bytes.ContainsAny(src, `{",;|`) {
			return false
		}
	}
	return true
}
