package propagate

import (
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/shard"
)

// wire works out the messages of a traced run again. The two along a link depend only
// on each other and on the stances of its ends, so a link can be replayed alone.
type wire struct {
	*Transcript
	rows
	numbers      int       // in a message
	index        [256]int  // of each type in Types, or -1
	gaps         []float64 // by Types, for graded messages
	next, cavity []float64
}

func (t *Transcript) newWire() *wire {
	w := &wire{Transcript: t, rows: newRows(len(t.Model.Classes))}
	for i := range w.index {
		w.index[i] = slices.Index(t.Types, shard.Type(i))
	}
	for _, matrix := range t.Matrices {
		if t.Code != BP && t.Code != SMP {
			w.gaps = append(w.gaps, widestGap(matrix))
		}
	}
	w.numbers = min(w.width, w.classes)
	w.next, w.cavity = make([]float64, w.numbers), make([]float64, w.numbers)
	return w
}

// exchange takes a link's two messages, first the one that the node hears, on to those
// of a round. Round 0 has the first stances answer each other once more.
func (w *wire) exchange(messages []float64, linkType shard.Type, node, neighbour []float32, round int) {
	heard, told, stance := messages[:w.numbers], messages[w.numbers:], max(round-1, 0)
	w.send(w.next, neighbour, stance, told, round, w.index[linkType])
	w.send(told, node, stance, heard, round, w.index[linkType.Mirror()])
	copy(heard, w.next)
}

// send fills out with the message that is heard in a round, through the type at an
// index, from a sender that took a stance after the other end had told it in.
func (w *wire) send(out []float64, sender []float32, stance int, in []float64, round, index int) {
	weight, fields, wording := float64(sender[0]), sender[1+stance*w.width:], &w.Rounds[round]
	if w.Code == SMP && w.width > 1 {
		vote, second, lead := int(fields[0]), int(fields[1]), float64(fields[2])
		if vote < w.classes && in[vote] > lead {
			vote = second
		}
		clear(out)
		out[wording.Classes[index][vote]] = float64(wording.Values[index][vote])
		return
	}
	for class := range w.cavity {
		w.cavity[class] = float64(fields[class]) - float64(weight*in[class])
	}
	matrix := w.Matrices[index]
	switch {
	case w.Code != BP && w.width == 1:
		out[0] = float64(wording.Values[index][w.Rounds[stance].Cuts.Symbol(w.cavity[0])])
	case w.width == 1:
		odds := exact.Exp2(min(max(w.cavity[0], -100), 100))
		chance := func(a int) float64 {
			return max(matrix[a][0], leastChance) + float64(max(matrix[a][1], leastChance)*odds)
		}
		out[0] = exact.Log2(chance(1) / chance(0))
	default:
		top, total := slices.Max(w.cavity), 0.0
		for class, bits := range w.cavity {
			w.cavity[class] = exact.Exp2(max(bits-top, -100))
			total += w.cavity[class]
		}
		for a, row := range matrix {
			chance := leastChance
			for b, beta := range row {
				chance += float64(beta * w.cavity[b] / total)
			}
			out[a] = exact.Log2(chance)
		}
		if w.Code != BP {
			w.grade(out, w.gaps[index])
		}
	}
}

// grade rounds a message as a gradedCode does, given the widest gap of its link.
func (w *wire) grade(message []float64, gap float64) {
	best, top := slices.Max(message), float64(int(1)<<w.Code-1)
	for class, bits := range message {
		grade := min(math.Round(top*math.Sqrt((best-bits)/gap)), top) / top
		message[class] = -gap * grade * grade
	}
}
