package propagate

import (
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/shard"
)

// settlingSteps is how often the two ends of a link answer each other, to stand
// in for the rounds before a trace begins.
const settlingSteps = 3

// Replay works out what one node's beliefs were made of. The two messages along
// a link depend only on each other and on the stances of its ends, so a link can
// be replayed alone. All results are bits for one class against a rival.
type Replay struct {
	*Transcript
	rows
	node         []float32 // its row
	class, rival int
	index        [256]int  // of each type in Types
	gaps         []float64 // by Types, for graded messages

	heard, told, next, cavity []float64
}

// Replay prepares to replay the links of the node that has this row.
func (t *Transcript) Replay(row []float32, class, rival int) *Replay {
	r := &Replay{Transcript: t, rows: newRows(len(t.Model.Classes)), node: row, class: class, rival: rival}
	for i, linkType := range t.Types {
		r.index[linkType] = i
		if t.Code != BP && t.Code != SMP {
			r.gaps = append(r.gaps, widestGap(t.Matrices[i]))
		}
	}
	n := min(r.width, r.classes)
	r.heard, r.told, r.next, r.cavity = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	return r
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
	here, there := r.index[linkType], r.index[linkType.Mirror()]
	exchange := func(stance, round int) {
		r.send(r.next, neighbour, stance, r.told, round, here)
		r.send(r.told, r.node, stance, r.heard, round, there)
		r.heard, r.next = r.next, r.heard
	}
	counted := func(round int) float64 {
		bits := margin(r, r.heard)
		if offsets := r.Rounds[round].Offsets; offsets != nil {
			bits -= margin(r, offsets[here])
		}
		return bits
	}
	clear(r.heard)
	clear(r.told)
	var bits float64
	if !r.Exact() {
		for range settlingSteps {
			exchange(0, 0)
		}
		bits = counted(0)
	}
	for round := 1; round < len(r.Rounds); round++ {
		if exchange(round-1, round); r.Rounds[round].Damped {
			bits = (bits + counted(round)) / 2
		} else {
			bits = counted(round)
		}
	}
	_, links, _ := r.slopes()
	return links * float64(r.node[0]) * bits
}

// send fills out with the message that is heard in a round, through the type at an
// index, from a sender that took a stance after the other end had told it in.
func (r *Replay) send(out []float64, sender []float32, stance int, in []float64, round, index int) {
	weight, fields, wording := float64(sender[0]), sender[1+stance*r.width:], &r.Rounds[round]
	if r.Code == SMP && r.width > 1 {
		vote, second, lead := int(fields[0]), int(fields[1]), float64(fields[2])
		if vote < r.classes && in[vote] > lead {
			vote = second
		}
		clear(out)
		out[wording.Classes[index][vote]] = float64(wording.Values[index][vote])
		return
	}
	for class := range r.cavity {
		r.cavity[class] = float64(fields[class]) - float64(weight*in[class])
	}
	matrix := r.Matrices[index]
	switch {
	case r.Code != BP && r.width == 1:
		out[0] = float64(wording.Values[index][r.Rounds[stance].Cuts.Symbol(r.cavity[0])])
	case r.width == 1:
		odds := exact.Exp2(min(max(r.cavity[0], -100), 100))
		chance := func(a int) float64 {
			return max(matrix[a][0], leastChance) + float64(max(matrix[a][1], leastChance)*odds)
		}
		out[0] = exact.Log2(chance(1) / chance(0))
	default:
		top, total := slices.Max(r.cavity), 0.0
		for class, bits := range r.cavity {
			r.cavity[class] = exact.Exp2(max(bits-top, -100))
			total += r.cavity[class]
		}
		for a, row := range matrix {
			chance := leastChance
			for b, beta := range row {
				chance += float64(beta * r.cavity[b] / total)
			}
			out[a] = exact.Log2(chance)
		}
		if r.Code != BP {
			r.grade(out, r.gaps[index])
		}
	}
}

// grade rounds a message as a gradedCode does, given the widest gap of its link.
func (r *Replay) grade(message []float64, gap float64) {
	best, top := slices.Max(message), float64(int(1)<<r.Code-1)
	for class, bits := range message {
		grade := min(math.Round(top*math.Sqrt((best-bits)/gap)), top) / top
		message[class] = -gap * grade * grade
	}
}
