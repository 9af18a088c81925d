package vec

import (
	"math"
	"slices"
)

// Prefetch asks the processor to bring some bytes into its cache.
func Prefetch(b []byte) {
	if useAVX2 && len(b) > 0 {
		prefetchAVX2(&b[0], len(b))
	}
}

// Sum sets each dst to a + b.
func Sum(dst, a, b []float32) {
	a, b, done := a[:len(dst)], b[:len(dst)], 0
	if useAVX2 && len(dst) >= 8 {
		done = len(dst) &^ 7
		sumAVX2(&dst[0], &a[0], &b[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

// Distance returns the largest difference between a number of a and its fellow in b.
func Distance(a, b []float32) (most float32) {
	b, done := b[:len(a)], 0
	if useAVX2 && len(a) >= 8 {
		var lanes [8]float32
		done = len(a) &^ 7
		distanceAVX2(&lanes[0], &a[0], &b[0], done)
		most = slices.Max(lanes[:])
	}
	// The bits of positive floats are ordered as the floats are.
	top := math.Float32bits(most)
	for i := done; i < len(a); i++ {
		top = max(top, math.Float32bits(a[i]-b[i])&math.MaxInt32)
	}
	return math.Float32frombits(top)
}

// Dot returns the sum of the products of a and b.
func Dot(a, b []uint32) (sum uint64) {
	b, done := b[:len(a)], 0
	if useAVX2 && len(a) >= 8 {
		var lanes [4]uint64
		done = len(a) &^ 7
		dotAVX2(&lanes[0], &a[0], &b[0], done)
		sum = lanes[0] + lanes[1] + lanes[2] + lanes[3]
	}
	for i := done; i < len(a); i++ {
		sum += uint64(a[i]) * uint64(b[i])
	}
	return sum
}

// SubtractRows takes a multiple of one row from each row of x. Counts are below 2^31.
func SubtractRows(x []float32, counts []uint32, row []float32) {
	width, done := len(row), 0
	x = x[:len(counts)*width]
	switch {
	case useAVX2 && width == 1 && len(x) >= 8:
		done = len(x) &^ 7
		subtractAVX2(&x[0], &counts[0], done, &row[0])
	case useAVX2 && width > 1 && len(x) > 0:
		done = len(counts)
		subtractRowsAVX2(&x[0], &counts[0], done, width, &row[0])
	}
	for class, factor := range row {
		for v := done; v < len(counts); v++ {
			x[v*width+class] -= float32(float32(int32(counts[v])) * factor)
		}
	}
}
