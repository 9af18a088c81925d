package store

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVarintsInBulkMatchTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for widest := range 65 {
		var want []byte
		numbers := make([]uint64, 300+r.IntN(64))
		for i := range numbers {
			numbers[i] = r.Uint64() >> (64 - r.IntN(widest+1))
			want = binary.AppendUvarint(want, numbers[i])
		}
		if got := appendVarints(nil, numbers); !bytes.Equal(got, want) {
			t.Fatalf("up to %d bits: wrote %x, want %x", widest, got, want)
		}
		got, data := make([]uint64, len(numbers)), varints(want)
		fillVarints(got[:150], &data)
		if fillVarints(got[150:], &data); !slices.Equal(got, numbers) || len(data) > 0 {
			t.Fatalf("up to %d bits: read %x and left %x, want %x", widest, got, data, numbers)
		}
	}
}
