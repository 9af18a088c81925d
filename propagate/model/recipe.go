package model

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"kith.example/kith.git/ingest/generate"
	"kith.example/kith.git/internal/fault"
)

// The paper's middle case, which a Recipe takes unless it says otherwise.
const (
	defaultHomophily  = 0.7
	defaultPriorError = 0.3
)

// Recipe describes a model where there are no data to supply the classes.
type Recipe struct {
	Choice
	Classes   []string  // their names, or their number as the only item
	Shares    []float64 // equal if nil
	ClassTree bool      // the classes are the leaves of a binary tree
}

// Build returns the model. With unequal shares, links keep the odds ratios that
// homophily gives to equal classes, and every class has the same mean degree.
func (r Recipe) Build() (*Model, error) {
	if r.File != "" {
		if r.Classes != nil || r.Shares != nil || r.ClassTree {
			return nil, fault.Usage.Errorf("--model gives the whole model; leave out --classes, --shares and --class-tree")
		}
		if err := r.Check(); err != nil {
			return nil, err
		}
		return Load(r.File)
	}
	k, named := max(2, len(r.Shares)), len(r.Classes) > 1
	if named {
		k = len(r.Classes)
	} else if len(r.Classes) == 1 {
		k, _ = strconv.Atoi(r.Classes[0])
	}
	if k < 2 || k > MaxClasses {
		return nil, fault.Usage.Errorf("--classes takes a number from 2 to %d, or as many names", MaxClasses)
	}
	homophily, priorError := *cmp.Or(r.Homophily, new(defaultHomophily)), *cmp.Or(r.PriorError, new(defaultPriorError))
	m := Symmetric(numbered(k), homophily, priorError)
	if r.ClassTree {
		if bits.OnesCount(uint(k)) != 1 {
			return nil, fault.Usage.Errorf("--class-tree needs a power of two of classes, not %d", k)
		}
		m = Tree(bits.Len(uint(k))-1, homophily, priorError)
	}
	if named {
		m.Classes = r.Classes
	}
	if r.Shares != nil {
		m.Shares = r.Shares
	}
	if err := m.Check(); err != nil {
		return nil, fault.Usage.Errorf("%w", err)
	}
	if r.Shares != nil {
		m.Links[0].Matrix.balance(m.Shares)
	}
	return m, nil
}

// Spec returns a generator's spec with the model's shares and matrices. Arcs
// follow the matrix of out-links, or else the first.
func (m *Model) Spec(spec generate.Spec) generate.Spec {
	arcType := "out"
	if m.Matrix(arcType) == nil {
		arcType = m.Links[0].Type
	}
	spec.Shares, spec.Confusion, spec.Links, spec.Sources = m.Shares, m.Confusion, m.Matrix(arcType), m.Ends(arcType)
	return spec
}

// numbered returns k names in sorted order. Two classes have the paper's.
func numbered(k int) []string {
	if k == 2 {
		return []string{"green", "red"}
	}
	names := make([]string, k)
	for class := range names {
		names[class] = fmt.Sprintf("c%0*d", len(strconv.Itoa(k-1)), class)
	}
	return names
}

// balance rescales the rows and columns of a symmetric matrix until each class
// has its share of the links' ends (Sinkhorn's iteration). Where zeros rule that
// out, as between the two sides of a bipartite graph, it comes as near as it can.
func (m Matrix) balance(shares []float64) {
	weights := slices.Clone(shares)
	weighed := func(row []float64) (total float64) {
		for b, chance := range row {
			total += float64(chance * weights[b])
		}
		return total
	}
	for range 200 {
		next := make([]float64, len(m))
		for a, row := range m {
			next[a] = math.Sqrt(weights[a] * shares[a] / weighed(row))
			next[a] = max(1e-100, min(1e100, next[a]))
		}
		weights = next
	}
	for _, row := range m {
		total := weighed(row)
		for b := range row {
			row[b] = row[b] * weights[b] / total
		}
	}
}
