package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// takeTitled takes the columns of probabilities that say so, and returns their
// classes. Of what --top-classes writes, only the label's own probability is read.
func (p *priorsFile) takeTitled() (classes []string) {
	if i := slices.Index(p.header, "probability_1"); i > 0 && p.header[i-1] == "class_1" {
		p.probabilities = []int{p.take(i)}
		return nil
	}
	for c, title := range p.header {
		if m := classTitle.FindStringSubmatch(title); m != nil {
			p.probabilities, classes = append(p.probabilities, p.take(c)), append(classes, m[1]+m[2])
		}
	}
	return classes
}

var sourceNames = []string{Predicted: "predicted", Given: "given", Assumed: "assumed", Unreached: "none"}

func (p *priorsFile) mostlySources() bool {
	return len(p.values(p.source)) == 0 || p.mostly(p.source, func(cell string) bool { return slices.Contains(sourceNames, strings.ToLower(cell)) })
}

func isFraction(cell string) bool { return looksNumeric(cell) && strings.ContainsAny(cell, ".,eE%") }

// guessColumns settles a file that has no p_CLASS columns. It returns the classes
// of the probability columns, where the rows do not give them.
func (p *priorsFile) guessColumns() (classes []string, err error) {
	if classes = p.takeNamed(); classes != nil {
		return classes, nil
	}
	free := p.free()
	if i := slices.IndexFunc(free, func(c int) bool { return c < len(p.header) && isProbabilityTitle(p.header[c]) }); i >= 0 {
		p.probabilities = []int{p.take(free[i])}
		if free = p.free(); p.class < 0 && len(free) == 1 && free[0] < p.probabilities[0] && !p.holdsFractions(free[0]) {
			p.class = p.take(free[0])
		}
		return p.positive()
	}
	numeric := slices.DeleteFunc(slices.Clone(free), func(c int) bool { return !p.mostly(c, looksNumeric) })
	switch {
	case p.class >= 0 && (len(free) != 1 || !p.holdsFractions(free[0])):
		return nil, nil
	case p.class >= 0, len(free) == 1 && p.isProbability(free[0]):
		p.probabilities = []int{p.take(free[0])}
		return p.positive()
	case len(free) == 1, len(free) > 1 && len(numeric) == 0 && p.header == nil:
		if p.class = p.take(free[0]); p.swapped(p.node, p.class) {
			return nil, p.errorf("the class must follow the node; for the other order add the header: class node")
		}
		return nil, nil
	case p.header != nil && len(free) > 1 && len(numeric) == len(free):
		for _, c := range free {
			p.probabilities, classes = append(p.probabilities, p.take(c)), append(classes, classIn(p.header[c]))
		}
		return classes, nil
	case len(free) == 2 && !p.holdsFractions(free[0]) && (slices.Contains(numeric, free[1]) || len(p.values(free[1])) == 0):
		p.class, p.probabilities = p.take(free[0]), []int{p.take(free[1])}
		return nil, nil
	case len(free) == 2 && len(numeric) == 1 && numeric[0] == free[0]:
		p.class, p.probabilities = p.take(free[1]), []int{p.take(free[0])}
		return nil, nil
	}
	return nil, p.errorf("cannot tell which columns hold classes and probabilities; add a header such as: node p_normal p_spam")
}

func (p *priorsFile) holdsFractions(column int) bool {
	return p.mostly(column, looksNumeric) && slices.ContainsFunc(p.values(column), isFraction)
}

// isProbability tells "node probability" from "node class". Zeros and ones are
// classes unless --positive names something else.
func (p *priorsFile) isProbability(column int) bool {
	positive := p.options.Positive
	if positive == "" || looksNumeric(positive) || len(p.book.mapped) > 0 {
		return p.holdsFractions(column)
	}
	return p.mostly(column, looksNumeric)
}

func (p *priorsFile) positive() ([]string, error) {
	switch {
	case p.class >= 0:
		return nil, nil
	case p.options.Positive == "":
		return nil, p.errorf("column %s holds probabilities; say of which class with --positive CLASS", p.title(p.probabilities[0]))
	}
	return []string{p.options.Positive}, nil
}

// classFirstTitle matches spam_prob, "spam score" and WEBSPAM's spamicity, but also max_prob.
var classFirstTitle = regexp.MustCompile(`(?i)^(?:(.+)[_ ](?:p|prob|proba|probability|score)|(spam)icity)$`)

// classIn returns the class that the title of a column of probabilities names, if it names any.
func classIn(title string) string {
	if m := classFirstTitle.FindStringSubmatch(title); m != nil {
		return cmp.Or(m[1], m[2])
	}
	return title
}

// takeNamed takes the columns whose titles name --positive or the classes of the
// label column, and returns those classes.
func (p *priorsFile) takeNamed() (classes []string) {
	if p.class < 0 {
		return nil
	}
	known := map[string]bool{fold(p.options.Positive): p.options.Positive != ""}
	for _, class := range p.values(p.class) {
		known[fold(class)] = true
	}
	var columns []int
	free := slices.DeleteFunc(p.free(), func(c int) bool { return c >= len(p.header) || !p.holdsFractions(c) })
	for _, c := range free {
		if known[fold(classIn(p.header[c]))] {
			columns = append(columns, c)
		}
	}
	if len(columns) > 1 {
		columns = free // a class that no sampled row has may have a column too
	}
	for _, c := range columns {
		p.probabilities, classes = append(p.probabilities, p.take(c)), append(classes, classIn(p.header[c]))
	}
	return classes
}

// checkMeaning refuses "node class probability" if the probability is plainly
// that of one class in every row: it would turn the other class's rows around.
func (p *priorsFile) checkMeaning() error {
	if p.form != Partial || p.class < 0 || len(p.body) < enoughRows || p.distinct(p.node) < len(p.body) {
		return nil
	}
	sides := map[bool]string{} // the class of the rows from a half up, and of those below
	for _, row := range p.body {
		if len(row.cells) <= max(p.class, p.probabilities[0]) {
			continue
		}
		v, err := p.numbers.probability([]byte(row.cells[p.probabilities[0]]))
		class := fold(row.cells[p.class])
		if err != nil || v == 0.5 || noLabelWords[class] {
			continue
		}
		if sides[v > 0.5] = cmp.Or(sides[v > 0.5], class); sides[v > 0.5] != class {
			return nil
		}
	}
	if len(sides) < 2 || sides[true] == sides[false] {
		return nil
	}
	return p.errorf("column %s looks like the probability of %q in every row, not of each row's class; give it the title p_%[2]s", p.title(p.probabilities[0]), sides[true])
}
