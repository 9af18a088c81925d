package vec

import (
	"math"
	"sync"

	"kith.example/kith.git/internal/exact"
)

const (
	linkKnots   = 1024
	knotsPerBit = 8
	// linkReach is the evidence, in bits, beyond which a message no longer changes.
	linkReach = 63
	// Adding linkRound rounds evidence to a knot, and leaves the knot's index in the low bits.
	linkRound = (3<<22 + linkKnots/2) / knotsPerBit
)

// Link maps a sender's evidence x for class 1 against class 0 to its message,
//
//	Unit * log2((m[1][1]*2^x + m[1][0]) / (m[0][1]*2^x + m[0][0]))
//
// where m[a][b] is the chance that a receiver of class a has a sender of class b.
// It holds the first four Taylor coefficients at each knot, which is as exact as
// a float32 and takes a third of the arithmetic of an exponential and a logarithm.
type Link [linkKnots][4]float32

var oddsAtKnots = sync.OnceValue(func() (odds *[linkKnots]float64) {
	odds = new([linkKnots]float64)
	for i := range odds {
		odds[i] = exact.Exp2(float64(i-linkKnots/2) / knotsPerBit)
	}
	return odds
})

// NewLink tabulates a matrix whose entries are at least 2^-32.
func NewLink(m [2][2]float64) *Link {
	link := new(Link)
	for i, odds := range oddsAtKnots() {
		var total, first, second, third [2]float64 // each row's sum, and the derivatives of its logarithm
		for a, row := range m {
			total[a] = float64(row[1]*odds) + row[0]
			first[a] = row[1] * odds / total[a]
			second[a] = float64(first[a] * row[0] / total[a] * math.Ln2)
			third[a] = float64(second[a] * (1 - first[a] - first[a]) * math.Ln2)
		}
		for order, c := range [...]float64{exact.Log2(total[1] / total[0]), first[1] - first[0], (second[1] - second[0]) / 2, (third[1] - third[0]) / 6} {
			// Tiny terms would make slow denormal products, and change nothing.
			if math.Abs(c) > 1e-12 {
				link[i][order] = float32(Unit * c)
			}
		}
	}
	return link
}
