package analysis

import (
	"iter"
	"math"
)

// Never is a lead that no vote reaches.
const Never = math.MaxInt32

// Errors is the prediction for one round.
type Errors struct {
	Edge float64 // share of the round's messages that name the wrong class for their sender
	Node float64 // share of nodes whose likelier class is wrong after the round
}

// Threshold is one round of the paper's symmetric recursion.
type Threshold struct {
	Errors
	// Lead is the least number of votes by which the other class must win to
	// overturn a node's prior: the first whole number above Delta_i, or Never.
	// It applies to this round's votes, when nodes compose the next round's.
	Lead int
	// Vote is what a message naming class 1 adds to a field, and Own is what a
	// prior naming it adds, so that Delta_i is Own/|Vote|. Vote is negative where
	// linked nodes tend to differ: a message then votes for the other class.
	Own, Vote float64
}

// Symmetric returns the recursion of section 2.4 for a mean degree, the paper's
// beta and its gamma.
func Symmetric(degree, homophily, priorError float64) iter.Seq[Threshold] {
	return func(yield func(Threshold) bool) {
		for p := priorError; ; {
			// q is the chance that a child names the class that its parent does not have.
			q := mul(homophily, p) + mul(1-homophily, 1-p)
			t := Threshold{Own: logRatio(1-priorError, priorError), Vote: logRatio(1-q, q), Lead: Never}
			if t.Vote != 0 && priorError > 0 {
				t.Lead = int(max(-Never, min(Never, math.Floor(t.Own/math.Abs(t.Vote))+1)))
			} else if t.Own < 0 {
				t.Lead = -Never
			}
			right, wrong := newPoisson(mul(degree, max(q, 1-q))), newPoisson(mul(degree, min(q, 1-q)))
			t.Edge = p
			p = mul(1-priorError, wrong.leads(&right, t.Lead)) + mul(priorError, wrong.leads(&right, 1-t.Lead))
			t.Node = p
			if !yield(t) {
				return
			}
		}
	}
}

// FirstUnsafe returns the first round whose prediction short cycles spoil in a
// graph of so many nodes, or Never. It is the round by which a node would have
// heard from more nodes than there are, so that it must hear some twice (section 3.2).
func FirstUnsafe(nodes int64, degree float64) int {
	if degree <= 1 {
		return Never // components are small trees
	}
	heard, frontier := 1.0, 1.0
	for round := 1; round < 1<<20; round++ {
		frontier = mul(frontier, degree)
		if heard += frontier; heard > float64(nodes) {
			return round
		}
	}
	return Never
}
