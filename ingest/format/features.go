package format

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
)

// featureReading is one call of Features.
type featureReading struct {
	rules      name.Rules
	batches    perWorker[Features]
	categories perWorker[map[string]int]
	emit       func(int, *Features) error
	ignored    sync.Map // the items of IgnoreColumns that some file has
}

// Features reads feature tables.
func (r *Reader) Features(ctx context.Context, sources []string, emit func(worker int, batch *Features) error) ([]Report, error) {
	reading := &featureReading{
		rules: r.nodeRules, emit: emit,
		batches: make(perWorker[Features], r.threads), categories: make(perWorker[map[string]int], r.threads),
	}
	reports, err := r.readText(ctx, "features", sources, func(f *file) (table.Parser, error) {
		if isLIBSVM(f) {
			return reading.openLIBSVM(f)
		}
		return reading.openTable(f)
	})
	for _, title := range r.options.IgnoreColumns {
		if _, found := reading.ignored.Load(title); !found && err == nil && len(sources) > 0 {
			progress.Notef(ctx, "--ignore-column %s matches no column", title)
		}
	}
	return reports, err
}

func (r *featureReading) batch(worker int, f *file, schema *Schema) *Features {
	b := r.batches.of(worker)
	b.Nodes.Reset()
	*b = Features{
		Origin: f.origin(b.Origin), Schema: schema, Nodes: b.Nodes,
		Starts: append(b.Starts[:0], 0), Values: b.Values[:0], Index: b.Index[:0], Categories: b.Categories[:0],
	}
	return b
}

// endRow keeps the values since the last row if all went well, and else drops them.
func (r *featureReading) endRow(b *Features, node []byte, err error) error {
	if err == nil {
		err = addName(&b.Nodes, r.rules, node)
	}
	if err == nil {
		b.Starts = append(b.Starts, int32(len(b.Values)))
		return nil
	}
	start := int(b.Starts[len(b.Starts)-1])
	b.Values, b.Index = b.Values[:start], b.Index[:min(start, len(b.Index))]
	return err
}

func listed(titles []string, title string) int {
	return slices.IndexFunc(titles, func(t string) bool { return strings.EqualFold(t, title) })
}

// featureTable is a table with a header and one row for each node.
type featureTable struct {
	*sheet
	schema  Schema
	node    int
	columns []int // in the file, of each column of the schema
}

func (r *featureReading) openTable(f *file) (table.Parser, error) {
	node := f.options.Columns.node()
	s, err := f.openSheet(headerRequired, node)
	if err != nil || s.header == nil {
		return table.Parser{}, err
	}
	// Only the plainest titles outrank the rule that the node comes first.
	if node.pick == "" && !node.titled(s.header[0]) {
		node.titled = titledAny(wordSet("node nodeid id host hostid hostname"))
	}
	t := &featureTable{sheet: s}
	if t.node, err = s.find(node); err != nil {
		return table.Parser{}, err
	}
	if t.node < 0 {
		t.node = s.take(0)
	}
	if err := cmp.Or(s.checkNodes(t.node), r.chooseColumns(t)); err != nil {
		return table.Parser{}, err
	}
	s.Only(append(t.columns, t.node)...)
	keyed := s.mostly(t.node, func(cell string) bool { return isKey(kindOf(cell)) })
	return table.Parser{Parse: func(worker int, rows *table.Rows) error {
		b, categories := r.batch(worker, f, &t.schema), r.categories.of(worker)
		*categories = map[string]int{}
		n := s.eachRow(rows, &b.Origin, s.width, func(cells [][]byte) error {
			if keyed && bytes.EqualFold(cells[t.node], []byte("total")) {
				return fmt.Errorf("the row holds totals, and is no node; remove it")
			}
			return r.endRow(b, cells[t.node], t.addValues(b, cells, *categories))
		})
		return deliver(r.emit, worker, b, n, rows)
	}}, nil
}

var answerWords = wordSet("class label labels target truth groundtruth verdict spam isspam spamicity assessmentscore assessments judgments")

// answerTitles returns a test for the titles that name what is to be predicted. A
// score does so beside a class, as in WEBSPAM's tables, and y does unless there is an x.
func answerTitles(header []string) func(title string) bool {
	score, y := slices.ContainsFunc(header, titledAny(answerWords)), listed(header, "x") < 0
	return func(title string) bool {
		key := titleKey(title)
		return answerWords[key] || key == "score" && score || key == "y" && y
	}
}

