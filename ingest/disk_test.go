package ingest

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/progress"
)

func TestTooSmallADiskIsRefusedBeforeItFills(t *testing.T) {
	t.Cleanup(func() { freeDisk = budget.FreeDisk })
	lines := make([]string, 100_000)
	for i := range lines {
		lines[i] = fmt.Sprintf("h%d.example\th%d.example", i%100, i%101)
	}
	f := newFixture(t, budgetOf(t, 8<<20, 1))
	in, ctx := Inputs{Edges: f.file("", lines)}, progress.With(t.Context(), progress.New(io.Discard, false))
	// These arcs spill 800,000 bytes.
	for free, want := range map[int64]string{1000: "need at least", 200_000: "would spill about", 800_000: "<nil>"} {
		freeDisk = func(string) (int64, error) { return free, nil }
		if _, err := Load(ctx, f.budget, f.store, in); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %d bytes free: got %v, want %q", free, err, want)
		}
	}
}
