package model

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func expectRow(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func ExampleTree() {
	m := Tree(2, 0.5, 0.2)
	fmt.Printf("%v\n%.3f\n", m.Classes, m.Matrix("out")[1])
	// Output:
	// [c00 c01 c10 c11]
	// [0.250 0.500 0.125 0.125]
}

func TestTreeIsValidAtTheExtremes(t *testing.T) {
	for _, depth := range []int{1, 8} {
		for _, homophily := range []float64{0, 0.001, 0.9, 1} {
			m := Tree(depth, homophily, homophily)
			if err := m.Check(); err != nil {
				t.Errorf("depth %d, homophily %g: %v", depth, homophily, err)
			}
			expectRow(t, "the diagonal", m.Links[0].Matrix[0][:1], homophily)
		}
	}
}

func TestUnequalSharesWeighPairsOfNodes(t *testing.T) {
	m, err := Recipe{Shares: []float64{0.8, 0.2}, Choice: Choice{Homophily: new(0.75)}}.Build()
	if err != nil {
		t.Fatal(err)
	}
	// Pairs of classes have links in proportion to 0.48, 0.04, 0.04 and 0.03.
	expectRow(t, "the rare class's row", m.Matrix("in")[1], 4./7, 3./7)
	expectRow(t, "the ends", m.Ends("in"), 52./59, 7./59)
}

func TestEndsFollowBothDirections(t *testing.T) {
	// Pairs of classes have arcs in proportion to 60, 2, 18 and 20.
	m := &Model{Shares: []float64{0.5, 0.5}, Links: []Link{
		{Type: "out:heavy", Matrix: Matrix{{60. / 62, 2. / 62}, {18. / 38, 20. / 38}}},
		{Type: "in:heavy", Matrix: Matrix{{60. / 78, 18. / 78}, {2. / 22, 20. / 22}}},
	}}
	expectRow(t, "the sources", m.Ends("out:heavy"), 0.62, 0.38)
	expectRow(t, "the targets", m.Ends("in:heavy"), 0.78, 0.22)

	m.Shares, m.Links = []float64{0.9, 0.1}, []Link{{Type: AnyType, Matrix: Diagonal(2, 0)}}
	expectRow(t, "the ends of a bipartite graph", m.Ends("mutual"), 0.5, 0.5)
}
