package format

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"kith.example/kith.git/internal/fault"
)

// ClassUse says which classes one input names.
type ClassUse struct {
	Input  string
	Counts map[string]int64 // rows by spelling, after --map-class
	// Closed says that the input lists every class there is, as p_CLASS columns do.
	Closed bool

	first map[string]spot // by folded class
}

// spot is a line of one of a call's files.
type spot struct {
	file  string
	index int
	line  int64
}

func (f *file) at(line int64) spot { return spot{f.File, f.Index, line} }

// errorf reports bad input where the input first names a class.
func (u *ClassUse) errorf(class, format string, args ...any) error {
	at := u.first[fold(class)]
	return fault.At(cmp.Or(at.file, u.Input), at.line, format, args...)
}

// fold returns what all spellings of a class have in common: case, width, spacing
// and a full stop at the end make no difference.
func fold(spelling string) string {
	return strings.TrimSuffix(norm.NFKC.String(cases.Fold().String(strings.Join(strings.Fields(spelling), " "))), ".")
}

// classBook keeps the spellings that one Reader has met.
type classBook struct {
	mapped  map[string]string // folded class to its new spelling
	allowed map[string]string // folded class to its spelling in --classes; empty if any is
	model   string            // the file that gave allowed, if not the flag

	mu        sync.Mutex
	spellings []string
	folded    []string // by Spelling
	ids       map[string]Spelling
	classes   map[string]bool // folded
	uses      []*ClassUse
}

const maxSpellings = 16 * MaxClasses

var errManyClasses = fmt.Errorf("there are more than the limit of %d classes; is this the right column? --class-column picks another", MaxClasses)

func newClassBook(mappings, classes []string, model string) (*classBook, error) {
	b := &classBook{model: model, mapped: map[string]string{}, allowed: map[string]string{}, ids: map[string]Spelling{}, classes: map[string]bool{}}
	for _, mapping := range mappings {
		from, to, ok := strings.Cut(mapping, "=")
		to = strings.TrimSpace(to)
		if old, seen := b.mapped[fold(from)]; !ok || fold(from) == "" || seen && fold(old) != fold(to) {
			return nil, fault.Usage.Errorf("--map-class %s: want FROM=TO, once for each FROM", mapping)
		}
		b.mapped[fold(from)] = to
	}
	for _, class := range classes {
		if _, seen := b.allowed[fold(class)]; seen || fold(class) == "" || len(classes) > MaxClasses {
			return nil, fault.Usage.Errorf("--classes wants up to %d distinct classes, with commas between them", MaxClasses)
		}
		b.allowed[fold(class)] = strings.TrimSpace(class)
	}
	return b, nil
}

func (b *classBook) newUse(source string) *ClassUse {
	b.uses = append(b.uses, &ClassUse{Input: source, Counts: map[string]int64{}, first: map[string]spot{}})
	return b.uses[len(b.uses)-1]
}

// spell returns the Spelling of a cell.
func (b *classBook) spell(cell string) (Spelling, error) {
	if len(cell) > MaxClassLen {
		return 0, fmt.Errorf("a class is longer than the limit of %d bytes", MaxClassLen)
	}
	if err := checkText([]byte(cell)); err != nil {
		return 0, err
	}
	cell = strings.TrimSpace(cell)
	if to, ok := b.mapped[fold(cell)]; ok {
		cell = to
	}
	key := fold(cell)
	switch _, listed := b.allowed[key]; {
	case !listed && noLabelWords[key]:
		return NoLabel, nil
	case !listed && strings.Contains(key, " # "):
		return 0, fmt.Errorf("the class %.60q ends in a comment; give the comment a line or a column of its own", cell)
	case !listed && len(b.allowed) > 0:
		return 0, b.notListed(cell)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	id, ok := b.ids[cell]
	if !ok {
		if !b.classes[key] && len(b.classes) == MaxClasses || len(b.spellings) == maxSpellings {
			return 0, errManyClasses
		}
		id, b.classes[key] = Spelling(len(b.spellings)), true
		b.ids[cell], b.spellings, b.folded = id, append(b.spellings, cell), append(b.folded, key)
	}
	return id, nil
}

func (b *classBook) notListed(class string) error {
	if b.model != "" {
		return fmt.Errorf("the class %q is not in the model %s; edit the model, or use --map-class", class, b.model)
	}
	return fmt.Errorf("the class %q is not in --classes; add it there, or use --map-class", class)
}

// class returns the folded class of a Spelling.
func (b *classBook) class(s Spelling) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.folded[s]
}

