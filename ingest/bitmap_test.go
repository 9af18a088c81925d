package ingest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/internal/name"
)

func TestDraftsLoseNoNumberAndAddNone(t *testing.T) {
	const size, absent = 3 << bitmapPageBits, 1<<bitmapPageBits + 7
	m, drafts := &bitmap{spare: 1 << 20}, []*draft{{most: 3}, {most: 1}}
	r, batch := rand.New(rand.NewPCG(1, 1)), make([]name.Ref, 1<<14)
	for i := range 200 {
		for j := range batch {
			batch[j] = name.Ref(r.IntN(size))
		}
		if !m.add(drafts[i%2], slices.DeleteFunc(batch, func(n name.Ref) bool { return n == absent })) {
			t.Fatal("small numbers were refused")
		}
	}
	if d := drafts[0]; d.pages[0] != &d.full || d.pages[1] == &d.full {
		t.Error("the draft does not know which pages are full")
	}
	m.merge(drafts[0])
	m.merge(drafts[1])
	if got := m.seal(); got != size-1 || m.next(absent) != absent+1 {
		t.Errorf("%d numbers, want %d; the next from %d is %d", got, size-1, absent, m.next(absent))
	}
}
