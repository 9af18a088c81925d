package propagate

import (
	"math"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// Stop is why a run ended.
type Stop int

// The reasons.
const (
	OutOfRounds Stop = iota
	Converged        // no probability moved by more than the tolerance
	Settled          // a few messages keep changing, to no effect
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
	// Changes has the most that any probability moved in each round from 1,
	// unless the tolerance was zero.
	Changes []float32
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
	senders []int64 // by type and class: beliefs, once for each end; class 0 has the rest
	// confusion sums the beliefs of the nodes with each likeliest class, in a row each.
	confusion []int64
	change    float32 // the largest of any probability
	moved     int64   // the sum of all changes
	sketch    sketch
}

func newReading(in *inference) *reading {
	return &reading{senders: make([]int64, len(in.graph.Types)*in.classes), confusion: make([]int64, in.classes*in.classes)}
}

// take moves another reading into r.
func (r *reading) take(other *reading) {
	addTo(r.senders, other.senders)
	addTo(r.confusion, other.confusion)
	addTo(r.sketch[:], other.sketch[:])
	r.moved, r.change = r.moved+other.moved, max(r.change, other.change)
	clear(other.senders)
	clear(other.confusion)
	*other = reading{senders: other.senders, confusion: other.confusion}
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
			vec.Sum(g.scratch[:n*in.width], own[first*in.width:], heard[first*in.width:])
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
		for class := 1; class < in.classes; class++ {
			g.senders[i*in.classes+class] += dot(p[class:], in.stride, degrees[i:], types)
		}
	}
}

func dot(p []float32, stride int, degrees []uint32, step int) (sum int64) {
	for at, from := uint(0), uint(0); at < uint(len(p)) && from < uint(len(degrees)); at, from = at+uint(stride), from+uint(step) {
		sum += int64(degrees[from]) * int64(p[at]*fixedOne)
	}
	return sum
}

func (g *gauge) addChanges(now, before []float32, facts []Fact) {
	k, stride := g.in.classes, g.in.stride
	change, moved := math.Float32bits(g.change), int64(0)
	for v, fact := range facts {
		if fact.Flags&Live == 0 {
			continue
		}
		// The bits of positive floats are ordered as they are, and compare without a branch.
		row, was, top := now[v*stride:][:k], before[v*stride:][:k], uint64(0)
		for class, p := range row {
			top = max(top, uint64(math.Float32bits(p))<<8|uint64(class))
			change = max(change, math.Float32bits(abs(p-was[class])))
		}
		likeliest := int(uint8(top))
		moved += int64(abs(row[likeliest]-was[likeliest]) * fixedOne)
		sums := g.confusion[likeliest*k:][:k]
		for class, p := range row {
			fixed := int64(p * fixedOne)
			sums[class] += fixed
			g.sketch[fact.Draw+uint8(class)] += fixed
		}
	}
	g.change, g.moved = math.Float32frombits(change), g.moved+moved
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
		patience  = 3     // rounds
		worse     = 0.002 // in expected error
		manyNodes = 100_000
	)
	if round > 0 {
		w.Changes = append(w.Changes, r.change)
	}
	if round > 0 && float64(r.change) <= in.Tolerance {
		w.Stop = Converged
		return
	}
	if in.graph.Ends() < 2*in.evidence.Nodes {
		return // there may be no cycle, and on a tree every round helps
	}

	// Among millions of nodes a handful never come to rest.
	if nodes := float64(in.evidence.Nodes); round > 0 && nodes >= manyNodes && float64(r.moved)/fixedOne <= in.Tolerance*nodes {
		w.Stop = Settled
		return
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

// expectedError guesses the share of wrong nodes without any truth. The beliefs
// say how the nodes of each likeliest class divide among the true classes. Once
// cycles push them towards one class that table is lopsided, so it is scaled
// until the true classes have the model's shares. That takes many nodes with
// priors, which bear those shares out, and a model whose round was not already
// chosen on labels.
func (in *inference) expectedError(r *reading) (expected float64, ok bool) {
	const leastNodes, scalings = 1000, 50
	e, k := in.evidence, in.classes
	table, chosen, believed := make([]float64, k*k), make([]float64, k), make([]float64, k)
	for i, sum := range r.confusion {
		table[i] = float64(sum+1) / (float64(e.Nodes) * fixedOne)
		chosen[i/k], believed[i%k] = chosen[i/k]+table[i], believed[i%k]+table[i]
	}
	if in.round == 0 {
		distance := 0.0
		for class, share := range believed {
			distance += math.Abs(share-in.Model.Shares[class]) / 2
		}
		// The mean of n beliefs has a standard error of at most 1/(2 sqrt n).
		in.notes.SharesHold = distance < float64(k)/math.Sqrt(float64(e.Nodes))
	}
	if !in.notes.SharesHold || e.Nodes < leastNodes || e.Blank > e.Nodes/2 || in.tuning.Rounds > 0 {
		return 0, false
	}
	for range scalings {
		scaleLines(table, in.Model.Shares, 1, k)
		scaleLines(table, chosen, k, 1)
	}
	for i, share := range table {
		if i/k != i%k {
			expected += share
		}
	}
	return expected, true
}

// scaleLines gives each row or column of a square table its total. Lines begin
// apart places from each other, and their cells lie step apart.
func scaleLines(table, totals []float64, apart, step int) {
	for line, total := range totals {
		sum := 0.0
		for i := range totals {
			sum += table[line*apart+i*step]
		}
		for i := range totals {
			table[line*apart+i*step] *= total / sum
		}
	}
}