// count adds rows of a Spelling, the first of them at a spot, to an input's use.
func (b *classBook) count(use *ClassUse, s Spelling, rows int64, at spot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	use.Counts[b.spellings[s]] += rows
	if old, ok := use.first[b.folded[s]]; !ok || cmp.Or(cmp.Compare(at.index, old.index), cmp.Compare(at.line, old.line)) < 0 {
		use.first[b.folded[s]] = at
	}
}

func (b *classBook) close(use *ClassUse) {
	b.mu.Lock()
	defer b.mu.Unlock()
	use.Closed = true
}

// speller is one worker's way to a classBook, without its lock.
type speller struct {
	known   map[string]Spelling
	counts  []int64
	tooMany bool
}

func (s *speller) spell(b *classBook, cell []byte) (Spelling, error) {
	if id, ok := s.known[string(cell)]; ok {
		return id, nil
	}
	id, err := b.spell(string(cell))
	if s.tooMany = s.tooMany || errors.Is(err, errManyClasses); s.known == nil || len(s.known) > maxSpellings {
		s.known = map[string]Spelling{}
	}
	if err == nil {
		s.known[string(cell)] = id
	}
	return id, err
}

// settle counts the classes of a batch. Which line has one class too many depends
// on timing, so that error is the whole file's and cannot be skipped.
func (s *speller) settle(b *classBook, f *file, o *Origin, classes []Spelling) error {
	if s.tooMany {
		return f.Errorf(0, "%w", errManyClasses)
	}
	for _, id := range classes {
		if id != NoLabel {
			for int(id) >= len(s.counts) {
				s.counts = append(s.counts, 0)
			}
			s.counts[id]++
		}
	}
	for id, n := range s.counts {
		if n > 0 {
			b.count(f.use, Spelling(id), n, f.at(o.Line(slices.Index(classes, Spelling(id)))))
		}
	}
	clear(s.counts)
	return nil
}

// Uses returns the ClassUse of each source read so far that names a class, in order.
func (r *Reader) Uses() (uses []ClassUse) {
	for _, use := range r.classes.uses {
		if len(use.Counts) > 0 {
			uses = append(uses, *use)
		}
	}
	return uses
}

// Classes is the settled set of classes.
type Classes struct {
	Names []string // sorted, each in its commonest spelling

	book       *classBook
	places     map[string]int // by folded class
	bySpelling []int
}

// Classes settles the classes of all files read so far and of other inputs, such
// as those that a store keeps. It fails if they disagree.
func (r *Reader) Classes(others ...ClassUse) (*Classes, error) {
	b, uses := r.classes, r.Uses()
	for _, other := range others {
		counts := map[string]int64{}
		for spelling, n := range other.Counts {
			if spelling, ok := b.remap(spelling); ok {
				counts[spelling] += n
			}
		}
		if other.Counts = counts; len(counts) > 0 {
			uses = append(uses, other)
		}
	}
	printed, err := b.printed(uses)
	if err != nil {
		return nil, err
	}
	c := &Classes{Names: slices.Sorted(maps.Values(printed)), book: b, places: map[string]int{}}
	for i, class := range c.Names {
		c.places[fold(class)] = i
	}
	for _, spelling := range b.spellings {
		c.bySpelling = append(c.bySpelling, c.place(spelling))
	}
	return c, nil
}

