package format

import (
	"bytes"
	"fmt"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

var arrow = []byte("->")

func isArrowList(g *graphFile) bool {
	_, rest := table.CutField(g.firstLine())
	second, _ := table.CutField(rest)
	return bytes.Equal(second, arrow)
}

// openArrowList reads the host graph of WEBSPAM-UK2006: "SRC -> DST:LINKS DST:LINKS".
func openArrowList(g *graphFile) (table.Parser, error) {
	t := &targetLists{graphFile: g, between: betweenIDs}
	// Where some item lacks a count, the number after a host name is its port.
	counted := true
	for _, line := range g.sampleLines() {
		_, targets, _ := bytes.Cut(line, arrow)
		for item, rest := t.between.cut(targets); len(item) > 0; item, rest = t.between.cut(rest) {
			counted = counted && bytes.Contains(item, []byte(":")) && !bytes.Contains(item, []byte("://"))
		}
	}
	t.target = func(item []byte) ([]byte, curve.Weight, error) {
		head, _, _ := bytes.Cut(item, []byte(":"))
		if _, numeric := name.Number(head); numeric || counted {
			return g.cutLinks(item)
		}
		return item, curve.One, nil
	}
	t.next = func(rows *table.Rows, _ []byte) (src, targets []byte, ok bool) {
		for line, ok := rows.NextLine(); ok; line, ok = rows.NextLine() {
			if src, targets, ok = bytes.Cut(line, arrow); ok {
				return table.Trim(src), targets, true
			}
			rows.Reject(fmt.Errorf("the line lacks the %s that earlier lines have", arrow))
		}
		return nil, nil, false
	}
	return table.Parser{Parse: t.parse}, nil
}

// cutLinks parts "DST:LINKS", where the count may be missing.
func (g *graphFile) cutLinks(item []byte) (dst []byte, w curve.Weight, err error) {
	i := bytes.LastIndexByte(item, ':')
	switch {
	case i < 0:
		return item, curve.One, nil
	case g.options.Columns.Weight == noColumn:
		return item[:i], curve.One, nil
	}
	w, err = decimalPoint.weight(item[i+1:])
	return item[:i], w, err
}
