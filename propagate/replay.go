package propagate

import (
	"kith.example/kith.git/shard"
)

// settlingSteps is how often the two ends of a link answer each other, to stand
// in for the rounds before a trace begins.
const settlingSteps = 3

// Replay works out what one node's beliefs were made of, a link at a time.
// All results are bits for one class against a rival.
type Replay struct {
	*wire
	node         []float32 // its row
	class, rival int
	messages     []float64
}

// Replay prepares to replay the links of the node that has this row.
func (t *Transcript) Replay(row []float32, class, rival int) *Replay {
	w := t.newWire()
	return &Replay{wire: w, node: row, class: class, rival: rival, messages: make([]float64, 2*w.numbers)}
}

// Exact reports whether the trace goes back to the first round.
func (t *Transcript) Exact() bool { return t.First == 0 }

// margin returns by how much a row favours the class over its rival.
func margin[T float32 | float64](r *Replay, row []T) float64 {
	if r.width == 1 {
		return float64(row[0]) * float64(r.class-r.rival)
	}
	return float64(row[r.class]) - float64(row[r.rival])
}

// slopes returns the calibration: what a node's own evidence and its links count for, and the bias.
func (r *Replay) slopes() (own, links, bias float64) {
	if t := r.Model.Tuning; t != nil && t.Calibration != nil {
		c := t.Calibration
		return c.Own, c.Links, c.Bias[r.class] - c.Bias[r.rival]
	}
	return 1, 1, margin(r, r.ofChances(func(class int) float64 { return r.Model.Shares[class] }))
}

// Base returns what speaks for the class before anything is known of the node.
func (r *Replay) Base() float64 {
	_, _, bias := r.slopes()
	return bias
}

// Prior returns what the node's prior adds. Its label is left out.
func (r *Replay) Prior(fact Fact, soft []float32) float64 {
	fact.Flags &^= Labelled
	row := make([]float32, r.width)
	newWeigher(r.Model).weigh(row, []Fact{fact}, soft, r.Model.Tuning != nil)
	own, _, _ := r.slopes()
	return own * margin(r, row)
}

// Heard returns what all links add together, given the node's row of Beliefs.Heard.
func (r *Replay) Heard(row []float32) float64 {
	_, links, _ := r.slopes()
	return links * margin(r, row)
}

// Link returns what a link of some type adds, given the row of the neighbour.
func (r *Replay) Link(linkType shard.Type, neighbour []float32) float64 {
	counted := func(round int) float64 {
		bits := margin(r, r.messages)
		if offsets := r.Rounds[round].Offsets; offsets != nil {
			bits -= margin(r, offsets[r.index[linkType]])
		}
		return bits
	}
	clear(r.messages)
	var bits float64
	if !r.Exact() {
		for range settlingSteps {
			r.exchange(r.messages, linkType, r.node, neighbour, 0)
		}
		bits = counted(0)
	}
	for round := 1; round < len(r.Rounds); round++ {
		if r.exchange(r.messages, linkType, r.node, neighbour, round); r.Rounds[round].Damped {
			bits = (bits + counted(round)) / 2
		} else {
			bits = counted(round)
		}
	}
	_, links, _ := r.slopes()
	return links * float64(r.node[0]) * bits
}
