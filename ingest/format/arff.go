package format

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"kith.example/kith.git/internal/table"
)

func hasKeyword(line []byte, keyword string) (rest []byte, ok bool) {
	first, rest := table.CutField(line)
	return rest, bytes.EqualFold(first, []byte(keyword))
}

func isARFF(f *file) bool {
	_, ok := hasKeyword(f.firstLine(), "@relation")
	return ok
}

// openARFF reads Weka's declarations, up to @DATA.
func (s *sheet) openARFF() error {
	s.Format, s.nominal = "arff", map[int]bool{}
	var defaults [][]byte // what a sparse row leaves out: 0, or the first nominal value
	for {
		line, err := s.Peek()
		if err != nil {
			return err
		}
		if len(line) == 0 {
			return s.Errorf(s.Line(), "the file ends before @DATA")
		}
		text := table.Trim(line)
		_, isRelation := hasKeyword(text, "@relation")
		_, isData := hasKeyword(text, "@data")
		if rest, ok := hasKeyword(text, "@attribute"); ok && len(s.Columns) < table.MaxColumns {
			var scratch table.Row
			title, kind := cutARFF(rest, " \t{", &scratch)
			kind, first := bytes.TrimSpace(kind), []byte("0")
			switch keyword, _ := table.CutField(bytes.ToLower(kind)); string(keyword) {
			case "numeric", "real", "integer":
			case "relational", "":
				return s.Errorf(s.Line(), "the attribute must be numeric, nominal, a string or a date")
			default:
				if s.nominal[len(s.Columns)], first = true, nil; kind[0] == '{' {
					first, _ = cutARFF(kind[1:], ",}", &scratch)
				}
			}
			s.Columns, defaults = append(s.Columns, string(title)), append(defaults, bytes.Clone(first))
		} else if len(text) > 0 && text[0] != '%' && !isRelation && (!isData || len(s.Columns) == 0) {
			return s.Errorf(s.Line(), "the line must be one of at most %d @ATTRIBUTE lines, or @DATA after them", table.MaxColumns)
		}
		if s.Skip(len(line)); isData {
			s.Dialect.Split = func(line []byte, row *table.Row) error { return splitARFF(line, row, defaults) }
			return s.skipComments()
		}
	}
}

// cutARFF returns a value, which may be in either kind of quotes with backslash
// escapes, and the text from the first of the stops after it.
func cutARFF(text []byte, stops string, row *table.Row) (value, rest []byte) {
	text = bytes.TrimLeft(text, " \t")
	if len(text) > 0 && (text[0] == '\'' || text[0] == '"') {
		start := len(row.Scratch)
		for i := 1; i < len(text); i++ {
			if text[i] == text[0] {
				return row.Scratch[start:], bytes.TrimLeft(text[i+1:], " \t")
			}
			if text[i] == '\\' && i+1 < len(text) {
				i++
			}
			row.Scratch = append(row.Scratch, text[i])
		}
	}
	if i := bytes.IndexAny(text, stops); i >= 0 {
		return table.Trim(text[:i]), text[i:]
	}
	return table.Trim(text), nil
}

var errARFFRow = errors.New("values must have commas between them, and a sparse row must be {INDEX VALUE, ...}")

func splitARFF(line []byte, row *table.Row, defaults [][]byte) error {
	sparse := line[0] == '{'
	if sparse {
		if line[len(line)-1] != '}' {
			return errARFFRow
		}
		line, row.Cells = table.Trim(line[1:len(line)-1]), append(row.Cells, defaults...)
	}
	for len(line) > 0 {
		var key, value []byte
		if sparse {
			key, line = table.CutField(table.Trim(line))
		}
		if value, line = cutARFF(line, ",", row); len(line) > 0 {
			if line[0] != ',' {
				return errARFFRow
			}
			line = line[1:]
		}
		column := len(row.Cells)
		if !sparse {
			row.Cells = append(row.Cells, nil)
		} else if n, err := strconv.ParseUint(string(key), 10, 31); err == nil {
			column = int(n)
		}
		if column >= len(defaults) {
			return fmt.Errorf("a value is in none of the %d attributes", len(defaults))
		}
		row.Cells[column] = value
	}
	return nil
}
