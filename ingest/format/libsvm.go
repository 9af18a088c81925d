package format

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"kith.example/kith.git/internal/table"
)

var libsvmLine = regexp.MustCompile(`^\S+\s+(qid:\d+\s+)?\d+:\S`)

// isLIBSVM looks at the first line that has more than a node.
func isLIBSVM(f *file) bool {
	for _, line := range f.sampleLines() {
		if _, rest := table.CutField(line); len(rest) > 0 && rest[0] != '#' {
			return f.Columns == nil && libsvmLine.Match(line[:min(len(line), 1<<15)])
		}
		if bytes.ContainsAny(line, ",;|") {
			break
		}
	}
	return false
}

// openLIBSVM reads "node index:value index:value". Where the first field is a
// class, as learners want it, the node is the comment at the end of the line.
func (r *featureReading) openLIBSVM(f *file) (table.Parser, error) {
	f.Format = "libsvm"
	lines, firsts, commented := f.sampleLines(), map[string]bool{}, true
	for _, line := range lines {
		first, _, comment := cutLIBSVM(line)
		firsts[string(first)], commented = true, commented && len(comment) > 0
	}
	inComment := 2*len(firsts) <= len(lines)
	if inComment && !commented {
		return table.Parser{}, f.Errorf(f.Line(), "the first field repeats, so it is a class; put the node in its place, or end each line with # NODE")
	}
	if inComment {
		f.Notef("the first field is a class and is left out; the node is the comment")
	}
	ignored := map[int32]bool{}
	for _, title := range f.options.IgnoreColumns {
		if index, err := strconv.ParseInt(title, 10, 32); err == nil {
			ignored[int32(index)] = true
			r.ignored.Store(title, true)
		}
	}
	schema := &Schema{Sparse: true}
	return table.Parser{Parse: func(worker int, rows *table.Rows) error {
		b := r.batch(worker, f, schema)
		for line, ok := rows.NextLine(); ok; line, ok = rows.NextLine() {
			node, pairs, comment := cutLIBSVM(line)
			if inComment {
				node = comment
			}
			if err := r.endRow(b, node, b.addPairs(pairs, ignored)); err != nil {
				rows.Reject(err)
			} else {
				b.record(b.Nodes.Len()-1, rows.Line, 1)
			}
		}
		return deliver(r.emit, worker, b, b.Nodes.Len(), rows)
	}}, nil
}

func cutLIBSVM(line []byte) (first, pairs, comment []byte) {
	first, pairs = table.CutField(line)
	pairs, comment, _ = bytes.Cut(pairs, []byte("#"))
	return first, pairs, table.Trim(comment)
}

func (b *Features) addPairs(pairs []byte, ignored map[int32]bool) error {
	start := len(b.Index)
	for len(pairs) > 0 {
		var pair []byte
		pair, pairs = table.CutField(pairs)
		key, value, _ := bytes.Cut(pair, []byte(":"))
		if string(key) == "qid" {
			continue
		}
		if len(b.Index)-start == table.MaxColumns {
			return fmt.Errorf("the row has more than the limit of %d values", table.MaxColumns)
		}
		index, err := strconv.ParseUint(string(key), 10, 32)
		if err != nil || index > MaxSparseColumn || len(value) == 0 {
			return fmt.Errorf("%.60q is not INDEX:VALUE with an index up to %d", pair, MaxSparseColumn)
		}
		v, err := decimalPoint.feature(value)
		if err != nil {
			return fmt.Errorf("the value of %.60q is not a finite number", pair)
		}
		if !ignored[int32(index)] {
			b.Index, b.Values = append(b.Index, int32(index)), append(b.Values, v)
		}
	}
	index := b.Index[start:]
	if !slices.IsSorted(index) {
		sortPairs(index, b.Values[start:])
	}
	for i := 1; i < len(index); i++ {
		if index[i] == index[i-1] {
			return errors.New("the line gives one index twice")
		}
	}
	return nil
}

func sortPairs(index []int32, values []float32) {
	byIndex := make(map[int32]float32, len(index))
	for i, key := range index {
		byIndex[key] = values[i]
	}
	slices.Sort(index)
	for i, key := range index {
		values[i] = byIndex[key]
	}
}
