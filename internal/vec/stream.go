package vec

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
