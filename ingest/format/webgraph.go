package format

import (
	"bytes"
	"fmt"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// isCountedList wants a number alone on the first line and lists of numbers
// below it. Nothing but pairs there is more likely an edge list with a short line.
func isCountedList(g *graphFile) bool {
	if _, ok := name.Number(g.firstLine()); !ok || g.recrawled || len(bytes.Trim(g.sample, "0123456789:,. \t\r\n")) > 0 {
		return false
	}
	for _, line := range g.sampleLines()[1:] {
		if len(line) > longLine || len(bytes.FieldsFunc(line, func(r rune) bool { return betweenIDs[byte(r)] })) != 2 || bytes.ContainsRune(line, ':') {
			return true
		}
	}
	return false
}

// openCountedList reads WebGraph's text form and the host graph of WEBSPAM-UK2007:
// the number of nodes, then for each node from 0 a line of "DST" or "DST:LINKS".
func openCountedList(g *graphFile) (table.Parser, error) {
	nodes, ok := name.Number(g.firstLine())
	countLine := g.Line()
	if !ok {
		return table.Parser{}, g.Errorf(countLine, "the first line must be the number of nodes")
	}
	g.skipLine()
	t := &targetLists{graphFile: g, between: betweenIDs}
	t.target = func(item []byte) ([]byte, curve.Weight, error) {
		dst, w, err := g.cutLinks(item)
		if n, ok := name.Number(dst); !ok || n >= nodes {
			return nil, 0, fmt.Errorf("the target %.60s is not below the %d nodes that line %d promises; %s", dst, nodes, countLine, adjacencyHint)
		}
		return dst, w, err
	}
	t.next = func(rows *table.Rows, scratch []byte) (src, targets []byte, ok bool) {
		for line, ok := rows.RawLine(); ok; line, ok = rows.RawLine() {
			switch node := uint64(rows.Line - countLine - 1); {
			case node < nodes:
				return table.AppendUint(scratch, node), line, true
			case len(line) == 0 || g.Dialect.IsComment(line):
				rows.Dismiss()
			default:
				rows.Reject(fmt.Errorf("there are more lines than the %d nodes that line %d promises; %s", nodes, countLine, adjacencyHint))
			}
		}
		return nil, nil, false
	}
	return table.Parser{
		Parse: func(worker int, rows *table.Rows) error {
			if err := t.parse(worker, rows); err != nil || uint64(rows.Line-countLine)+1 != nodes {
				return err
			}
			// An empty last line that has no line break cannot be seen, so the
			// block that ends just before it names its node.
			a := g.batch(worker)
			a.Lone.AddNumber(nodes - 1)
			return g.deliver(worker, a, rows)
		},
		End: func() error {
			if lines := uint64(g.Line() - countLine - 1); lines+1 < nodes {
				return g.Errorf(countLine, "the line promises %d nodes and %d lines follow; is the file truncated? If not, %s", nodes, lines, adjacencyHint)
			}
			return nil
		},
	}, nil
}
