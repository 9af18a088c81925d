package generate

import (
	"math"
	"math/bits"

	"kith.example/kith.git/internal/name"
)

// stream is an endless row of random words, read by position.
type stream uint64

func (s stream) at(i uint64) uint64 { return name.HashNumber(uint64(s) + i) }

// below turns a random word into a number below n, and returns what is left of the word.
func below(word, n uint64) (drawn, rest uint64) { return bits.Mul64(word, n) }

// times multiplies two fractions of 2^64.
func times(a, b uint64) uint64 {
	product, _ := bits.Mul64(a, b)
	return product
}

// threshold returns the 32-bit number that a random one is below with this chance.
func threshold(chance float64) uint64 { return uint64(chance * (1 << 32)) }

// die draws outcomes by weight in constant time, with Walker's alias method.
type die []face

type face struct {
	keep    uint32    // a coin below it picks outcome[1], the face's own
	outcome [2]uint16 // there are at most 256*256
}

func newDie(weights []float64) die {
	total, heaviest := math.SmallestNonzeroFloat64, 0
	for i, weight := range weights {
		total += weight
		if weight > weights[heaviest] {
			heaviest = i
		}
	}
	d, left := make(die, len(weights)), make([]float64, len(weights))
	var light, heavy []int
	for i, weight := range weights {
		own := uint16(i)
		if weight == 0 {
			own = uint16(heaviest) // not even rounding may draw it
		}
		d[i].outcome = [2]uint16{own, own}
		if left[i] = float64(weight / total * float64(len(weights))); left[i] < 1 {
			light = append(light, i)
		} else {
			heavy = append(heavy, i)
		}
	}
	for len(light) > 0 && len(heavy) > 0 {
		l, h := light[0], heavy[0]
		light = light[1:]
		d[l].keep, d[l].outcome[0] = uint32(threshold(left[l])), uint16(h)
		if left[h] = max(0, left[h]-(1-left[l])); left[h] < 1 {
			light, heavy = append(light, h), heavy[1:]
		}
	}
	return d
}

// roll has no branch, since the CPU could not predict one.
func (d die) roll(word uint64) int {
	i, coin := below(word, uint64(len(d)))
	return int(d[i].outcome[(coin>>32-uint64(d[i].keep))>>63])
}
