package linear

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/learn/sample"
)

const (
	// maxWeights bounds the weights of categories and sparse columns, and with
	// them the memory of training, to about 30 MB. The commonest are kept.
	maxWeights = 1 << 18
	// scalingRows is the most rows that set a dense column's mean and deviation.
	scalingRows = 1 << 15
)

type kind string

const (
	number   kind = "number"
	missing  kind = "missing"
	category kind = "category"
)

// term is one input of the regression.
type term struct {
	Column uint32  `json:"column"`
	Kind   kind    `json:"kind"`
	Centre float32 `json:"centre,omitempty"` // of a category, its code
	Scale  float32 `json:"scale,omitempty"`
}

func (t *term) standardise(x float32) float32 {
	const straight = 3
	z := float64(x) - float64(t.Centre)
	z = float64(z / float64(t.Scale))
	if size := math.Abs(z); size > straight {
		z = math.Copysign(straight+exact.Log(min(size, 1e6)-straight+1), z)
	}
	return float32(z)
}

// entry is the value of a term in one row.
type entry struct {
	term  int32
	value float32
}

// encoder turns rows into terms.
type encoder struct {
	terms  []term
	dense  []denseTerms // by column
	sparse map[uint32]int32
}

// denseTerms are the terms of one dense column; -1 is none.
type denseTerms struct {
	number, missing int32
	categories      map[float32]int32
}

func newEncoder(width int, terms []term) encoder {
	e := encoder{terms, slices.Repeat([]denseTerms{{number: -1, missing: -1}}, width), map[uint32]int32{}}
	for i, t := range terms {
		if int(t.Column) >= width {
			e.sparse[t.Column] = int32(i)
			continue
		}
		switch d := &e.dense[t.Column]; t.Kind {
		case number:
			d.number = int32(i)
		case missing:
			d.missing = int32(i)
		case category:
			if d.categories == nil {
				d.categories = map[float32]int32{}
			}
			d.categories[t.Centre] = int32(i)
		}
	}
	return e
}

// encode appends the terms of a row that are not zero.
func (e *encoder) encode(to []entry, m sample.Matrix, row int) []entry {
	for column, x := range m.Row(row) {
		switch d := &e.dense[column]; {
		case x != x:
			if d.missing >= 0 {
				to = append(to, entry{d.missing, 1})
			}
		case d.number >= 0:
			to = append(to, entry{d.number, e.terms[d.number].standardise(x)})
		default:
			if i, ok := d.categories[x]; ok {
				to = append(to, entry{i, 1})
			}
		}
	}
	if m.Sparse != nil {
		for _, cell := range m.Sparse[row] {
			if i, ok := e.sparse[cell.Column]; ok && cell.Value == cell.Value {
				to = append(to, entry{i, e.terms[i].standardise(cell.Value)})
			}
		}
	}
	return to
}

func finite(x float32) bool { return x-x == 0 }

// termsOf chooses the terms of a set, whose rows it reads in the given order.
func termsOf(ctx context.Context, set sample.Set, order []int) (terms []term, err error) {
	type cell struct {
		column uint32
		code   float32
	}
	type usage struct {
		rows    int
		squares float64
	}
	used := map[cell]usage{}
	use := func(c cell, x float32) {
		if finite(x) {
			u := used[c]
			used[c] = usage{u.rows + 1, u.squares + float64(float64(x)*float64(x))}
		}
	}
	for column := range set.Width {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var values []float32
		lacking := 0
		for _, row := range order {
			switch x := set.Row(row)[column]; {
			case x != x:
				lacking++
			case set.IsCategorical(column):
				use(cell{uint32(column), x + 0}, x)
			case finite(x) && len(values) < scalingRows:
				values = append(values, x)
			}
		}
		if mean, deviation := moments(values); deviation > 0 {
			terms = append(terms, term{uint32(column), number, mean, deviation})
		}
		if lacking > 0 && lacking < set.Rows {
			terms = append(terms, term{Column: uint32(column), Kind: missing})
		}
	}
	if set.Sparse != nil {
		for _, row := range order {
			for _, e := range set.Sparse[row] {
				use(cell{column: e.Column}, e.Value)
			}
		}
	}
	cells := slices.SortedFunc(maps.Keys(used), func(a, b cell) int {
		return cmp.Or(cmp.Compare(used[b].rows, used[a].rows), cmp.Compare(a.column, b.column), cmp.Compare(a.code, b.code))
	})
	for _, c := range cells[:min(len(cells), maxWeights/sample.Outputs(set.Classes))] {
		if int(c.column) < set.Width {
			terms = append(terms, term{Column: c.column, Kind: category, Centre: c.code})
		} else if scale := float32(math.Sqrt(used[c].squares / float64(used[c].rows))); scale > 0 {
			terms = append(terms, term{Column: c.column, Kind: number, Scale: scale})
		}
	}
	return terms, nil
}

// moments sorts the values and returns their mean and deviation, with the outer
// hundredths drawn in unless they alone vary.
func moments(values []float32) (mean, deviation float32) {
	n := len(values)
	if n == 0 {
		return 0, 0
	}
	slices.Sort(values)
	lo, hi := values[n/100], values[n-1-n/100]
	if lo == hi {
		lo, hi = values[0], values[n-1]
	}
	var sum, squares float64
	for _, x := range values {
		sum += float64(min(max(x, lo), hi))
	}
	for _, x := range values {
		gap := float64(min(max(x, lo), hi)) - sum/float64(n)
		squares += float64(gap * gap)
	}
	return float32(sum / float64(n)), float32(math.Sqrt(squares / float64(n)))
}
