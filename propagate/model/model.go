// Package model describes how classes, links and a classifier's guesses hang
// together, in the terms of sections 2.2 and 4.1 of the paper.
package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// Matrix has a row and a column for each class. Its rows sum to one.
type Matrix [][]float64

// AnyType is the Type of a Link that serves every type without one of its own.
const AnyType = "any"

// Link describes the neighbours that a node has through one type of link.
type Link struct {
	// Type is the link as the node sees it: "out" if it links to the
	// neighbour, "in" if the neighbour links to it, or "mutual". Other layers
	// and weight bands qualify these, as in "covisit:mutual" or "out:heavy".
	Type string `json:"type"`
	// Matrix[a][b] is the chance that such a neighbour of a node of class a
	// has class b: the paper's beta.
	Matrix Matrix `json:"matrix"`
}

// Model is all that propagation needs to know beyond the graph and its evidence.
type Model struct {
	Classes []string `json:"classes"`
	// Shares[a] is the share of all nodes that have class a: the paper's alpha.
	Shares []float64 `json:"shares"`
	// Confusion[a][b] is the chance that the classifier names class b for a node
	// of class a: the paper's gamma. Only priors without a probability use it.
	Confusion Matrix `json:"confusion,omitempty"`
	Links     []Link `json:"links"`
	// Tuning adapts the model to a real graph. Without it the model is the paper's.
	Tuning *Tuning `json:"tuning,omitempty"`
	// Stack holds the classifiers that were trained on top, in the terms of package learn.
	Stack json.RawMessage `json:"stack,omitempty"`
}

// Symmetric returns the paper's symmetric model: equal shares, a neighbour in
// the same class with chance homophily, a prior wrong with chance priorError.
func Symmetric(classes []string, homophily, priorError float64) *Model {
	k := len(classes)
	return &Model{
		Classes:   classes,
		Shares:    Diagonal(k, 1/float64(k))[0],
		Confusion: Diagonal(k, 1-priorError),
		Links:     []Link{{Type: AnyType, Matrix: Diagonal(k, homophily)}},
	}
}

// Symmetry returns what Symmetric was given, if the model is such a one for two classes.
func (m *Model) Symmetry() (homophily, priorError float64, ok bool) {
	if len(m.Classes) != 2 || len(m.Links) != 1 || m.Confusion == nil {
		return 0, 0, false
	}
	link := m.Links[0].Matrix
	return link[0][0], m.Confusion[0][1], m.Shares[0] == m.Shares[1] && link[0][0] == link[1][1] && m.Confusion[0][0] == m.Confusion[1][1]
}

// Diagonal returns the matrix that has same on its diagonal and spreads the
// rest of each row evenly.
func Diagonal(classes int, same float64) Matrix {
	m := make(Matrix, classes)
	for a := range m {
		m[a] = make([]float64, classes)
		for b := range m[a] {
			m[a][b] = (1 - same) / float64(classes-1)
		}
		m[a][a] = same
	}
	return m
}

// Matrix returns the matrix of a type of link. A type that has none takes that
// of the same type without its weight band, then that of AnyType, or else nil.
func (m *Model) Matrix(linkType string) Matrix {
	unbanded := strings.TrimSuffix(strings.TrimSuffix(linkType, ":medium"), ":heavy")
	for _, candidate := range []string{linkType, unbanded, AnyType} {
		if i := slices.IndexFunc(m.Links, func(l Link) bool { return l.Type == candidate }); i >= 0 {
			return m.Links[i].Matrix
		}
	}
	return nil
}
