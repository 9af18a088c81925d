package analysis

import (
	"context"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Report is a recursion laid out by round. Item i of each list is the state after
// i rounds, so EdgeError[i] is the paper's p_i.
type Report struct {
	Title     string    `json:"title"`
	EdgeError []float64 `json:"edge_error"`
	NodeError []float64 `json:"node_error"`
	// NearestError is EdgeError under the paper's simplification for many classes.
	NearestError []float64 `json:"nearest_edge_error,omitempty"`
	// Lead holds the votes that overturn a prior, where votes are counted; nil is never.
	Lead   []*int        `json:"lead,omitempty"`
	Levels []RoundLevels `json:"levels,omitempty"`
	// FirstUnsafe is the first round that short cycles spoil, or nil if none is known to.
	FirstUnsafe *int `json:"first_unsafe_round"`
}

// RoundLevels is Levels as a report shows it, in bits.
type RoundLevels struct {
	Cuts   []float64            `json:"cuts"`
	Values map[string][]float64 `json:"values"` // by type of link
}

// follow records rounds 0 to n of a recursion. note returns the errors of an
// item and records what else the item has to show.
func follow[T any](ctx context.Context, r *Report, n int, recursion iter.Seq[T], note func(T) Errors) {
	for item := range recursion {
		e := note(item)
		if r.EdgeError = append(r.EdgeError, e.Edge); len(r.EdgeError) > n || ctx.Err() != nil {
			break
		}
		r.NodeError = append(r.NodeError, e.Node)
	}
	// Digits past the twelfth are noise, and would print a prior error of 0.3 as 0.30000000000000004.
	for _, chances := range [][]float64{r.EdgeError, r.NodeError} {
		for i, chance := range chances {
			chances[i] = math.Round(chance*1e12) / 1e12
		}
	}
}

func unlessNever(n int) *int {
	if n == Never {
		return nil
	}
	return &n
}

// MarkUnsafe notes the round from which short cycles spoil the prediction.
func (r *Report) MarkUnsafe(nodes int64, degree float64) {
	r.FirstUnsafe = unlessNever(FirstUnsafe(nodes, degree))
}

// Floats is the number of bits in a message of belief propagation.
const Floats = 32

// Report reports n rounds of the recursion for messages of so many bits, and
// stops short if ctx ends. With many classes only the vote, as one bit, has a
// recursion; for the others it returns nil.
func (g Graph) Report(ctx context.Context, n, bits int) *Report {
	switch many := len(g.Model.Shares) > 2; {
	case many && bits != 1:
		return nil
	case many:
		return g.reportVotes(ctx, n)
	case bits == Floats:
		return g.reportBeliefs(ctx, n)
	}
	homophily, priorError, symmetric := g.Model.Symmetry()
	if bits > 1 || !symmetric || g.Evidence != nil {
		return g.reportSchedule(ctx, n, bits)
	}
	degree := 0.0
	for _, links := range g.Links {
		degree += links.Mean
	}
	return reportSymmetric(ctx, n, degree, homophily, priorError)
}

func reportSymmetric(ctx context.Context, n int, degree, homophily, priorError float64) *Report {
	r := &Report{Title: "One-bit messages, the paper's symmetric recursion", NodeError: []float64{priorError}}
	follow(ctx, r, n, Symmetric(degree, homophily, priorError), func(t Threshold) Errors {
		r.Lead = append(r.Lead, unlessNever(t.Lead))
		return t.Errors
	})
	return r
}

func (g Graph) reportSchedule(ctx context.Context, n, bits int) *Report {
	r := &Report{Title: fmt.Sprintf("%d-bit messages, by density evolution", bits), NodeError: []float64{g.evolve().nodeError()}}
	follow(ctx, r, n, g.Schedule(bits), func(l Levels) Errors {
		shown := RoundLevels{Values: map[string][]float64{}}
		for j := range l.Cuts.Count {
			shown.Cuts = append(shown.Cuts, l.Cuts.At(j))
		}
		for t, links := range g.Links {
			shown.Values[links.Type] = l.Values[t]
		}
		r.Levels = append(r.Levels, shown)
		return l.Errors
	})
	return r
}

func (g Graph) reportBeliefs(ctx context.Context, n int) *Report {
	r := &Report{Title: "Belief propagation, by density evolution", NodeError: []float64{g.evolve().nodeError()}}
	follow(ctx, r, n, g.Beliefs(), func(e Errors) Errors { return e })
	return r
}

// reportVotes reports n rounds of Votes, and of Nearest beside it.
func (g Graph) reportVotes(ctx context.Context, n int) *Report {
	r := &Report{
		Title:     fmt.Sprintf("The vote among %d classes", len(g.Model.Shares)),
		NodeError: []float64{offDiagonal(g.orNoEvidence(g.Model.Confusion), g.Model.Shares)},
	}
	follow(ctx, r, n, g.Votes(), func(v Vote) Errors {
		r.Lead = append(r.Lead, unlessNever(v.Lead))
		return v.Errors
	})
	var nearest Report
	follow(ctx, &nearest, n, g.Nearest(), func(v Vote) Errors { return v.Errors })
	r.NearestError = nearest.EdgeError
	return r
}

func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", r.Title)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for round := range r.EdgeError {
		titles, cells := r.row(round)
		if round == 0 {
			fmt.Fprintln(table, strings.Join(titles, "\t"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	table.Flush()
	if r.FirstUnsafe != nil && *r.FirstUnsafe < len(r.EdgeError) {
		fmt.Fprintf(&text, "\nFrom round %d, short cycles in a graph of this size can make the true error larger.\n", *r.FirstUnsafe)
	}
	return text.String()
}

func (r *Report) row(round int) (titles, cells []string) {
	add := func(title, cell string) { titles, cells = append(titles, title), append(cells, cell) }
	add("round", strconv.Itoa(round))
	add("edge error", errorText(r.EdgeError[round]))
	add("node error", errorText(r.NodeError[round]))
	if r.NearestError != nil {
		add("nearest only", errorText(r.NearestError[round]))
	}
	switch {
	case r.Lead != nil && r.Lead[round] == nil:
		add("lead", "never")
	case r.Lead != nil:
		add("lead", strconv.Itoa(*r.Lead[round]))
	case r.Levels != nil && len(r.Levels[round].Cuts) == 1:
		add("cut", fmt.Sprintf("%.3f", r.Levels[round].Cuts[0]))
	case r.Levels != nil:
		cuts := r.Levels[round].Cuts
		add("cuts", fmt.Sprintf("%.3f to %.3f", cuts[0], cuts[len(cuts)-1]))
	}
	if r.FirstUnsafe != nil && round >= *r.FirstUnsafe {
		add("", "unsafe")
	}
	return titles, cells
}

// errorText has four decimals, or three digits where those would show nothing.
func errorText(chance float64) string {
	if chance > 1e-10 && chance < 1e-3 {
		return fmt.Sprintf("%.2e", chance)
	}
	return fmt.Sprintf("%.4f", chance)
}
