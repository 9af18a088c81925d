package vec

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkEnds reports the time for one edge end whose data is in the cache.
func BenchmarkEnds(b *testing.B) {
	const n, nodes, width = 4096, 1 << 15, 8
	rng := rand.New(rand.NewPCG(5, 5))
	at, near := positions(rng, n, nodes), positions(rng, n, nodes/width)
	in, out, x := floats(rng, n*width, -Unit, 0), make([]float32, n*width), floats(rng, n*width, 0.1, 1)
	fields, weights, matrix := floats(rng, nodes, -9, 0), floats(rng, nodes, 0, 1./Unit), floats(rng, width*width, 0, 1)
	spare := make([]float32, n*width)
	bitsIn, bitsOut := make([]byte, n/8), make([]byte, n/8)
	for i := range bitsIn {
		bitsIn[i] = byte(rng.Uint32())
	}
	sums, senders, tally, choices := new([TileSize]int64), new([TileSize]Sender), new(Tally), new([TileSize]Choice)
	link := NewLink([2][2]float64{{0.7, 0.3}, {0.3, 0.7}})
	for i := range senders {
		senders[i] = Sender{float32(5 * rng.NormFloat64()), 1. / Unit}
	}
	for name, run := range map[string]func(){
		"Accumulate": func() { Accumulate(sums, at, in) },
		"Relay":      func() { Relay(out, in, at, senders, link) },
		"Count":      func() { tally.Count(at, bitsIn) },
		"Choose":     func() { Choose(bitsOut, bitsIn, at, choices) },
		"AddRows":    func() { AddRows(sums[:], near, in, width) },
		"RelayRows":  func() { RelayRows(out, in, near, &RowSenders{width, fields, weights}, &RowLink{0.5, 0.1, nil}, spare) },
		"RelayDense": func() { RelayRows(out, in, near, &RowSenders{width, fields, weights}, &RowLink{1, 0.1, matrix}, spare) },
		"Odds":       func() { Odds(out, in, near, width, fields, weights) },
		"Exp2":       func() { copy(out, x); Exp2(out) },
		"Normalise":  func() { Normalise(x, width) },
		"Mix":        func() { Mix(out, x, width, matrix) },
		"Log2":       func() { Log2(out, x, 1, 0) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/n, "ns/end")
		})
	}
}
