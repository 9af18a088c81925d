package format

import (
	"context"
	"regexp"
	"slices"

	"kith.example/kith.git/internal/table"
)

// Labels reads checked labels, or the truth for eval.
func (r *Reader) Labels(ctx context.Context, sources []string, emit func(worker int, batch *Labels) error) ([]Report, error) {
	batches, spellers := make(perWorker[Labels], r.threads), make(perWorker[speller], r.threads)
	return r.readText(ctx, "labels", sources, func(f *file) (table.Parser, error) {
		f.options = &r.options
		s, node, class, err := f.openLabels()
		if err != nil {
			return table.Parser{}, err
		}
		return table.Parser{Parse: func(worker int, rows *table.Rows) error {
			b, speller := batches.of(worker), spellers.of(worker)
			b.reset(f)
			n := s.eachRow(rows, &b.Origin, max(node, class)+1, func(cells [][]byte) error {
				id, err := speller.spell(r.classes, cells[class])
				if err == nil {
					err = addName(&b.Nodes, r.nodeRules, cells[node])
				}
				if err == nil {
					b.Class = append(b.Class, id)
				}
				return err
			})
			if err := speller.settle(r.classes, f, &b.Origin, b.Class); err != nil {
				return err
			}
			return deliver(emit, worker, b, n, rows)
		}}, nil
	})
}

func (b *Labels) reset(f *file) {
	b.Nodes.Reset()
	b.Origin, b.Class = f.origin(b.Origin), b.Class[:0]
}

// judgments matches the votes in WEBSPAM's label files: "j1:N,odp:N".
var judgments = regexp.MustCompile(`^\w+:[A-Z?](,\w+:[A-Z?])*$`)

func (f *file) openLabels() (s *sheet, node, class int, err error) {
	roles := []role{f.options.Columns.node(), f.options.Columns.class()}
	if s, err = f.openSheet(headerOptional, roles...); err != nil {
		return nil, 0, 0, err
	}
	columns, err := s.need(roles...)
	if err != nil {
		return nil, 0, 0, err
	}
	node, class = columns[0], columns[1]
	guessed := roles[1].pick == "" && !slices.ContainsFunc(s.header, roles[1].titled)
	switch {
	case s.header == nil && s.width == 4 && class == 1 && s.mostly(1, judgments.MatchString):
		class = 3 // UK2006: host, judgments, spamicity, label
		s.taken = []int{node, class}
	case guessed && s.width > 2 && len(s.free()) > 0 && s.mostly(class, func(cell string) bool { return isKey(kindOf(cell)) }):
		return nil, 0, 0, s.errorf("%d columns, and column %s does not look like classes; pick them with --class-column", s.width, s.title(class))
	case guessed && s.header != nil && slices.ContainsFunc(s.free(), s.couldBeClasses):
		return nil, 0, 0, s.errorf("no title says which of the %d columns holds the classes; pick it with --class-column", s.width)
	case guessed && s.swapped(node, class):
		return nil, 0, 0, s.errorf("the class must follow the node; for the other order use --node-column 2 --class-column 1")
	}
	s.leaveRest()
	return s, node, class, s.checkNodes(node)
}

// couldBeClasses reports whether a column holds a few words that repeat.
func (s *sheet) couldBeClasses(column int) bool {
	n := s.distinct(column)
	return n > 1 && 2*n <= len(s.values(column)) && !s.mostly(column, func(cell string) bool { return isKey(kindOf(cell)) })
}

// swapped reports whether the supposed classes are hosts, or numbers that all
// differ beside a few words, while the supposed nodes are neither.
func (s *sheet) swapped(node, class int) bool {
	if s.mostly(node, func(cell string) bool { return isKey(kindOf(cell)) }) {
		return false
	}
	return s.mostly(class, func(cell string) bool { return kindOf(cell) == address }) ||
		s.mostly(class, looksNumeric) && s.distinct(class) == len(s.body) && 2*s.distinct(node) <= len(s.body)
}
