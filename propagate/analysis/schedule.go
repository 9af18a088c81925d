package analysis

import (
	"iter"
	"math"
)

// Cuts are evenly spaced thresholds on the field. A node sends the number of
// cuts that its field exceeds, leaving out what it heard along the same edge.
type Cuts struct {
	Origin, Step float64 // cut j is at Origin + j*Step; Step is positive
	Count        int     // 2^bits - 1
}

// At returns cut j.
func (c Cuts) At(j int) float64 { return c.Origin + mul(float64(j), c.Step) }

// Symbol returns the message that a field sends.
func (c Cuts) Symbol(field float64) int {
	return int(max(0, min(float64(c.Count), math.Ceil((field-c.Origin)/c.Step))))
}

// Levels is one round of a schedule: how its messages are formed and read.
type Levels struct {
	Errors
	Cuts Cuts
	// Values[t][s] is what symbol s adds to the field of a node that sees the
	// link as type Graph.Links[t].
	Values [][]float64
	// Means[t] is the predicted mean of the values that arrive by that type.
	// Where evidence is scarce, a slight surplus of one symbol grows faster than
	// the signal and turns every node to one class. Taking the observed mean's
	// excess over this one off each value holds a real graph to the prediction.
	Means []float64
	// Sent[s][a] is the predicted chance that a node of class a sends symbol s.
	Sent [][2]float64
	// Split is the first symbol whose sender is likelier to have class 1. Edge
	// errors read symbols so.
	Split int
}

// Schedule returns the levels for two classes and messages of 1 to 8 bits.
//
// One bit is the sender's likelier class, as in the paper, wherever that makes
// the first message a node's prior and classes have the same degrees. Elsewhere
// the rule could waste the bit, as a rare class may never be the likelier one,
// and the cuts are those that tell the receiver most.
func (g Graph) Schedule(bits int) iter.Seq[Levels] {
	return func(yield func(Levels) bool) {
		e := g.evolve()
		paper := bits == 1 && e.calibrated && len(e.fields.at) == 2 && e.fields.at[0] < e.even && e.even < e.fields.at[1]
		for {
			cuts := Cuts{Origin: e.even, Step: 1, Count: 1}
			if !paper {
				cuts = e.bestCuts(1<<bits - 1)
			}
			if !yield(e.quantize(cuts)) {
				return
			}
		}
	}
}

// quantize plays one round with the given cuts.
func (e *evolution) quantize(cuts Cuts) Levels {
	l := Levels{Cuts: cuts, Sent: e.fields.symbols(cuts, nil)}
	// A real graph sends symbols that the model all but rules out. A trace of a
	// field in the middle of its range gives each of them a fitting value.
	const trace = 1e-10
	meant := make([][2]float64, len(l.Sent))
	for s, sent := range l.Sent {
		middle := max(-Certain, min(Certain, cuts.At(s)-mul(cuts.Step, 0.5)))
		meant[s] = [2]float64{sent[0] + mul(trace, logistic(-middle)), sent[1] + mul(trace, logistic(middle))}
		if mul(e.shares[1], meant[s][1]) <= mul(e.shares[0], meant[s][0]) && l.Split == s {
			l.Split++
		}
	}
	for s, sent := range l.Sent {
		if s < l.Split {
			l.Edge += mul(e.ends[1], sent[1])
		} else {
			l.Edge += mul(e.ends[0], sent[0])
		}
	}
	l.Values = e.worth(meant)
	for c, channel := range e.channels {
		sum, links := 0.0, math.SmallestNonzeroFloat64
		for s, value := range l.Values[c] {
			arriving := channel.arriving(l.Sent[s])
			mean := mul(e.shares[0], arriving[0]) + mul(e.shares[1], arriving[1])
			sum, links = sum+mul(mean, value), links+mean
		}
		l.Means = append(l.Means, sum/links)
	}
	l.Node = e.hear(l.Sent, l.Values)
	return l
}

// symbols appends each symbol's chance in both classes to sent.
func (f *fields) symbols(cuts Cuts, sent [][2]float64) [][2]float64 {
	from := 0
	for j := range cuts.Count {
		to := f.rank(cuts.At(j))
		sent, from = append(sent, f.between(from, to)), to
	}
	return append(sent, f.between(from, len(f.at)))
}

// information measures what a round of such messages tells a node. It is the
// Hellinger distance between what the two classes hear, summed over the links:
// the exponent of the Bhattacharyya bound on the node's error.
func (e *evolution) information(sent ...[2]float64) float64 {
	sum := 0.0
	for _, channel := range e.channels {
		for _, s := range sent {
			heard := channel.heard(s)
			gap := math.Sqrt(heard[1]) - math.Sqrt(heard[0])
			sum += mul(channel.mean, mul(gap, gap))
		}
	}
	return sum
}

// better keeps the earlier of two candidates that differ by rounding alone.
func better(score, best float64) bool { return score > mul(best, 1+1e-9) }

// bestCuts searches for the cuts that carry the most information.
func (e *evolution) bestCuts(count int) Cuts {
	f := e.fields
	single, best := 0.0, 0.0
	for i := 1; i < len(f.at); i++ {
		if score := e.information(f.between(0, i), f.between(i, len(f.at))); better(score, best) {
			single, best = mul(f.at[i-1]+f.at[i], 0.5), score
		}
	}
	if count == 1 {
		return Cuts{Origin: single, Step: 1, Count: 1}
	}

	// The score is rough where fields lie on a lattice, so a coarse scan comes
	// before the local search.
	var (
		cuts         Cuts
		centre, span float64
		sent         [][2]float64
	)
	best = -1
	try := func(c, s float64) {
		step := min(s, 2*Certain) / float64(count+1)
		candidate := Cuts{Origin: c - mul(step, float64(count/2)), Step: step, Count: count}
		sent = f.symbols(candidate, sent[:0])
		if score := e.information(sent...); better(score, best) {
			cuts, centre, span, best = candidate, c, s, score
		}
	}
	for s := 32.0; s > 0.01; s = mul(s, 0.75) {
		try(0, s)
		try(single, s)
	}
	for reach := 0.25; reach > 0.01; reach /= 2 {
		c, s := centre, span
		for _, shift := range []float64{0, -reach, reach} {
			for _, stretch := range []float64{1, 1 - reach, 1 + reach} {
				try(c+mul(shift/2, s), mul(s, stretch))
			}
		}
	}
	return f.clear(cuts)
}

// clear slides cuts as far from the atoms as they can go without passing any,
// so that the rounding of a real field does not change its symbol.
func (f *fields) clear(cuts Cuts) Cuts {
	down, up := cuts.Step, cuts.Step
	for j := range cuts.Count {
		i := f.rank(cuts.At(j))
		if i > 0 {
			down = min(down, cuts.At(j)-f.at[i-1])
		}
		if i < len(f.at) {
			up = min(up, f.at[i]-cuts.At(j))
		}
	}
	cuts.Origin += mul(up-down, 0.5)
	return cuts
}
