package analysis

import (
	"iter"
	"sort"

	"kith.example/kith.git/propagate/model"
)

// Vote is one round of the vote among many classes.
type Vote struct {
	Errors
	// Lead is the least number of votes by which the commonest other class must
	// beat a node's prior to overturn it: Delta_i + 1, or Never. It applies to this
	// round's votes, when nodes compose the next round's. Rivals that tie draw lots.
	Lead int
	// Sent[a][c] is the chance that a node of class a names class c in this round.
	Sent model.Matrix
}

// Votes returns the recursion for the vote of section 4.3, in which every node
// has a prior that errs as Model.Confusion says. Each lead is the one that
// leaves the fewest nodes wrong.
//
// Since the counts of the classes are independent, every rival can be followed,
// not only the nearest. The one approximation is in how large ties are shared.
func (g Graph) Votes() iter.Seq[Vote] {
	return g.votes((*ballot).outcome)
}

// Nearest is Votes with the paper's simplification: a right prior can lose only
// to the rival that gets the most votes on average, and a wrong one only to the truth.
func (g Graph) Nearest() iter.Seq[Vote] {
	return g.votes((*ballot).nearestOutcome)
}

func (g Graph) votes(outcome func(b *ballot, lead int) []float64) iter.Seq[Vote] {
	return func(yield func(Vote) bool) {
		channels, ends := g.channels()
		confusion := g.orNoEvidence(g.Model.Confusion)
		for sent := confusion; ; {
			ballots := make([]*ballot, len(sent))
			for class := range ballots {
				ballots[class] = newBallot(class, confusion[class], channels, sent)
			}
			tried := map[int]model.Matrix{Never: confusion}
			wrong := func(lead int) float64 {
				if tried[lead] == nil {
					for _, b := range ballots {
						tried[lead] = append(tried[lead], outcome(b, lead))
					}
				}
				return offDiagonal(tried[lead], g.Model.Shares)
			}
			lead := lowest(wrong)
			if wrong(lead) >= wrong(Never)-negligible {
				lead = Never
			}
			if !yield(Vote{Errors{offDiagonal(sent, ends), wrong(lead)}, lead, sent}) {
				return
			}
			sent = tried[lead]
		}
	}
}

// lowest returns the whole number from one up at which f stops falling.
func lowest(f func(int) float64) int {
	settled := func(n int) bool { return f(n+1) >= f(n)-negligible }
	high := 1
	for !settled(high) {
		high *= 2
	}
	low := high/2 + 1
	return low + sort.Search(high-low, func(i int) bool { return settled(low + i) })
}

// offDiagonal returns the chance that a class, drawn by weight, is named wrongly.
func offDiagonal(named model.Matrix, weight []float64) float64 {
	sum := 0.0
	for a, row := range named {
		for c, chance := range row {
			if c != a {
				sum += mul(weight[a], chance)
			}
		}
	}
	return min(sum, 1)
}

// ballot is the vote at a node of one class.
type ballot struct {
	class       int
	prior       []float64 // the chance of each prior
	counts      []poisson // of the votes for each class
	rival       int       // the other class with the most votes on average
	first, last int       // the range of the highest count
}

func newBallot(class int, prior []float64, channels []channel, sent model.Matrix) *ballot {
	means := make([]float64, len(sent))
	for sender, row := range sent {
		senders := 0.0
		for _, channel := range channels {
			senders += mul(channel.degree[class], channel.matrix[class][sender])
		}
		for c, chance := range row {
			means[c] += mul(senders, chance)
		}
	}
	b := &ballot{class: class, prior: prior, counts: make([]poisson, len(sent)), rival: (class + 1) % len(sent)}
	for c, mean := range means {
		b.counts[c] = newPoisson(mean)
		b.first, b.last = max(b.first, b.counts[c].first), max(b.last, b.counts[c].last())
		if c != class && mean > means[b.rival] {
			b.rival = c
		}
	}
	return b
}

// lots is the three-point Gauss rule on (0,1). A tie goes to the highest of the
// lots that the classes draw, and the rule integrates over the winning lot.
var lots = [3]struct{ at, weight float64 }{{0.1127016653792583, 5. / 18}, {0.5, 8. / 18}, {0.8872983346207417, 5. / 18}}

// outcome returns the chance of each class that the node may name.
func (b *ballot) outcome(lead int) []float64 {
	k := len(b.counts)
	named, scratch := append([]float64(nil), b.prior...), make([]float64, 5*k)
	at, under, far, moved, beaten := scratch[:k], scratch[k:2*k], scratch[2*k:3*k], scratch[3*k:4*k], scratch[4*k:]
	for n := max(b.first, lead); n <= b.last; n++ { // n is the highest count
		allAtMost, allUnder := 1.0, 1.0
		for c := range b.counts {
			count := &b.counts[c]
			at[c], under[c], far[c], moved[c] = count.at(n), count.atMost(n-1), mul(b.prior[c], count.atMost(n-lead)), 0
			allAtMost, allUnder = mul(allAtMost, count.atMost(n)), mul(allUnder, under[c])
		}
		if allAtMost-allUnder < negligible {
			continue
		}
		won := 0.0
		for _, lot := range lots {
			// Given that no class does better than n votes and this lot, c is the
			// winner in proportion to at[c]*beaten[c], and is a prior that trails by
			// the lead with chance far[c]*beaten[c].
			all, winners, losers := lot.weight, 0.0, 0.0
			for c := range beaten {
				chance := under[c] + mul(lot.at, at[c])
				all, beaten[c] = mul(all, chance), 1/chance
				winners += mul(at[c], beaten[c])
				losers += mul(far[c], beaten[c])
			}
			won += mul(all, winners)
			for c := range moved {
				moved[c] += mul(mul(all, beaten[c]), mul(at[c], losers)-mul(far[c], winners))
			}
		}
		for c := range named {
			named[c] += mul(moved[c], (allAtMost-allUnder)/won)
		}
	}
	for c := range named {
		named[c] = max(named[c], 0)
	}
	return named
}

// nearestOutcome is outcome under the paper's simplification.
func (b *ballot) nearestOutcome(lead int) []float64 {
	named := append([]float64(nil), b.prior...)
	for from, chance := range b.prior {
		to := b.class
		if from == b.class {
			to = b.rival
		}
		moved := mul(chance, b.counts[to].leads(&b.counts[from], lead))
		named[from] -= moved
		named[to] += moved
	}
	return named
}
