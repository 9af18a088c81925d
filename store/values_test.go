package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFloatRowsRoundTrip(t *testing.T) {
	const column, rows = Column("floats"), 20_000
	r := rand.New(rand.NewPCG(3, 3))
	for _, width := range []int{1, 4, 33} {
		for _, noisy := range []bool{false, true} {
			values := make([]float32, rows*width)
			for i := range values {
				if values[i] = float32(i % 3); noisy {
					values[i] = r.Float32()
				}
			}
			s := memoryStore(t)
			tx := s.Begin(t.Context())
			w := tx.WriteColumn(column)
			for first := 0; first < rows; {
				n := min(rows-first, 1+r.IntN(9000))
				w.FloatRows(uint32(first), width, values[first*width:][:n*width])
				first += n
			}
			must(t, w.Close(), tx.Commit())
			back := make([]float32, len(values))
			must(t, s.Snapshot().Floats(column, 0, width, back))
			if asTheyAre := s.Snapshot().Size() >= int64(4*len(values)); !slices.Equal(back, values) || asTheyAre != noisy {
				t.Errorf("rows of %d, noisy %t: they take %d bytes, or come back changed", width, noisy, s.Snapshot().Size())
			}
		}
	}
}