// remap applies --map-class to a spelling from outside the Reader. One that a
// mapping gives is taken to be mapped already, or two classes would swap again
// each night.
func (b *classBook) remap(spelling string) (mapped string, isClass bool) {
	to, ok := b.mapped[fold(spelling)]
	for _, target := range b.mapped {
		ok = ok && fold(target) != fold(spelling)
	}
	if !ok {
		return spelling, true
	}
	return to, !noLabelWords[fold(to)] || b.allowed[fold(to)] != ""
}

// printed returns the spelling of each folded class.
func (b *classBook) printed(uses []ClassUse) (map[string]string, error) {
	totals := map[string]int64{}
	for _, use := range uses {
		for _, spelling := range slices.Sorted(maps.Keys(use.Counts)) {
			if len(b.allowed) > 0 && b.allowed[fold(spelling)] == "" {
				return nil, fault.At(use.Input, 0, "%w", b.notListed(spelling))
			}
			totals[spelling] += use.Counts[spelling]
		}
	}
	if len(b.allowed) > 0 {
		return b.allowed, nil
	}
	printed := map[string]string{}
	for spelling, n := range totals {
		// Of two spellings that are as common, the later in byte order has fewer capitals.
		if best, ok := printed[fold(spelling)]; !ok || cmp.Or(cmp.Compare(n, totals[best]), cmp.Compare(spelling, best)) > 0 {
			printed[fold(spelling)] = spelling
		}
	}
	if len(printed) > MaxClasses {
		return nil, fault.At(uses[0].Input, 0, "%w", errManyClasses)
	}
	return printed, checkAgreement(uses, printed)
}

// checkAgreement wants one input to name all classes, and each closed one to do
// so. Inputs of one class each, such as a blocklist and an allowlist, always agree.
func checkAgreement(uses []ClassUse, printed map[string]string) error {
	sets := make([]map[string]bool, len(uses))
	widest := 0
	for i, use := range uses {
		sets[i] = map[string]bool{}
		for spelling := range use.Counts {
			sets[i][printed[fold(spelling)]] = true
		}
		if len(sets[i]) > len(sets[widest]) {
			widest = i
		}
	}
	for i, set := range sets {
		if len(set) == len(printed) || !uses[i].Closed && (i != widest || len(set) == 1) {
			continue
		}
		for j, other := range sets {
			if firstMissing(other, set) != "" {
				return disagreement(&uses[j], &uses[i], other, set)
			}
		}
	}
	return nil
}

// firstMissing returns the first class of a set that another lacks, or "".
func firstMissing(set, other map[string]bool) string {
	for _, class := range slices.Sorted(maps.Keys(set)) {
		if !other[class] {
			return class
		}
	}
	return ""
}

// disagreement reports that use has a class which other lacks. The store has no
// lines, so against it the file is blamed.
func disagreement(use, other *ClassUse, ours, theirs map[string]bool) error {
	const advice = "merge two classes with --map-class %s=%s, or list all with --classes"
	class, like := firstMissing(ours, theirs), firstMissing(theirs, ours)
	classes := slices.Sorted(maps.Keys(theirs))
	switch {
	case use.first != nil || other.first == nil:
		return use.errorf(class, "the class %q is not in %s, which has %.200s; "+advice, class, other.Input, strings.Join(classes, ", "), class, cmp.Or(like, "CLASS"))
	case like != "":
		return disagreement(other, use, theirs, ours)
	}
	return other.errorf(classes[0], "the classes are %.200s, but %s also has %q; "+advice, strings.Join(classes, ", "), use.Input, class, class, "CLASS")
}

// Of returns the place in Names of a batch's Spelling, or -1 for NoLabel.
func (c *Classes) Of(s Spelling) int {
	if s == NoLabel {
		return -1
	}
	return c.bySpelling[s]
}

// Index returns the place in Names of any spelling of a class, or -1.
func (c *Classes) Index(spelling string) int {
	if mapped, ok := c.book.remap(spelling); ok {
		return c.place(mapped)
	}
	return -1
}

func (c *Classes) place(spelling string) int {
	if i, ok := c.places[fold(spelling)]; ok {
		return i
	}
	return -1
}
