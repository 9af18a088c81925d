package vec

import "math"

// Exponents are clamped to this range. The low end keeps products of a result
// and a matrix entry out of the slow denormal numbers.
const (
	minExponent = -60
	maxExponent = 100
)

// Exp2 replaces each x with 2 to the power x.
func Exp2(x []float32) {
	done := 0
	if useAVX2 && len(x) >= 8 {
		done = len(x) &^ 7
		exp2AVX2(&x[0], done)
	}
	for i := done; i < len(x); i++ {
		p, q := exp2Ratio(x[i])
		x[i] = p / q
	}
}

// Log2 sets each dst to Unit * log2(gain*x + floor), which must be positive.
func Log2(dst, x []float32, gain, floor float32) {
	dst, done := dst[:len(x)], 0
	if useAVX2 && len(x) >= 8 {
		done = len(x) &^ 7
		log2AVX2(&dst[0], &x[0], done, gain, floor)
	}
	for i := done; i < len(x); i++ {
		dst[i] = logRatio(float32(gain*x[i])+floor, 1)
	}
}

// exp2Ratio returns 2^x as a fraction p/q, a Padé approximant of order 3.
func exp2Ratio(x float32) (p, q float32) {
	if x < minExponent {
		x = minExponent
	}
	if x > maxExponent {
		x = maxExponent
	}
	// Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
	const round = 3 << 22
	whole := x + round
	r := x - (whole - round)
	square := float32(r * r)
	even := square + 10/(math.Ln2*math.Ln2)
	odd := float32((float32(square*(math.Ln2/12)) + 5/math.Ln2) * r)
	return math.Float32frombits(math.Float32bits(even+odd) + math.Float32bits(whole)<<23), even - odd
}

// logRatio returns Unit * log2(p/q) with one division: q is scaled by a power
// of two to lie near p, and then ln(p/q) = 2 atanh((p-q)/(p+q)).
func logRatio(p, q float32) float32 {
	const c = 2 * Unit / math.Ln2
	shift := (math.Float32bits(p) - math.Float32bits(q) + 1<<22) &^ (1<<23 - 1)
	q = math.Float32frombits(math.Float32bits(q) + shift)
	s := (p - q) / (p + q)
	square := float32(s * s)
	series := float32(square*(c/7)) + c/5
	series = float32(series*square) + c/3
	series = float32(series*square) + c
	whole := float32(int32(shift)) // in units of 2^-23
	return float32(series*s) + (whole + whole)
}
