package analysis

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"

	"kith.example/kith.git/propagate/model"
)

func first[T any](n int, recursion iter.Seq[T]) (items []T) {
	for item := range recursion {
		if items = append(items, item); len(items) == n {
			break
		}
	}
	return items
}

func symmetric(k int, degree, homophily, priorError float64) Graph {
	return Graph{Model: model.Symmetric(make([]string, k), homophily, priorError), Links: []Links{{"out", degree / 2}, {"in", degree / 2}}}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6f, want %.6f within %.2g", what, got, want, tolerance)
	}
}

// The paper's "sharp drop between rounds 4 and 6, from 27% to 14%".
func ExampleSymmetric() {
	for i, round := range first(7, Symmetric(20, 0.7, 0.45)) {
		fmt.Printf("p_%d = %.4f, lead %d\n", i, round.Edge, round.Lead)
	}
	// Output:
	// p_0 = 0.4500, lead 3
	// p_1 = 0.4182, lead 2
	// p_2 = 0.3784, lead 2
	// p_3 = 0.3282, lead 1
	// p_4 = 0.2665, lead 1
	// p_5 = 0.1991, lead 1
	// p_6 = 0.1381, lead 1
}

func TestSymmetricLimitsAtDegree20(t *testing.T) {
	for _, c := range []struct{ priorError, homophily, want float64 }{
		{0.1, 0.7, 0.0211}, {0.2, 0.6, 0.1763}, {0.3, 0.7, 0.0440}, {0.4, 0.8, 0.0024}, {0.45, 0.7, 0.0511},
	} {
		near(t, fmt.Sprint("p_25 of ", c), first(26, Symmetric(20, c.homophily, c.priorError))[25].Edge, c.want, 0.00005)
	}
}

func TestGeneralRecursionsReduceToThePapers(t *testing.T) {
	for _, c := range [][3]float64{{20, 0.7, 0.45}, {3, 0.9, 0.2}, {0.01, 0.8, 0.3}, {20, 0.25, 0.3}, {1e5, 0.502, 0.4}} {
		g := symmetric(2, c[0], c[1], c[2])
		levels, votes, nearest := first(5, g.Schedule(1)), first(5, g.Votes()), first(5, g.Nearest())
		for i, want := range first(5, Symmetric(c[0], c[1], c[2])) {
			what := fmt.Sprint(c, " round ", i)
			near(t, what+" edge error", levels[i].Edge, want.Edge, 2e-4)
			near(t, what+" node error", levels[i].Node, want.Node, 2e-4)
			near(t, what+" value", levels[i].Values[0][1], want.Vote, 1e-3)
			if c[1] > 0.5 { // a vote among classes always follows the neighbours
				near(t, what+" vote", votes[i].Node, want.Node, 1e-9)
				near(t, what+" nearest", nearest[i].Node, want.Node, 1e-9)
				if votes[i].Lead != want.Lead {
					t.Errorf("%s: lead %d, want %d", what, votes[i].Lead, want.Lead)
				}
			}
		}
	}
}

func TestMoreBitsApproachBeliefPropagation(t *testing.T) {
	g := symmetric(2, 20, 0.7, 0.3)
	after := func(bits int) float64 { return first(5, g.Schedule(bits))[4].Node }
	best := first(5, g.Beliefs())[4].Node
	near(t, "2 bits", after(2), best, (after(1)-best)/4)
	near(t, "3 bits", after(3), best, 0.0005)
	near(t, "4 bits", after(4), best, 0.0001)
	near(t, "8 bits", after(8), best, 0.0001)
}

