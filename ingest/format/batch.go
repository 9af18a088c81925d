package format

import (
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

// Origin says where the rows of a batch come from.
type Origin struct {
	File  string // the path, or "standard input"
	Index int    // the file's place in the reports that the call returns

	first int64   // the line of row 0, when lines is empty
	lines []int64 // the line of each row
}

// Line returns the line of a row, counted from 1, or 0 if the format has no lines.
func (o *Origin) Line(row int) int64 {
	switch {
	case len(o.lines) > 0:
		return o.lines[row]
	case o.first == 0:
		return 0
	}
	return o.first + int64(row)
}

// record notes that n rows from a row on are on lines that follow one another.
// A list of lines is kept only once a gap appears.
func (o *Origin) record(row int, line int64, n int) {
	if row == 0 {
		o.first = line
	}
	if len(o.lines) == 0 && line == o.first+int64(row) {
		return
	}
	for i := len(o.lines); i < row; i++ {
		o.lines = append(o.lines, o.first+int64(i))
	}
	for i := range int64(n) {
		o.lines = append(o.lines, line+i)
	}
}

// Arcs is a batch of a graph. Row i is the arc from name 2i of Ends to name 2i+1.
type Arcs struct {
	Origin
	Ends name.List
	// Weights is empty when every arc weighs curve.One. No weight is zero.
	Weights []curve.Weight
	// Lone holds nodes that are named without an arc. They may have arcs elsewhere.
	Lone name.List
	// Undirected says that each row stands for both directions, by the option
	// or by the file's own word. The reverse arcs are not in the batch.
	Undirected bool
}

// Len returns the number of arcs.
func (a *Arcs) Len() int { return len(a.Ends.Refs) / 2 }

// Names is a batch of ids and the names that they stand for.
type Names struct {
	Origin
	IDs, Names name.List
}

// Nodes is a batch of nodes.
type Nodes struct {
	Origin
	Nodes name.List
}

// Spelling stands for one spelling of a class, in every batch of one Reader.
// Its value depends on timing, so it must not reach a result: Classes.Of turns it
// into a class once all files are read.
type Spelling int16

// NoLabel is the Spelling of "undecided", "?", "-", "NA" and an empty cell.
const NoLabel Spelling = -1

// Labels is a batch of nodes and their classes.
type Labels struct {
	Origin
	Nodes name.List
	Class []Spelling
}

// Form is the way in which a file states a classifier's opinion.
type Form uint8

// The forms of priors.
const (
	// Hard rows have a Class, and no probability.
	Hard Form = iota
	// Full rows have a probability for each of Columns; they sum to about 1. Class
	// is empty unless the file has a label column as well.
	Full
	// Partial rows have a Class and its one probability; the classes that no row
	// names share the rest. A node may have a row for each of several classes.
	Partial
)

// Source is the source column of kith's own output.
type Source uint8

// The sources of a label.
const (
	Predicted Source = iota
	Given
	Assumed
	Unreached // printed as "none"
)

// Priors is a batch of a classifier's opinions. A row with no opinion has the
// Class NoLabel if it is Hard or Partial, and NaN for every probability if it is Full.
type Priors struct {
	Origin
	Form    Form
	Nodes   name.List
	Class   []Spelling
	Columns []Spelling // the same for all batches of a file
	P       []float32  // row after row
	Source  []Source   // empty unless the file has kith's source column
}

// Column is a column of a feature table.
type Column struct {
	Name        string
	Categorical bool
}

// Schema describes one feature file. All batches of the file share it.
type Schema struct {
	// Columns lacks the node and the columns that were left out. It is empty for a
	// LIBSVM file, whose columns are numeric and are named by their Index.
	Columns []Column
	// Sparse says that rows list only some columns, and that the others are zero.
	Sparse bool
}

// Features is a batch of feature rows. Row i is Values[Starts[i]:Starts[i+1]].
type Features struct {
	Origin
	*Schema
	Nodes  name.List
	Starts []int32
	// Values holds NaN for a missing value. In a categorical column any other
	// value is a place in Categories.
	Values []float32
	// Index holds the column of each value, rising within a row, if Sparse.
	Index []int32
	// Categories holds the distinct texts of this batch's categorical cells.
	Categories []string
}
