package format

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// priorsFile is the layout of a file of priors. A column that it lacks is -1.
type priorsFile struct {
	*sheet
	book  *classBook
	rules name.Rules
	form  Form

	node, class, source int
	probabilities       []int          // columns
	slots               []int          // for Full, the place in classes of each of those
	slotOf              map[string]int // by folded class
	classes             []Spelling     // for Full; for Partial with no class column, the one class
}

// Priors reads a classifier's opinions.
func (r *Reader) Priors(ctx context.Context, sources []string, emit func(worker int, batch *Priors) error) ([]Report, error) {
	return r.readPriors(ctx, "priors", sources, emit)
}

// Predictions is Priors for opinions that are to be scored.
func (r *Reader) Predictions(ctx context.Context, sources []string, emit func(worker int, batch *Priors) error) ([]Report, error) {
	return r.readPriors(ctx, "predictions", sources, emit)
}

func (r *Reader) readPriors(ctx context.Context, what string, sources []string, emit func(int, *Priors) error) ([]Report, error) {
	batches, spellers := make(perWorker[Priors], r.threads), make(perWorker[speller], r.threads)
	return r.readText(ctx, what, sources, func(f *file) (table.Parser, error) {
		p := &priorsFile{book: r.classes, rules: r.nodeRules, class: -1, source: -1}
		if err := p.open(f); err != nil {
			return table.Parser{}, err
		}
		return table.Parser{Parse: func(worker int, rows *table.Rows) error {
			b, speller := batches.of(worker), spellers.of(worker)
			b.Nodes.Reset()
			*b = Priors{Origin: f.origin(b.Origin), Form: p.form, Nodes: b.Nodes, Class: b.Class[:0], P: b.P[:0], Source: b.Source[:0]}
			if p.form == Full {
				b.Columns = p.classes
			}
			n := p.eachRow(rows, &b.Origin, max(p.node, 1)+1, func(cells [][]byte) error {
				classes, ps, sources := len(b.Class), len(b.P), len(b.Source)
				err := p.add(b, speller, cells)
				if err != nil {
					b.Class, b.P, b.Source = b.Class[:classes], b.P[:ps], b.Source[:sources]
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

// classTitle matches p_spam, prob_spam and P(spam).
var classTitle = regexp.MustCompile(`(?i)^(?:p|prob|proba|probability)(?:[_ ](.+)|\((.+)\))$`)

func isProbabilityTitle(title string) bool {
	return probabilityWords[titleKey(title)] || classTitle.MatchString(title)
}

func (p *priorsFile) open(f *file) (err error) {
	node, class := f.options.Columns.node(), f.options.Columns.class()
	class.loose = true
	if p.sheet, err = f.openSheet(headerOptional, node, class, role{titled: isProbabilityTitle, holds: holdsNumbers}); err != nil {
		return err
	}
	titled, width := p.takeTitled(), p.width
	if p.class, err = p.find(class); err != nil {
		return err
	}
	if p.node, err = p.find(node); err != nil {
		return err
	}
	if p.node < 0 {
		p.node = p.take(p.firstFree(false))
	}
	if p.width = width; p.node < len(p.header) && node.pick == "" && isProbabilityTitle(p.header[p.node]) {
		return p.errorf("the table has no column of nodes")
	}
	if err := p.checkNodes(p.node); err != nil {
		return err
	}
	p.source = slices.IndexFunc(p.header, func(title string) bool { return titleKey(title) == "source" })
	if p.source >= 0 && (p.source == p.node || !p.mostlySources()) {
		p.source = -1
	}
	p.take(p.source)
	if titled == nil && p.probabilities != nil && p.class < 0 {
		p.class = p.take(p.probabilities[0] - 1)
	}
	if p.probabilities == nil {
		titled, err = p.guessColumns()
	}
	if err == nil {
		err = p.setClasses(titled)
	}
	if err == nil {
		err = p.checkMeaning()
	}
	p.leaveRest()
	return err
}

// setClasses settles the form. Columns that --map-class merges share a slot.
func (p *priorsFile) setClasses(titles []string) error {
	p.slotOf = map[string]int{}
	for _, title := range titles {
		id, err := p.book.spell(title)
		if err != nil {
			return p.errorf("%w", err)
		}
		if id == NoLabel {
			return p.errorf("%q means no label, so it can have no probability; to make it a class list it in --classes", title)
		}
		slot, seen := p.slotOf[p.book.class(id)]
		if !seen {
			slot, p.classes = len(p.classes), append(p.classes, id)
			p.slotOf[p.book.class(id)] = slot
		}
		p.slots = append(p.slots, slot)
		p.book.count(p.use, id, 1, p.at(p.layoutLine()))
	}
	switch {
	case len(titles) > 1:
		p.form = Full
		p.book.close(p.use)
	case len(titles) == 1:
		p.form, p.class = Partial, -1
	case len(p.probabilities) == 1:
		p.form = Partial
	}
	return nil
}

var errFractionClass = errors.New("a probability where earlier lines have classes; for a file of probabilities use --positive CLASS")

func (p *priorsFile) add(b *Priors, speller *speller, cells [][]byte) (err error) {
	// "node ?" withdraws an opinion in any form.
	withdrawn := len(cells) == 2 && p.node == 0 && p.form != Hard && saysNoOpinion(cells[1])
	if least := slices.Max(p.taken) + 1; !withdrawn && len(cells) < least {
		return p.checkWidth(&table.Row{Cells: cells}, least)
	}
	cell := func(column int) []byte {
		if withdrawn {
			return nil
		}
		return cells[column]
	}
	class := NoLabel
	if p.class >= 0 {
		text := cell(p.class)
		if len(text) > 2 && text[0] == '0' && isFraction(string(text)) {
			return errFractionClass
		}
		if class, err = speller.spell(p.book, text); err != nil {
			return err
		}
		if p.form == Full && class != NoLabel && !p.hasColumn(class) {
			return fmt.Errorf("the label %q has no column of probabilities; correct it, or use --map-class", text)
		}
	}
	switch p.form {
	case Full:
		err = p.addAll(b, cell)
	case Partial:
		class, err = p.addOne(b, class, cell(p.probabilities[0]))
	}
	if err != nil {
		return err
	}
	if p.class >= 0 || p.form != Full {
		b.Class = append(b.Class, class)
	}
	if p.source >= 0 {
		source, err := parseSource(cell(p.source))
		if err != nil {
			return err
		}
		b.Source = append(b.Source, source)
	}
	return addName(&b.Nodes, p.rules, cells[p.node])
}

func (p *priorsFile) hasColumn(class Spelling) bool {
	if slices.Contains(p.classes, class) {
		return true
	}
	_, ok := p.slotOf[p.book.class(class)]
	return ok
}

func isMissingCell(cell []byte) bool {
	return (len(cell) == 0 || cell[0]-'0' > 9) && isMissing(string(cell))
}

// saysNoOpinion is isMissingCell without NaN, which is a classifier's failure.
func saysNoOpinion(cell []byte) bool {
	return isMissingCell(cell) && !strings.EqualFold(string(cell), "nan")
}

func parseSource(cell []byte) (Source, error) {
	for source, text := range sourceNames {
		if string(cell) == text {
			return Source(source), nil
		}
	}
	if i := slices.Index(sourceNames, strings.ToLower(string(cell))); i >= 0 || len(cell) == 0 {
		return Source(max(i, 0)), nil
	}
	return 0, fmt.Errorf("the source %.60q is not one of %s", cell, strings.Join(sourceNames, ", "))
}

func (p *priorsFile) addOne(b *Priors, class Spelling, cell []byte) (Spelling, error) {
	if class == NoLabel && saysNoOpinion(cell) {
		b.P = append(b.P, 0)
		return NoLabel, nil
	}
	if p.class < 0 {
		class = p.classes[0]
	}
	v, err := p.numbers.probability(cell)
	b.P = append(b.P, v)
	return class, err
}

func (p *priorsFile) addAll(b *Priors, cell func(column int) []byte) error {
	b.P = append(b.P, make([]float32, len(p.classes))...)
	row := b.P[len(b.P)-len(p.classes):]
	if !slices.ContainsFunc(p.probabilities, func(c int) bool { return !saysNoOpinion(cell(c)) }) {
		for i := range row {
			row[i] = float32(math.NaN())
		}
		return nil
	}
	var sum float64
	for i, column := range p.probabilities {
		v, err := p.numbers.probability(cell(column))
		if err != nil {
			return fmt.Errorf("column %s: %w", p.title(column), err)
		}
		row[p.slots[i]] += v
		sum += float64(v)
	}
	// Each probability may have been rounded to two decimals.
	if math.Abs(sum-1) > min(float64(0.005*float64(len(p.probabilities)+4)), 0.5) {
		return fmt.Errorf("the probabilities add up to %.4g; give a column for every class, and scale each row to 1", sum)
	}
	return nil
}