func TestExtremesStayFinite(t *testing.T) {
	for _, degree := range []float64{0, 0.01, 5, 3000} {
		for _, homophily := range []float64{0, 0.5, 0.8, 1} {
			for _, priorError := range []float64{0, 0.2, 0.5, 1} {
				g := symmetric(2, degree, homophily, priorError)
				check := func(method string, e Errors, numbers ...float64) {
					if !(e.Edge >= 0 && e.Edge <= 1 && e.Node >= 0 && e.Node <= priorError+1e-6) ||
						slices.ContainsFunc(numbers, func(x float64) bool { return !(math.Abs(x) <= 4*Certain) }) {
						t.Errorf("%s at %v, %v, %v: %v %v", method, degree, homophily, priorError, e, numbers)
					}
				}
				for _, r := range first(3, Symmetric(degree, homophily, priorError)) {
					check("symmetric", r.Errors, r.Own, r.Vote)
				}
				for _, bits := range []int{1, 3} {
					for _, l := range first(3, g.Schedule(bits)) {
						check("schedule", l.Errors, append(l.Values[0], l.Cuts.Origin, l.Cuts.Step)...)
					}
				}
				for _, e := range first(3, g.Beliefs()) {
					check("beliefs", e)
				}
				for _, v := range first(3, symmetric(3, degree, homophily, priorError).Votes()) {
					check("votes", v.Errors)
				}
			}
		}
	}
}

func TestCutsKeepClearOfAtoms(t *testing.T) {
	g := symmetric(2, 20, 0.7, 0.5)
	g.Evidence = WithLabels(nil, 0.01)
	for _, bits := range []int{1, 2, 4, 8} {
		cuts := first(1, g.Schedule(bits))[0].Cuts
		if low, high := cuts.Symbol(-0.01), cuts.Symbol(0.01); low != high {
			t.Errorf("%d bits: a node without evidence sends %d or %d, by rounding", bits, low, high)
		}
	}
}

func TestUnexpectedSymbolsHaveValuesInOrder(t *testing.T) {
	values := first(1, symmetric(2, 20, 0.7, 0.3).Schedule(3))[0].Values[0]
	if !slices.IsSorted(values) || values[0] >= 0 || values[7] <= 0 {
		t.Errorf("values are %v", values)
	}
}

func TestMeansWeighValuesByHowOftenTheyArrive(t *testing.T) {
	g := symmetric(2, 20, 0.7, 0.5)
	g.Evidence = WithLabels(nil, 0.01)
	l := first(1, g.Schedule(1))[0]
	rare := 1 // the symbol that only the labelled nodes of one class send
	if l.Sent[0][1] == 0 {
		rare = 0
	}
	near(t, "the mean", l.Means[1], 0.005*l.Values[1][rare]+0.995*l.Values[1][1-rare], 1e-12)
}

func TestPapersRuleSendsTheLikelierOfUnequalClasses(t *testing.T) {
	m, err := model.Recipe{Shares: []float64{0.8, 0.2}, Choice: model.Choice{Homophily: new(0.8), PriorError: new(0.15)}}.Build()
	if err != nil {
		t.Fatal(err)
	}
	last := 0.15
	for i, l := range first(5, Graph{Model: m, Links: []Links{{"mutual", 10}}}.Schedule(1)) {
		near(t, "the cut", l.Cuts.Origin, 2, 1e-12)
		near(t, "the edge error", l.Edge, last, 1e-9)
		if l.Node >= 0.15 {
			t.Errorf("after round %d the error is %f, no better than the priors'", i+1, l.Node)
		}
		last = l.Node
	}
}

func TestFirstUnsafe(t *testing.T) {
	for _, c := range []struct {
		nodes  int64
		degree float64
		want   int
	}{{10_000, 20, 4}, {1_000_000, 20, 5}, {10, 20, 1}, {1000, 0.5, Never}} {
		if got := FirstUnsafe(c.nodes, c.degree); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func BenchmarkSchedule(b *testing.B) {
	for _, bits := range []int{1, 2, 4, 8} {
		b.Run(fmt.Sprint(bits), func(b *testing.B) {
			next, stop := iter.Pull(symmetric(2, 20, 0.7, 0.3).Schedule(bits))
			defer stop()
			for b.Loop() {
				next()
			}
		})
	}
}
