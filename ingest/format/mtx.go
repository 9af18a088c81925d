package format

import (
	"fmt"
	"strings"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

func isMatrixMarket(g *graphFile) bool {
	return strings.HasPrefix(strings.ToLower(g.banner), "matrixmarket")
}

// openMatrixMarket reads a square matrix in coordinate form: a banner, the line
// "rows columns entries", then "row column [value]". Nodes keep their numbers from 1.
func openMatrixMarket(g *graphFile) (table.Parser, error) {
	banner := strings.Fields(strings.ToLower(g.banner))
	if len(banner) < 5 || banner[2] != "coordinate" || banner[3] == "complex" || banner[4] != "general" && banner[4] != "symmetric" {
		return table.Parser{}, g.Errorf(1, "the banner must be %%%%MatrixMarket matrix coordinate, then pattern, integer or real, then general or symmetric")
	}
	var size, columns, entries uint64
	sizeLine := g.Line()
	if _, err := fmt.Sscanf(string(g.firstLine()), "%d %d %d", &size, &columns, &entries); err != nil {
		return table.Parser{}, g.Errorf(sizeLine, "the line must give the rows, columns and entries of the matrix")
	}
	if size != columns {
		return table.Parser{}, g.Errorf(sizeLine, "the matrix is %d by %d; that of a graph is square", size, columns)
	}
	if banner[4] == "symmetric" {
		g.declareUndirected()
	}
	g.skipLine()
	e, width := g.fixedEdgeList(), 3
	if banner[3] == "pattern" {
		width = 2
	}
	e.check = func(cells [][]byte) error {
		if len(cells) != width {
			return fmt.Errorf("%d columns where a %s matrix has %d", len(cells), banner[3], width)
		}
		for _, cell := range cells[:2] {
			if n, ok := name.Number(cell); !ok || n < 1 || n > size {
				return fmt.Errorf("the index %.60s is not from 1 to %d", cell, size)
			}
		}
		return nil
	}
	parser := e.parser()
	parser.End = func() error {
		if found := g.Rows + g.Skipped; uint64(found) != entries {
			return g.Errorf(sizeLine, "the line promises %d entries and the file has %d; is it truncated?", entries, found)
		}
		return nil
	}
	return parser, nil
}
