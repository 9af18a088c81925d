package propagate

import "math"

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
