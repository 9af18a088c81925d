// Package exact has elementary functions that give the same bits on every CPU.
//
// Those of package math use assembly on some processors and fused
// multiply-adds on others. These use only the four basic operations, each
// rounded on its own, and are good to a few units in the last place.
package exact

import "math"

// Exp2 returns 2 to the power x.
func Exp2(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x > 1024:
		return math.Inf(1)
	case x < -1075:
		return 0
	}
	n := math.Floor(x + 0.5)
	// The Padé approximant of order 6 to e^r is (even + odd) / (even - odd).
	r := float64((x - n) * math.Ln2)
	square := float64(r * r)
	even := horner(square, 665280, 75600, 840, 1)
	odd := float64(r * horner(square, 332640, 10080, 42))
	y := (even + odd) / (even - odd)
	if math.Abs(n) < 1022 {
		return float64(y * math.Float64frombits(uint64(1023+int64(n))<<52))
	}
	return math.Ldexp(y, int(n))
}

// Log2 returns the logarithm of x to base 2.
func Log2(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return math.Log(x) // an infinity or NaN
	}
	m, n := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, n = m+m, n-1
	}
	// ln m = 2 atanh s.
	s := (m - 1) / (m + 1)
	series := horner(float64(s*s), 1, 1./3, 1./5, 1./7, 1./9, 1./11, 1./13, 1./15, 1./17, 1./19)
	return float64(n) + float64(float64(s*series)*(2/math.Ln2))
}

// Exp returns e to the power x.
func Exp(x float64) float64 { return Exp2(float64(x * math.Log2E)) }

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return float64(Log2(x) * math.Ln2) }

// Pow returns x, which is not negative, to the power y.
func Pow(x, y float64) float64 {
	if y == 0 || x == 1 {
		return 1
	}
	return Exp2(float64(y * Log2(x)))
}

// horner evaluates the polynomial with the given coefficients, lowest first.
func horner(x float64, coefficients ...float64) float64 {
	sum := coefficients[len(coefficients)-1]
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = float64(sum*x) + coefficients[i]
	}
	return sum
}
