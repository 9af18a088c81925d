package propagate

import (
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/vec"
)

const (
	// certain is the evidence of a label, in bits. No hub's messages outweigh it.
	certain = 1 << 40
	// impossible is the evidence against a class whose probability is zero. A
	// label still outweighs it.
	impossible = 1 << 36
	// leastChance stands in for zero in a link's matrix, so that labels that
	// contradict each other under homophily 1 cancel instead of giving NaN.
	leastChance = 1e-9
)

// Width returns the numbers in a row of evidence: one for two classes, and
// otherwise one for each class, padded to whole vectors.
func Width(classes int) int {
	if classes == 2 {
		return 1
	}
	return (classes + vec.Lanes - 1) / vec.Lanes * vec.Lanes
}

// rows knows how evidence and probabilities are laid out for some classes.
type rows struct {
	classes int
	width   int // of a row of evidence
	stride  int // of a row of probabilities
}

func newRows(classes int) rows { return rows{classes, Width(classes), max(Width(classes), 2)} }

// of returns the row for a score of each class, in bits. Padding is impossible.
func (r rows) of(score func(class int) float64) []float32 {
	if r.width == 1 {
		return []float32{float32(score(1) - score(0))}
	}
	row := slices.Repeat([]float32{-certain}, r.width)
	for class := range r.classes {
		row[class] = float32(score(class))
	}
	return row
}

// ofChances returns the row for a likelihood of each class.
func (r rows) ofChances(chance func(class int) float64) []float32 {
	return r.of(func(class int) float64 { return max(exact.Log2(chance(class)), -impossible) })
}

// probabilities turns rows of evidence, each plus bias, into rows of
// probabilities. It uses up the evidence.
func (r rows) probabilities(dst, evidence, bias []float32) {
	if r.width == 1 {
		// Odds below one keep their precision, so the rarer class is computed first.
		dst = dst[:2*len(evidence)]
		for v, x := range evidence {
			dst[2*v] = x + bias[0]
			evidence[v] = -abs(dst[2*v])
		}
		vec.Exp2(evidence)
		for v, odds := range evidence {
			likelier := 0
			if dst[2*v] > 0 {
				likelier = 1
			}
			scale := 1 / (1 + odds)
			dst[2*v+likelier], dst[2*v+1-likelier] = scale, odds*scale
		}
		return
	}
	dst = dst[:len(evidence)]
	for at := 0; at < len(dst); at += r.width {
		row := dst[at:][:r.width]
		for class, x := range evidence[at:][:r.width] {
			row[class] = x + bias[class]
		}
	}
	vec.Lower(dst, r.width)
	vec.Exp2(dst)
	vec.Normalise(dst, r.width)
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
