package format

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/safefile"
	"kith.example/kith.git/internal/table"
)

// Report says what one file held.
type Report = table.Report

// Reader reads the files of one command, one call at a time.
type Reader struct {
	options Options
	threads int
	tables  *table.Reader
	classes *classBook
	// nodeRules are for the inputs that are not part of the graph, where host
	// names are in ordinary order.
	nodeRules name.Rules
	stdinUsed bool
}

// NewReader checks the options.
func NewReader(o Options, b budget.Budget) (*Reader, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	classes, err := newClassBook(o.MapClass, o.Classes, o.Model)
	if err != nil {
		return nil, err
	}
	o.Rejects = cmp.Or(o.Rejects, "kith-rejects.tsv")
	r := &Reader{options: o, threads: b.Threads, tables: table.NewReader(b, o.SkipBadLines), classes: classes, nodeRules: o.Names}
	r.nodeRules.Reversed = false
	return r, nil
}

// Memory returns the bytes of b.Working() that a Reader needs while a call runs.
func Memory(b budget.Budget) int64 { return int64(b.Threads) * (12 << 20) }

// Close writes the rejects file, if lines were skipped.
func (r *Reader) Close() error { return r.tables.Close(r.options.Rejects) }

// read calls open for each file of the sources.
func (r *Reader) read(ctx context.Context, what string, sources []string, open func(*file) (table.Parser, error)) ([]Report, error) {
	var (
		paths []string
		uses  []*ClassUse
	)
	for _, source := range sources {
		if source == table.Stdin && r.stdinUsed {
			return nil, fault.Usage.Errorf("standard input can be read only once; give files for the other inputs")
		}
		r.stdinUsed = r.stdinUsed || source == table.Stdin
		parts, err := table.Expand(source)
		if err != nil {
			return nil, err
		}
		if r.options.SkipBadLines > 0 && safefile.Replaces(r.options.Rejects, parts) {
			return nil, fault.Usage.Errorf("%s is an input, and skipped lines would replace it; name another file with --rejects", r.options.Rejects)
		}
		paths = append(paths, parts...)
		uses = append(uses, slices.Repeat([]*ClassUse{r.classes.newUse(source)}, len(parts))...)
	}
	reports, err := r.tables.Read(ctx, "reading "+what, paths, func(in *table.Input) (table.Parser, error) {
		parser, err := open(&file{Input: in, options: r.options.beyondLabels(), use: uses[in.Index]})
		atTop, end := in.Comments, parser.End
		parser.End = func() error {
			if n := in.Comments - atTop; n > 0 && in.Format != "list" {
				in.Notef("comments or repeated headers among the rows: %d; if names start with # use --no-comments", n)
			}
			if end == nil {
				return nil
			}
			return end()
		}
		return parser, err
	})
	var skipped int64
	for _, report := range reports {
		skipped += report.Skipped
	}
	if skipped > 0 {
		progress.Notef(ctx, "bad lines skipped in the %s: %d; see %s", what, skipped, r.options.Rejects)
	}
	return reports, err
}

// readText is read for the inputs that have no binary form. It passes over empty files.
func (r *Reader) readText(ctx context.Context, what string, sources []string, open func(*file) (table.Parser, error)) ([]Report, error) {
	return r.read(ctx, what, sources, func(f *file) (table.Parser, error) {
		if err := f.begin(); err != nil || len(f.sample) == 0 {
			return table.Parser{}, err
		}
		return open(f)
	})
}

// perWorker holds one T for each worker, on cache lines of its own.
type perWorker[T any] []struct {
	value T
	_     [128]byte
}

func (p perWorker[T]) of(worker int) *T { return &p[worker].value }

var (
	errNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8")
	errControl = errors.New("a name or class holds a line break or a control character; look for a stray quote")
)

// checkText refuses what could not be written out again as the same text.
func checkText(text []byte) error {
	var high byte
	for _, c := range text {
		if high |= c; c < ' ' && c != '\t' {
			return errControl
		}
	}
	if high >= utf8.RuneSelf && !utf8.Valid(text) {
		return errNotUTF8
	}
	return nil
}

// addName appends a cell to a list as a normalised name.
func addName(list *name.List, rules name.Rules, cell []byte) error {
	if n, ok := name.Number(cell); ok {
		list.AddNumber(n)
		return nil
	}
	if name.PlainPrefix(cell) < len(cell) {
		if err := checkText(cell); err != nil {
			return err
		}
	}
	return rules.Add(list, cell)
}
