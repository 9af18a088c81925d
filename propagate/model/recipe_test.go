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

func TestUnequalSharesKeepOddsAndDegrees(t *testing.T) {
	build := func(homophily float64) *Model {
		m, err := Recipe{Shares: []float64{0.99, 0.01}, Choice: Choice{Homophily: &homophily}}.Build()
		if err == nil {
			err = m.Check()
		}
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	for homophily, odds := range map[float64]float64{0.2: 1. / 16, 0.5: 1, 0.75: 9} {
		m := build(homophily)
		links := m.Matrix("in")
		expectRow(t, "the odds ratio", []float64{links[0][0] * links[1][1] / links[0][1] / links[1][0]}, odds)
		expectRow(t, "the ends", m.Ends("in"), 0.99, 0.01)
	}
	expectRow(t, "a row without homophily", build(0).Matrix("in")[1], 1, 0)
	expectRow(t, "a row with nothing else", build(1).Matrix("in")[1], 0, 1)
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
