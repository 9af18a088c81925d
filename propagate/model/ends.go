package model

import (
	"math"
	"slices"
	"strings"
)

// Mirror returns the type of a link as its other end sees it.
func Mirror(linkType string) string {
	parts := strings.Split(linkType, ":")
	for i, part := range parts {
		switch part {
		case "out":
			parts[i] = "in"
		case "in":
			parts[i] = "out"
		}
	}
	return strings.Join(parts, ":")
}

// Ends returns, for each class, its share of the nodes that see a link of this
// type, counted once for each link. The matrices fix it, since every link is seen
// from both ends: it is the distribution that a walk along the link and back
// preserves. Where it differs from Shares, classes differ in degree.
func (m *Model) Ends(linkType string) []float64 {
	there, back := m.Matrix(linkType), m.Matrix(Mirror(linkType))
	near, far := slices.Clone(m.Shares), slices.Clone(m.Shares)
	if there == nil || back == nil {
		return near
	}
	for range 1 << 24 / (len(near)*len(near) + 64) {
		nextNear, nextFar := back.halfStep(far, near), there.halfStep(near, far)
		moved := 0.0
		for class := range near {
			moved += math.Abs(nextNear[class]-near[class]) + math.Abs(nextFar[class]-far[class])
		}
		if moved < 1e-12 {
			break
		}
		near, far = nextNear, nextFar
	}
	return near
}

// halfStep averages old with where a step of the walk takes from. Whole steps
// would swing for ever where classes alternate.
func (m Matrix) halfStep(from, old []float64) []float64 {
	next := slices.Clone(old)
	for a, row := range m {
		for b, chance := range row {
			next[b] += float64(from[a] * chance)
		}
	}
	total := 0.0
	for _, share := range next {
		total += share
	}
	for class := range next {
		next[class] /= total
	}
	return next
}
