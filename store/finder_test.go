package store

import (
	"testing"

	"kith.example/kith.git/internal/name"
)

func TestFindNamesNearAndFar(t *testing.T) {
	s := got(OpenTemporary(t.Context(), t.TempDir(), 1))(t)
	defer s.Close()
	tx := s.Begin(t.Context())
	defer tx.Abort()
	// The first segment has the multiples of 3, the second the numbers after them, and neither has the rest.
	const each = 12*chunkRows + 5
	for rest := range uint64(2) {
		var names name.List
		for i := range uint64(each) {
			names.AddNumber(3*i + rest)
		}
		w := tx.WriteNames()
		must(t, w.Append(&names), w.Close())
	}
	for _, gap := range []int{7, chunkRows + 1, 5*chunkRows + 1, 17*chunkRows + 1} {
		finder := tx.View().FindNames(t.Context(), 2)
		for n := 0; n < 4*each; n += gap {
			id, found, err := finder.Find(&name.List{Refs: []name.Ref{name.Ref(n)}}, 0)
			if want := n%3*each + n/3; err != nil || found != (n%3 < 2 && n < 3*each) || found && int(id) != want {
				t.Fatalf("with gaps of %d, the name %d gives %d, %t, %v", gap, n, id, found, err)
			}
		}
	}
}
