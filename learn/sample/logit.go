package sample

import (
	"slices"

	"kith.example/kith.git/internal/exact"
)

// Outputs returns how many numbers a model keeps for each prediction: for two
// classes one, that of the second class, and otherwise one for each class.
func Outputs(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// Softmax turns Outputs(len(p)) logits into probabilities.
func Softmax(logits []float64, p []float32) {
	const limit = 60 // keeps every probability a normal float32
	if len(p) == 2 {
		odds := exact.Exp(min(max(logits[0], -limit), limit))
		p[0], p[1] = float32(1/(1+odds)), float32(odds/(1+odds))
		return
	}
	top, sum := slices.Max(logits), 0.0
	for class, logit := range logits {
		p[class] = float32(exact.Exp(max(logit-top, -limit)))
		sum += float64(p[class])
	}
	for class := range p {
		p[class] = float32(float64(p[class]) / sum)
	}
}

// LogOdds returns the score that an [Explanation] splits, given the logits. It
// is linear, so it serves for their parts too.
func LogOdds[T float32 | float64](logits []T, class int) float64 {
	if len(logits) == 1 {
		return float64(logits[0] * T(2*class-1))
	}
	var sum float64
	for _, logit := range logits {
		sum += float64(logit)
	}
	return float64(logits[class]) - sum/float64(len(logits))
}

// Logits returns the logits that predict the given shares of the classes.
func Logits(shares []float64) []float64 {
	if len(shares) == 2 {
		return []float64{exact.Log(shares[1] / shares[0])}
	}
	logits := make([]float64, len(shares))
	for class, share := range shares {
		logits[class] = exact.Log(share)
	}
	return logits
}
