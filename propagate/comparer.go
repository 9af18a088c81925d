package propagate

import (
	"math"
	"slices"
)

const (
	// A node passes a change on if it would move one of its messages by over notable bits.
	notable = 0.04
	// Faint evidence can grow round after round, so a node that has less than a bit of it
	// also passes on a change by such a share, unless that is mere rounding.
	notableShare, rounding = 0.1, 1e-5
)

// comparer tells whether two rows of the trace differ enough in one round's stance to matter.
type comparer struct {
	*wire
	round  int
	probes []probe
	// Scratch space.
	heard, row []float32
	sent       [2][]float64
}

// probe is a link that a node might have, with what it heard along it.
type probe struct {
	index int // of the type that the neighbour sees
	heard []float64
}

// newComparer tries every type of link. With two classes it takes a neighbour that is sure of
// either, without whose message the node is nearest to doubt. With more it takes a silent one.
func newComparer(w *wire, round int) *comparer {
	c := &comparer{wire: w, round: round, heard: make([]float32, w.width), row: make([]float32, w.Width())}
	c.sent = [2][]float64{make([]float64, w.numbers), make([]float64, w.numbers)}
	for i, linkType := range w.Types {
		if w.width > 1 || round == 0 {
			c.probes = append(c.probes, probe{i, make([]float64, w.numbers)})
			continue
		}
		for _, sure := range []float32{-certain, certain} {
			p := probe{i, make([]float64, 1)}
			w.send(p.heard, slices.Repeat([]float32{sure}, w.Width()), round-1, p.heard, round, w.index[linkType.Mirror()])
			c.probes = append(c.probes, p)
		}
	}
	return c
}

// compare returns by how much two rows' stances differ, and how strong the stronger is.
func (c *comparer) compare(a, b []float32) (gap, strength float32) {
	x, y := c.stance(a, c.round), c.stance(b, c.round)
	for class := range c.numbers {
		gap, strength = max(gap, abs(x[class]-y[class])), max(strength, abs(x[class]), abs(y[class]))
	}
	return gap, strength
}

func (c *comparer) grows(before, after []float32) bool {
	gap, strength := c.compare(before, after)
	return strength < 1 && gap > max(notableShare*strength, rounding)
}

func (c *comparer) sendsOtherwise(before, after []float32) bool {
	if gap, _ := c.compare(before, after); gap <= notable { // no message moves further than its stance
		return false
	}
	return slices.ContainsFunc(c.probes, func(p probe) bool {
		for i, row := range [2][]float32{before, after} {
			c.send(c.sent[i], row, c.round, p.heard, c.round+1, p.index)
		}
		for class, bits := range c.sent[0] {
			if math.Abs(bits-c.sent[1][class]) > notable {
				return true
			}
		}
		return false
	})
}

// restless reports whether a node would send otherwise after the last round than in it.
func (c *comparer) restless(row, own, heard []float32) bool {
	copy(c.row, row)
	c.stand(c.row, c.round, own, heard)
	return c.sendsOtherwise(row, c.row)
}
