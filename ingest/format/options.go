package format

import (
	"slices"
	"strings"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
)

// The limits of what a Reader accepts, beside those of package table and name.MaxLen.
const (
	MaxClasses      = 1024    // distinct classes
	MaxClassLen     = 256     // bytes in a class
	MaxWeight       = 1e12    // of one arc
	MaxSparseColumn = 1 << 24 // index in a LIBSVM file
)

// Options says how to read users' files. The zero value detects everything.
type Options struct {
	Names      name.Rules // Reversed holds for arcs and for names files only
	Format     string     // of graph files: one of GraphFormats, or "" to detect it
	Undirected bool
	Separator  string // tab, comma, semicolon, pipe or space, or "" to detect it
	// Header and NoHeader settle whether a first row is a header, where the file
	// leaves that open.
	Header, NoHeader bool
	NoComments       bool // names may start with # or %
	Columns          Picks
	Positive         string // the class whose probability a two-column priors file holds

	SkipBadLines int64  // how many bad lines to pass over
	Rejects      string // where they go; kith-rejects.tsv by default

	IgnoreColumns, KeepColumns []string // of feature tables
	Categorical                []string // columns of features whose numbers are codes
	MapClass                   []string // each FROM=TO
	Classes                    []string
	Model                      string // the file that Classes came from, if not the flag
}

// Picks name columns by their header or by their number from 1. Weight may be "none".
type Picks struct {
	Src, Dst, Weight string
	Node, Class      string
	ID, Name         string
	// ForLabels says that a Node or Class given by number is meant for the labels
	// alone. A title can serve every input, since a file shows whether it has it.
	ForLabels bool
}

// beyondLabels returns the options for every input but the labels.
func (o Options) beyondLabels() *Options {
	if o.Columns.ForLabels && o.Columns.node().position() >= 0 {
		o.Columns.Node = ""
	}
	if o.Columns.ForLabels && o.Columns.class().position() >= 0 {
		o.Columns.Class = ""
	}
	return &o
}

const noColumn = "none"

// tableFormats are accepted as a Format, and leave the table to be detected.
var tableFormats = []string{"auto", "tsv", "csv", "jsonl", "parquet"}

func (o *Options) check() error {
	if o.Format = strings.ToLower(o.Format); slices.Contains(tableFormats, o.Format) {
		o.Format = ""
	}
	switch {
	case o.Format != "" && !slices.Contains(GraphFormats(), o.Format):
		return fault.Usage.Errorf("--format %s: want one of %s", o.Format, strings.Join(GraphFormats(), ", "))
	case o.Separator != "" && findSeparator(o.Separator) < 0:
		return fault.Usage.Errorf("--separator %s: want tab, comma, semicolon, pipe or space", o.Separator)
	case o.Header && o.NoHeader:
		return fault.Usage.Errorf("give only one of --header and --no-header")
	case o.SkipBadLines < 0:
		return fault.Usage.Errorf("--skip-bad-lines must be 0 or more")
	}
	return nil
}
