package propagate

import (
	"math"

	"kith/shard"
)

// Stop is why a run ended.
type Stop int

// The reasons.
const (
	OutOfRounds Stop = iota
	Converged        // no probability moved by more than the tolerance
	Settled          // a few packed messages keep flipping, to no effect
	Worsening        // cycles began to push the graph towards one class
)

func (s Stop) String() string {
	return [...]string{"the last round", "converged", "settled", "later rounds drift towards one class"}[s]
}

// Outcome says how a run went.
type Outcome struct {
	Rounds int // that the beliefs have heard
	Stop   Stop
	// DampedFrom is the round from which oscillation was damped, or 0.
	DampedFrom int
}

// sketch sums probabilities in buckets that the nodes' names choose. Two rounds'
// sketches are about as far apart as their beliefs.
type sketch [256]int64

func (s *sketch) distance(other *sketch) (sum float64) {
	for i := range s {
		sum += math.Abs(float64(s[i] - other[i]))
	}
	return sum
}

// reading is what a round's beliefs add up to, in units of 1/fixedOne.
type reading struct {
	senders []int64 // by type and class: beliefs, once for each end
	shares  []int64 // by class
	doubt   int64   // belief in classes other than the likeliest
	change  float32 // the largest of any probability
	sketch  sketch
}

func newReading(in *inference) *reading {
	return &reading{senders: make([]int64, len(in.graph.Types)*in.classes), shares: make([]int64, in.classes)}
}

// take moves another reading into r.
func (r *reading) take(other *reading) {
	addTo(r.senders, other.senders)
	addTo(r.shares, other.shares)
	addTo(r.sketch[:], other.sketch[:])
	r.doubt, r.change = r.doubt+other.doubt, max(r.change, other.change)
	clear(other.senders)
	clear(other.shares)
	*other = reading{senders: other.senders, shares: other.shares}
}

// gauge is one worker's share of a reading.
type gauge struct {
	reading
	in                   *inference
	bias                 []float32
	scratch, now, before []float32
}

func newGauge(in *inference) gauge {
	bias := in.ofChances(func(class int) float64 { return in.Model.Shares[class] })
	return gauge{*newReading(in), in, bias, make([]float32, chunk), make([]float32, 2*chunk), make([]float32, 2*chunk)}
}

func (g *gauge) measure(t *shard.Tile, own, heard []float32) {
	in := g.in
	var (
		degrees []uint32
		facts   []Fact
		before  = heard
	)
	if in.tuning.Recentre {
		degrees = in.degrees.ByType.Read(t)
	}
	if in.Tolerance > 0 {
		if facts = in.evidence.Facts.Read(t); in.round > 0 {
			before = in.heard.Read(t)
		}
	}
	for first, step := 0, chunk/in.width; first < t.Len; first += step {
		n := min(step, t.Len-first)
		believe := func(dst, heard []float32) []float32 {
			add(g.scratch[:n*in.width], own[first*in.width:], heard[first*in.width:])
			in.probabilities(dst, g.scratch[:n*in.width], g.bias)
			return dst[:n*in.stride]
		}
		now := believe(g.now, heard)
		if degrees != nil {
			g.addSenders(now, degrees[first*len(in.graph.Types):])
		}
		if facts != nil {
			g.addChanges(now, believe(g.before, before), facts[first:][:n])
		}
	}
}

func (g *gauge) addSenders(p []float32, degrees []uint32) {
	in, types := g.in, len(g.in.graph.Types)
	for i := range types {
		for class := range in.classes {
			var sum int64
			for at, from := class, i; at < len(p); at, from = at+in.stride, from+types {
				sum += int64(degrees[from]) * int64(p[at]*fixedOne)
			}
			g.senders[i*in.classes+class] += sum
		}
	}
}

func (g *gauge) addChanges(now, before []float32, facts []Fact) {
	stride, shares, change := g.in.stride, g.shares, g.change
	for v, fact := range facts {
		if fact.Flags&Live == 0 {
			continue
		}
		var top int64
		for class := range shares {
			p := now[v*stride+class]
			if moved := abs(p - before[v*stride+class]); moved > change {
				change = moved
			}
			fixed := int64(p * fixedOne)
			top = max(top, fixed)
			shares[class] += fixed
			g.sketch[fact.Draw+uint8(class)] += fixed
		}
		g.doubt += fixedOne - top
	}
	g.change = change
}

// watch is the stopping rule, and all that inference carries from round to round.
type watch struct {
	Outcome
	Senders []int64

	Sketches [2]sketch // of the last round and the one before
	Swings   int       // rounds in a row that undid the last
	// LeastError is the lowest expected error so far, and LastGain the last
	// round that lowered it by more than the tolerance.
	LeastError float64
	LastGain   int
	SharesHold bool // the evidence alone agrees with the shares of the model
}

func (w *watch) judge(in *inference, round int, r *reading) {
	const (
		patience = 3     // rounds
		worse    = 0.002 // in expected error
	)
	if round > 0 && float64(r.change) <= in.Tolerance {
		w.Stop = Converged
		return
	}
	if in.graph.Ends() < 2*in.evidence.Nodes {
		return // there may be no cycle, and on a tree every round helps
	}

	// Beliefs oscillate when they are much nearer those of two rounds ago than those of the last.
	if w.Swings++; round < 2 || 4*r.sketch.distance(&w.Sketches[1]) >= r.sketch.distance(&w.Sketches[0]) {
		w.Swings = 0
	}
	if w.Sketches = [2]sketch{r.sketch, w.Sketches[0]}; w.Swings >= patience && w.DampedFrom == 0 {
		w.DampedFrom = round + 1
	}

	expected, ok := in.expectedError(r)
	if round == 0 {
		w.LeastError = expected
	}
	if expected < w.LeastError-in.Tolerance {
		w.LastGain = round
	}
	switch w.LeastError = min(w.LeastError, expected); {
	case !ok:
	case round > 1 && expected > w.LeastError+worse:
		w.Stop = Worsening
	case in.Code != BP && round >= w.LastGain+patience:
		w.Stop = Settled
	}
}

// expectedError guesses the share of wrong nodes without any truth: the doubt
// of the nodes, plus the distance of their mean belief from the model's shares.
// That takes many nodes with priors, which bear those shares out, and a model
// whose round was not already chosen on labels.
func (in *inference) expectedError(r *reading) (expected float64, ok bool) {
	const leastNodes = 1000
	e := in.evidence
	all := float64(e.Nodes) * fixedOne
	for class, sum := range r.shares {
		expected += math.Abs(float64(sum)/all-in.Model.Shares[class]) / 2
	}
	if in.round == 0 {
		// The mean of n beliefs has a standard error of at most 1/(2 sqrt n).
		in.notes.SharesHold = expected < float64(in.classes)/math.Sqrt(float64(e.Nodes))
	}
	ok = in.notes.SharesHold && e.Nodes >= leastNodes && e.Blank <= e.Nodes/2 && in.tuning.Rounds == 0
	return expected + float64(r.doubt)/all, ok
}
