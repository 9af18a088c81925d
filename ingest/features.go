package ingest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/store"
)

// FeatureSource calls emit with batches of features as [format.Reader.Features] does.
type FeatureSource func(ctx context.Context, r *format.Reader, emit func(worker int, batch *format.Features) error) ([]format.Report, error)

func featureFiles(sources []string) []FeatureSource {
	if len(sources) == 0 {
		return nil
	}
	return []FeatureSource{func(ctx context.Context, r *format.Reader, emit func(int, *format.Features) error) ([]format.Report, error) {
		return r.Features(ctx, sources, emit)
	}}
}

// A column with more categories than this, or with longer ones, is free text and is left out.
const (
	mostCategories  = 1024
	mostCategoryLen = 256
)

// featureTables joins the columns of all feature files by name.
type featureTables struct {
	mutex   sync.Mutex
	columns map[string]*featureColumn
	tables  map[int]*featureTable // by source
	sparse  int                   // numbered columns

	schema store.Schema
	// partial says that rows of an update may leave some stored cells as they are.
	partial bool
	// widened says that there are columns which the store did not have.
	widened bool
}

type featureColumn struct {
	name      string
	codes     map[string]int // of the categories, in the order that timing gave
	numericIn string         // a file that has a number in it
	freeText  bool

	place  int       // in the schema, or -1
	values []float32 // by code: the category's place in the schema
}

// featureTable is the layout of one file's rows. A dense row is its values, with
// codes for categories. A sparse one is its columns and then its values.
type featureTable struct {
	sparse      bool
	columns     []*featureColumn
	categorical []bool
}

func (j *job) readFeatures(sources []FeatureSource) error {
	t := &j.features
	if t.schema = j.old.Schema(); len(sources) == 0 {
		return nil
	}
	t.columns, t.tables = map[string]*featureColumn{}, map[int]*featureTable{}
	firstFile, rows := len(j.files), int64(0)
	for _, read := range sources {
		first := len(j.sources)
		reports, err := read(j.ctx, j.reader, func(worker int, b *format.Features) error {
			t.encode(first+b.Origin.Index, b)
			return j.mentionRows(worker, first, &b.Origin, &b.Nodes, func(dst []byte, row int) []byte {
				from, end := b.Starts[row], b.Starts[row+1]
				if b.Sparse {
					dst = append(dst, raw.Bytes(b.Index[from:end])...)
				}
				return append(dst, raw.Bytes(b.Values[from:end])...)
			})
		})
		if err != nil {
			return err
		}
		rows += j.addFiles("features", reports, source{role: asFeatures})
	}
	if rows == 0 && !j.updating {
		return emptyInput(j.files[firstFile:], "features")
	}
	return j.settleSchema()
}

// encode learns a batch's columns, and gives its categories their codes in place.
func (t *featureTables) encode(source int, b *format.Features) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	table := t.tables[source]
	if table == nil {
		table = &featureTable{sparse: b.Sparse}
		for _, column := range b.Columns {
			if t.columns[column.Name] == nil {
				t.columns[column.Name] = &featureColumn{name: column.Name, codes: map[string]int{}, place: -1}
			}
			table.columns, table.categorical = append(table.columns, t.columns[column.Name]), append(table.categorical, column.Categorical)
		}
		t.tables[source] = table
	}
	if b.Sparse && len(b.Index) > 0 {
		t.sparse = max(t.sparse, int(slices.Max(b.Index))+1)
	}
	for place, column := range table.columns {
		for i := place; i < len(b.Values) && (table.categorical[place] || column.numericIn == ""); i += len(table.columns) {
			if !isNumber(b.Values[i]) {
				continue
			}
			if table.categorical[place] {
				b.Values[i] = column.code(b.Categories[int(b.Values[i])])
			} else {
				column.numericIn = b.File
			}
		}
	}
}

func (c *featureColumn) code(category string) float32 {
	code, ok := c.codes[category]
	if !ok {
		if c.freeText = c.freeText || len(c.codes) == mostCategories || len(category) > mostCategoryLen; c.freeText {
			return missing
		}
		code = len(c.codes)
		c.codes[category] = code
	}
	return float32(code)
}

// columnChoices records which columns the user keeps, and which were left out.
type columnChoices struct{ Kept, LeftOut []string }

// settleSchema gives the columns their places, in the order of the files. An
// update adds to the store's columns and categories.
func (j *job) settleSchema() error {
	t, choices := &j.features, columnChoices{}
	stored := t.schema
	if t.schema = (store.Schema{Sparse: t.sparse}); j.updating {
		t.schema = store.Schema{Dense: slices.Clone(stored.Dense), Sparse: max(stored.Sparse, t.sparse)}
		choices = noteOf[columnChoices](j.old, columnsNote)
	}
	places := map[string]int{} // of the columns that stay
	for i, column := range t.schema.Dense {
		places[column.Name] = i
	}
	leftOut := map[string]bool{}
	for _, column := range choices.LeftOut {
		leftOut[column] = true
	}
	choices.Kept = append(choices.Kept, j.options.Reading.KeepColumns...)
	for i, s := range j.sources {
		if s.table = t.tables[i]; s.table == nil {
			continue
		}
		for _, column := range s.table.columns {
			switch _, stays := places[column.name]; {
			case column.place >= 0 || leftOut[column.name]:
			case column.freeText && !stays:
				choices.LeftOut, leftOut[column.name] = append(choices.LeftOut, column.name), true
				j.summary.notef("left out the column %q of %s: it is free text, with more than %d values or very long ones", column.name, s.file.File, mostCategories)
			default:
				if err := t.place(column, places, s.file.File); err != nil {
					return err
				}
			}
		}
	}
	for _, table := range t.tables {
		given := len(slices.DeleteFunc(slices.Clone(table.columns), func(c *featureColumn) bool { return c.place < 0 }))
		t.partial = t.partial || j.updating && (given < len(t.schema.Dense) || !table.sparse && t.schema.Sparse > 0)
	}
	slices.Sort(choices.Kept)
	choices.Kept = slices.Compact(choices.Kept)
	setNote(j.tx, columnsNote, choices)
	j.tx.SetSchema(t.schema)
	return nil
}

func (t *featureTables) place(c *featureColumn, stored map[string]int, file string) error {
	var known bool
	if c.place, known = stored[c.name]; !known {
		c.place, t.schema.Dense, t.widened = len(t.schema.Dense), append(t.schema.Dense, store.Feature{Name: c.name}), true
	} else if len(c.codes) > 0 && len(t.schema.Dense[c.place].Categories) == 0 {
		c.numericIn = "the store"
	}
	categories := slices.Clone(t.schema.Dense[c.place].Categories)
	c.values = make([]float32, len(c.codes))
	for _, category := range slices.Sorted(maps.Keys(c.codes)) {
		at := slices.Index(categories, category)
		if at < 0 {
			at, categories = len(categories), append(categories, category)
		}
		c.values[c.codes[category]] = float32(at)
	}
	switch {
	case c.numericIn != "" && len(categories) > 0:
		return fault.At(file, 0, "the column %q has numbers in %s and text elsewhere; make them alike, or pass --ignore-column", c.name, c.numericIn)
	case c.freeText:
		return fault.At(file, 0, "the column %q has more than %d categories, or very long ones; pass --ignore-column", c.name, mostCategories)
	}
	t.schema.Dense[c.place].Categories = categories
	return nil
}
