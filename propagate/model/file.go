package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/safefile"
)

const (
	// MaxClasses is the most classes that a model may have.
	MaxClasses = 256
	// maxFile holds a dozen matrices of MaxClasses, and keeps a wrong file out of memory.
	maxFile = 24 << 20
	// slack lets a person write a third as 0.333.
	slack = 0.0015
)

// Load reads and checks a model file. All that is wrong with it is bad input.
func Load(path string) (*Model, error) {
	text, err := readText(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, fault.At(path, 0, "%w", err)
	}
	m, offset, err := parse(text)
	if err != nil {
		line := 0
		if offset > 0 {
			line = 1 + bytes.Count(text[:offset-1], []byte("\n"))
		}
		return nil, fault.At(path, int64(line), "%w", err)
	}
	return m, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("larger than the limit of %d MiB for a model", maxFile>>20)
	}
	return text, err
}

// parse returns with an error the number of bytes read up to it, or 0 if it has no one place.
func parse(text []byte) (*Model, int64, error) {
	const hint = "--save-model writes an example"
	var m Model
	// Unmarshal finds where the syntax breaks; only a Decoder can refuse unknown fields.
	err := json.Unmarshal(text, &m)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, e.Offset, fmt.Errorf("not valid JSON: %w; %s", e, hint)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, e.Offset, fmt.Errorf("%s cannot hold this %s; %s", strings.TrimSuffix("model."+e.Field, "."), e.Value, hint)
	}
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(Model)); err != nil {
		return nil, 0, fmt.Errorf("%s; %s", strings.TrimPrefix(err.Error(), "json: "), hint)
	}
	return &m, 0, m.Check()
}

// Check reports the first thing wrong with a model, and scales rows that miss a
// sum of one by no more than rounding.
func (m *Model) Check() error {
	if k := len(m.Classes); k < 2 || k > MaxClasses {
		return fmt.Errorf(`"classes" lists %d; a model needs from 2 to %d`, k, MaxClasses)
	}
	for i, class := range m.Classes {
		if class == "" {
			return errors.New(`"classes" has an empty name`)
		}
		if indexFold(m.Classes, class) != i {
			return fmt.Errorf(`"classes" has %q twice; case does not tell classes apart`, class)
		}
	}
	if err := m.checkRow(m.Shares); err != nil {
		return fmt.Errorf(`"shares" %w`, err)
	}
	if i := slices.Index(m.Shares, 0); i >= 0 {
		return fmt.Errorf(`"shares" gives %q no nodes; give it a small share or leave the class out`, m.Classes[i])
	}
	if m.Confusion != nil {
		if err := m.checkMatrix(`"confusion"`, m.Confusion); err != nil {
			return err
		}
	}
	if len(m.Links) == 0 {
		return fmt.Errorf(`"links" is empty; give at least one matrix, of type %q`, AnyType)
	}
	for i, link := range m.Links {
		if link.Type != AnyType && !direction.MatchString(link.Type) {
			return fmt.Errorf(`%q is not a type of link; use %s, out, in or mutual`, link.Type, AnyType)
		}
		if slices.ContainsFunc(m.Links[:i], func(l Link) bool { return l.Type == link.Type }) {
			return fmt.Errorf(`"links" has the type %q twice`, link.Type)
		}
		if err := m.checkMatrix(fmt.Sprintf("the matrix of %q links", link.Type), link.Matrix); err != nil {
			return err
		}
	}
	return m.Tuning.check(len(m.Classes))
}

var direction = regexp.MustCompile(`(^|:)(out|in|mutual)($|:)`)

func (m *Model) checkMatrix(title string, matrix Matrix) error {
	if len(matrix) != len(m.Classes) {
		return fmt.Errorf("%s has %d rows for %d classes", title, len(matrix), len(m.Classes))
	}
	for a, row := range matrix {
		if err := m.checkRow(row); err != nil {
			return fmt.Errorf("in %s, the row of %q %w", title, m.Classes[a], err)
		}
	}
	return nil
}

func (m *Model) checkRow(row []float64) error {
	if len(row) != len(m.Classes) {
		return fmt.Errorf("has %d numbers for %d classes", len(row), len(m.Classes))
	}
	sum := 0.0
	for _, chance := range row {
		if !(chance >= 0 && chance <= 1) {
			return fmt.Errorf("holds %g, which is not between 0 and 1", chance)
		}
		sum += chance
	}
	switch miss := math.Abs(sum - 1); {
	case miss > slack:
		return fmt.Errorf("sums to %.6g; it must sum to 1", sum)
	case miss > 1e-9: // so a saved model loads to the same bits
		for i := range row {
			row[i] /= sum
		}
	}
	return nil
}

func indexFold(classes []string, class string) int {
	return slices.IndexFunc(classes, func(c string) bool { return strings.EqualFold(c, class) })
}

// For returns the model with its classes in the order and spelling of the data's.
func (m *Model) For(classes []string) (*Model, error) {
	from := make([]int, len(classes))
	for i, class := range classes {
		from[i] = indexFold(m.Classes, class)
	}
	if len(classes) != len(m.Classes) || slices.Contains(from, -1) {
		return nil, fmt.Errorf("the model's classes (%s) are not the data's (%s); edit the model, or use --map-class or --classes",
			strings.Join(m.Classes, ", "), strings.Join(classes, ", "))
	}
	ordered := *m
	ordered.Classes, ordered.Shares, ordered.Confusion, ordered.Links = classes, pick(m.Shares, from), m.Confusion.reorder(from), nil
	ordered.Tuning = m.Tuning.reorder(from)
	for _, link := range m.Links {
		link.Matrix = link.Matrix.reorder(from)
		ordered.Links = append(ordered.Links, link)
	}
	return &ordered, nil
}

func pick(row []float64, from []int) []float64 {
	picked := make([]float64, len(from))
	for i, j := range from {
		picked[i] = row[j]
	}
	return picked
}

func (m Matrix) reorder(from []int) (ordered Matrix) {
	for a := range m {
		ordered = append(ordered, pick(m[from[a]], from))
	}
	return ordered
}

// numbers matches an indented list of numbers. No JSON string holds a line break.
var numbers = regexp.MustCompile(`\[\n[-+0-9.e,\s]+\]`)

// Save writes the model as JSON, with each row of a matrix on one line.
func (m *Model) Save(path string) error {
	plain := *m
	plain.Stack = nil
	text, err := json.MarshalIndent(plain, "", "  ")
	if err != nil {
		return err
	}
	text = numbers.ReplaceAllFunc(text, func(list []byte) []byte {
		return fmt.Appendf(nil, "[%s]", bytes.Join(bytes.Fields(list[1:len(list)-1]), []byte(" ")))
	})
	if m.Stack != nil { // stays on one line, where its many numbers take least room
		text = fmt.Appendf(text[:len(text)-len("\n}")], ",\n  \"stack\": %s\n}", m.Stack)
	}
	return safefile.WriteFile(path, append(text, '\n'))
}
