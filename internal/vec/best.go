package vec

import "math"

// Leaders holds the two highest scores of a row, the highest first. The last byte
// of each, which a float32 leaves empty, holds the turn of its class, so that of
// equal scores the one with the earlier turn is the higher.
type Leaders [2]float64

func turnByte(bits uint64) uint8 { return ^uint8(int64(bits) >> 63) }

func (l Leaders) turn(i int) uint8 {
	bits := math.Float64bits(l[i])
	return uint8(bits) ^ turnByte(bits)
}

// Best returns the class of the highest score, given the row's start.
func (l Leaders) Best(start uint8) int { return int(l.turn(0) + start) }

// Second returns the class of the next.
func (l Leaders) Second(start uint8) int { return int(l.turn(1) + start) }

// SecondIsEarlier reports whether the second class would win a tie with the best.
func (l Leaders) SecondIsEarlier() bool { return l.turn(1) < l.turn(0) }

// Gap returns by how much the best score leads.
func (l Leaders) Gap() float32 { return float32(l[0]) - float32(l[1]) }

// BestTwo finds the leaders of each row of scores. Turns count from the row's
// start, and wrap around.
func BestTwo(leaders []Leaders, scores []float32, width int, starts []uint8) {
	scores, starts = scores[:len(leaders)*width], starts[:len(leaders)]
	if useAVX2 && len(leaders) > 0 {
		bestTwoAVX2(&leaders[0][0], &scores[0], &starts[0], len(leaders), width)
		return
	}
	for v, start := range starts {
		top, next := math.Inf(-1), math.Inf(-1)
		for class, score := range scores[v*width:][:width] {
			bits := math.Float64bits(float64(score - tiny))
			key := math.Float64frombits(bits | uint64((uint8(class)-start)^turnByte(bits)))
			top, next = max(top, key), max(next, min(top, key))
		}
		leaders[v] = Leaders{top, next}
	}
}

// tiny keeps a score of zero from becoming a slow denormal number, or two numbers by its sign.
const tiny = 0x1p-100