func (r *featureReading) chooseColumns(t *featureTable) error {
	o, seen, isAnswer := t.options, map[string]bool{}, answerTitles(t.header)
	for _, c := range t.free() {
		column := Column{Name: t.header[c], Categorical: t.isCategorical(c)}
		if column.Name == "" {
			column.Name = fmt.Sprint("column ", c+1)
		}
		if err := checkText([]byte(strings.ReplaceAll(column.Name, "\n", " "))); err != nil {
			return t.errorf("%w", err)
		}
		reason := ""
		switch ignore := listed(o.IgnoreColumns, column.Name); {
		case ignore >= 0:
			r.ignored.Store(o.IgnoreColumns[ignore], true)
			continue
		case listed(o.KeepColumns, column.Name) >= 0:
		case t.header[c] == "" && len(t.values(c)) == 0:
			continue
		case isAnswer(column.Name) || strings.EqualFold(column.Name, o.Columns.Class):
			reason = "is named like the answer"
		case t.namesNodes(c, column.Categorical):
			reason = "is another name of the node"
		}
		if reason != "" {
			t.Notef("column %s %s and is left out; --keep-column keeps it", t.title(c), reason)
			continue
		}
		if seen[column.Name] {
			return t.errorf("two columns are called %s; rename one", t.title(c))
		}
		seen[column.Name] = true
		t.schema.Columns, t.columns = append(t.schema.Columns, column), append(t.columns, c)
	}
	if len(t.columns) == 0 {
		return t.errorf("%s", strings.Join(append([]string{"the table has no column of features beside the node"}, t.Notes...), "; "))
	}
	return nil
}

func (t *featureTable) isCategorical(column int) bool {
	if listed(t.options.Categorical, t.header[column]) >= 0 {
		return true
	}
	if t.nominal != nil {
		return t.nominal[column]
	}
	return t.mostly(column, func(cell string) bool {
		_, isTruth := truthValue(cell)
		return !isTruth && (!looksNumeric(cell) || datePattern.MatchString(cell))
	})
}

// namesNodes reports whether a column is titled like a node and differs in every row.
func (t *featureTable) namesNodes(column int, categorical bool) bool {
	key := titleKey(t.header[column])
	if !nodeWords[key] || !categorical && !strings.HasSuffix(key, "id") {
		return false
	}
	return t.distinct(column) == len(t.body)
}

func truthValue(cell string) (v float32, ok bool) {
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}

var missingValue = float32(math.NaN())

func (t *featureTable) addValues(b *Features, cells [][]byte, categories map[string]int) error {
	for i, c := range t.columns {
		v, err := missingValue, error(nil)
		if t.schema.Columns[i].Categorical {
			v, err = b.category(cells[c], categories)
		} else if len(cells[c]) > 0 {
			v, err = t.numbers.feature(cells[c])
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", t.title(c), err)
		}
		b.Values = append(b.Values, v)
	}
	return nil
}

func (b *Features) category(cell []byte, known map[string]int) (float32, error) {
	if place, ok := known[string(cell)]; ok {
		return float32(place), nil
	}
	text := string(cell)
	if isMissing(text) && !strings.EqualFold(text, "none") {
		return missingValue, nil
	}
	if len(text) > name.MaxLen {
		return 0, fmt.Errorf("a category is longer than the limit of %d bytes; leave the column out with --ignore-column", name.MaxLen)
	}
	known[text], b.Categories = len(b.Categories), append(b.Categories, text)
	return float32(len(b.Categories) - 1), nil
}

// feature reads a cell of a numeric column.
func (style numberStyle) feature(cell []byte) (float32, error) {
	if isMissingCell(cell) {
		return missingValue, nil
	}
	v, err := style.parse(cell)
	if err != nil {
		if truth, ok := truthValue(string(cell)); ok {
			return truth, nil
		}
		return 0, fmt.Errorf("%w; leave the cell empty if it is missing, or name the column in --categorical", err)
	}
	if math.Abs(v) > math.MaxFloat32 {
		return 0, fmt.Errorf("%.60s is beyond the limit of %.1e", cell, math.MaxFloat32)
	}
	return float32(v), nil
}
