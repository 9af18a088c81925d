package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

var (
	errJSON   = errors.New("the line is not one JSON object or array; JSON Lines has one on each line")
	errNested = errors.New("a value is a list or an object, where a name or a number is needed")
)

// UseJSON reads the input as JSON Lines. The keys of the objects in the sample
// are its Columns; arrays have none. If all is false, other keys are passed over.
func (in *Input) UseJSON(sample []byte, all bool) {
	places := map[string]int{}
	learn := NewRows(sample, 1, Dialect{Split: func(line []byte, row *Row) error {
		return eachMember(line, row, func(key, _ []byte, nested bool) error {
			if _, known := places[string(key)]; key == nil || known || len(places) == MaxColumns {
				return nil
			}
			if nested {
				in.leaveList(string(key))
			} else {
				places[string(key)] = len(places)
				in.Columns = append(in.Columns, string(key))
			}
			return nil
		})
	}})
	learn.Next() // no row has cells, so this walks through all of them
	in.Format = "jsonl"
	in.Dialect.Split = func(line []byte, row *Row) error {
		if (line[0] == '{') != (len(places) > 0) {
			return errJSON
		}
		for range places {
			row.Cells = append(row.Cells, nil)
		}
		err := eachMember(line, row, func(key, value []byte, nested bool) error {
			switch i, known := places[string(key)]; {
			case nested && key != nil && !known:
			case nested:
				return errNested
			case key == nil && len(row.Cells) == MaxColumns:
				return errColumns
			case key == nil:
				row.Cells = append(row.Cells, value)
			case known:
				row.Cells[i] = value
			case all:
				return fmt.Errorf("the key %.60q is in none of the first lines; give it in the first line too, as null if need be", key)
			}
			return nil
		})
		if err == nil && row.Width() == 0 {
			return errors.New("the line has a value for none of the keys of the first lines")
		}
		return err
	}
}

// IsJSON reports whether a line starts like a JSON object or is a JSON array.
func IsJSON(line []byte) bool {
	line = Trim(line)
	if rest, ok := bytes.CutPrefix(line, []byte("{")); ok {
		rest = Trim(rest)
		return len(rest) == 0 || rest[0] == '"'
	}
	return string(line) == "[" || len(line) > 0 && line[0] == '[' && json.Valid(line)
}

// IsJSONLine reports whether a line is a whole JSON object, or an array of plain values.
func IsJSONLine(line []byte) bool {
	return len(line) > 0 && eachMember(line, &Row{}, func(key, _ []byte, nested bool) error {
		if key == nil && nested {
			return errNested
		}
		return nil
	}) == nil
}

// notFinite stands in for the numbers that Python writes and JSON lacks.
var notFinite = strings.NewReplacer("NaN", "[]", "-Infinity", "[]", "Infinity", "[]")

func isValidJSON(line []byte) bool {
	return json.Valid(line) || json.Valid([]byte(notFinite.Replace(string(line))))
}

// eachMember visits the members of an object, or with a nil key the items of an
// array. A string is unquoted, null is empty and any other value is as written,
// so that no number loses digits.
func eachMember(line []byte, row *Row, visit func(key, value []byte, nested bool) error) error {
	if line[0] != '{' && line[0] != '[' || !isValidJSON(line) {
		return errJSON
	}
	for rest := Trim(line[1 : len(line)-1]); len(rest) > 0; {
		var key, value []byte
		if line[0] == '{' {
			key, rest = cutJSON(rest, row)
		}
		first := Trim(rest)[0]
		value, rest = cutJSON(rest, row)
		if err := visit(key, value, first == '{' || first == '['); err != nil {
			return err
		}
	}
	return nil
}

// cutJSON cuts valid JSON at its first comma or colon outside strings and brackets.
func cutJSON(text []byte, row *Row) (value, rest []byte) {
	value = text
scan:
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',', ':':
			if depth == 0 {
				value, rest = text[:i], text[i+1:]
				break scan
			}
		}
	}
	switch value = Trim(value); {
	case string(value) == "null":
		return nil, rest
	case value[0] != '"':
		return value, rest
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], rest
	}
	var s string
	_ = json.Unmarshal(value, &s) // the line is valid
	row.Scratch = append(row.Scratch, s...)
	return row.Scratch[len(row.Scratch)-len(s):], rest
}
