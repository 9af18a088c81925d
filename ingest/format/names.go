package format

import (
	"context"
	"slices"
	"strings"

	"kith.example/kith.git/internal/table"
)

var (
	idWords   = wordSet("id nodeid hostid vertexid node vertex index idx")
	nameWords = wordSet("name nodename hostname host domain url site label title")
)

// Names reads ids and their names. A file of one column numbers its lines from 0.
func (r *Reader) Names(ctx context.Context, sources []string, emit func(worker int, batch *Names) error) ([]Report, error) {
	batches, rules := make(perWorker[Names], r.threads), r.options.Names
	return r.readText(ctx, "names", sources, func(f *file) (table.Parser, error) {
		s, id, named, err := f.openNames()
		if err != nil {
			return table.Parser{}, err
		}
		return table.Parser{Parse: func(worker int, rows *table.Rows) error {
			b := batches.of(worker)
			b.Origin = f.origin(b.Origin)
			b.IDs.Reset()
			b.Names.Reset()
			n := s.eachRow(rows, &b.Origin, max(id, named)+1, func(cells [][]byte) error {
				if err := addName(&b.Names, rules, cells[named]); err != nil {
					return err
				}
				if id < 0 {
					b.IDs.AddNumber(uint64(rows.Line - s.body[0].line))
					return nil
				}
				err := addName(&b.IDs, rules, cells[id])
				b.Names.Refs = b.Names.Refs[:b.IDs.Len()]
				return err
			})
			return deliver(emit, worker, b, n, rows)
		}}, nil
	})
}

// openNames returns -1 for the column of ids if there is none.
func (f *file) openNames() (s *sheet, id, named int, err error) {
	picks := f.options.Columns
	roles := []role{
		{flag: "--id-column", pick: picks.ID, titled: titledAny(idWords)},
		{flag: "--name-column", pick: picks.Name, titled: titledAny(nameWords)},
	}
	if s, err = f.openSheet(headerOptional, roles...); err != nil {
		return nil, 0, 0, err
	}
	columns, err := s.need(roles...)
	if err != nil {
		return nil, 0, 0, err
	}
	id, named = columns[0], columns[1]
	if s.header == nil && picks.ID == "" && picks.Name == "" {
		switch {
		case f.Index == 0 && !slices.ContainsFunc(s.body, func(r sampleRow) bool { return len(r.cells) > 1 || r.kind(0) != address }):
			s.Notef("the file has no ids, so its lines are numbered from 0")
			s.width = 1
			return s, -1, 0, nil
		case s.mostly(named, looksNumeric) && !s.mostly(id, looksNumeric):
			s.Notef("the names come before the ids")
			id, named = named, id
		case f.Dialect.Separator == ' ' && !s.mostly(2, looksNumeric) && !strings.Contains(string(f.sample), `"`):
			f.Dialect.Split, s.width = splitOnce, 2
		}
	}
	s.leaveRest()
	return s, id, named, s.checkIDs(id)
}

// splitOnce lets the name after an id hold spaces.
func splitOnce(line []byte, row *table.Row) error {
	id, rest := table.CutField(line)
	if row.Cells = append(row.Cells, id); len(rest) > 0 {
		row.Cells = append(row.Cells, rest)
	}
	return nil
}

// Nodes reads one node a line, or the column of nodes of a wider table.
func (r *Reader) Nodes(ctx context.Context, sources []string, emit func(worker int, batch *Nodes) error) ([]Report, error) {
	batches := make(perWorker[Nodes], r.threads)
	return r.readText(ctx, "nodes", sources, func(f *file) (table.Parser, error) {
		// In one column, a space is more likely part of a name than a separator.
		if f.Columns == nil && f.options.Separator == "" && !table.IsJSON(f.firstLine()) && !isARFF(f) && f.chooseSeparator().char == ' ' &&
			slices.ContainsFunc(f.sampleLines(), func(line []byte) bool {
				first, rest := table.CutField(line)
				return len(rest) == 0 || !isKey(kindOf(string(first)))
			}) {
			f.Dialect.Separator, f.Format = '\t', "text"
		}
		s, node, err := f.openNodes()
		if err != nil {
			return table.Parser{}, err
		}
		s.leaveRest()
		return table.Parser{Parse: func(worker int, rows *table.Rows) error {
			b := batches.of(worker)
			b.Origin = f.origin(b.Origin)
			b.Nodes.Reset()
			n := s.eachRow(rows, &b.Origin, node+1, func(cells [][]byte) error { return addName(&b.Nodes, r.nodeRules, cells[node]) })
			return deliver(emit, worker, b, n, rows)
		}}, nil
	})
}

func (f *file) openNodes() (s *sheet, node int, err error) {
	if s, err = f.openSheet(headerOptional, f.options.Columns.node()); err != nil {
		return nil, 0, err
	}
	columns, err := s.need(f.options.Columns.node())
	if err != nil {
		return nil, 0, err
	}
	return s, columns[0], nil
}
