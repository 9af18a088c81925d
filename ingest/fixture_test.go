package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// budgetOf returns a budget that leaves a job about that many bytes.
func budgetOf(t testing.TB, bytes int64, threads int) budget.Budget {
	b := budget.Budget{Threads: threads, TempDir: t.TempDir()}
	b.Memory = (bytes - b.Working() + format.Memory(b)) * 8 / 7
	return b
}

// fixture is a store and a folder for its inputs.
type fixture struct {
	*testing.T
	store  *store.Store
	budget budget.Budget
	files  int
}

func newFixture(t *testing.T, b budget.Budget) *fixture {
	s, err := store.OpenTemporary(t.Context(), t.TempDir(), b.Threads)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return &fixture{T: t, store: s, budget: b}
}

// file writes lines after a header, which may be empty. Without lines there is no file.
func (f *fixture) file(header string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	f.files++
	path := filepath.Join(f.budget.TempDir, fmt.Sprintf("input-%d.tsv", f.files))
	must(f, os.WriteFile(path, []byte(strings.TrimPrefix(header+"\n", "\n")+strings.Join(lines, "\n")+"\n"), 0o600))
	return []string{path}
}

func lenient(o *Options) { o.AllowUnmatched, o.Accept = true, true }

func (f *fixture) load(in Inputs) *Summary {
	f.Helper()
	lenient(&in.Options)
	summary, err := Load(f.Context(), f.budget, f.store, in)
	must(f, err)
	return summary
}

// facts lists all that the store says, by name.
func (f *fixture) facts() []string {
	s := f.store.Snapshot()
	n, k := s.IDs(), len(s.Classes())
	var names name.List
	live, labels, sources := make([]bool, n), make([]store.Class, n), make([]store.Source, n)
	priors, p := make([]store.Class, n), make([]float32, n*k)
	for _, err := range []error{s.Names(0, n, &names), s.Live(0, live), s.Labels(0, labels, sources), s.Priors(0, priors, p)} {
		must(f, err)
	}
	facts := []string{fmt.Sprint("classes ", s.Classes())}
	for id := range n {
		if live[id] {
			facts = append(facts, "node "+names.At(id))
		}
		if labels[id] >= 0 {
			facts = append(facts, fmt.Sprint([]string{store.Given: "given ", store.Assumed: "assumed "}[sources[id]], names.At(id), " ", s.Classes()[labels[id]]))
		}
		if priors[id] >= 0 {
			facts = append(facts, fmt.Sprint("prior ", names.At(id), " ", s.Classes()[priors[id]]))
		} else if priors[id] == store.Soft {
			facts = append(facts, fmt.Sprint("prior ", names.At(id), " ", p[id*k:][:k]))
		}
	}
	must(f, s.Features(0, n, func(id uint32, row store.FeatureRow) error {
		for i, column := range s.Schema().Dense {
			if value := row.Dense[i]; isNumber(value) && column.Categories != nil {
				facts = append(facts, fmt.Sprint(column.Name, " ", names.At(int(id)), " ", column.Categories[int(value)]))
			} else if isNumber(value) {
				facts = append(facts, fmt.Sprint(column.Name, " ", names.At(int(id)), " ", value))
			}
		}
		for i, column := range row.Index {
			facts = append(facts, fmt.Sprint("sparse ", names.At(int(id)), " ", column, " ", row.Values[i]))
		}
		return nil
	}))
	for _, layer := range s.Layers() {
		before := len(facts)
		must(f, eachPart(f.Context(), 1, s, layer, func(_ int, b *curve.Batch) error {
			for i, key := range b.Keys {
				lo, hi := key.Ends()
				ends := [2]string{names.At(int(lo)), names.At(int(hi))}
				for side, weight := range b.WeightsOf(i) {
					if weight > 0 {
						facts = append(facts, arcFact(layer, arc{ends[side], ends[1-side]}, int(weight/curve.One)))
					}
				}
			}
			return nil
		}))
		if counted := s.LayerCounts(layer).Arcs; counted != int64(len(facts)-before) {
			f.Errorf("%s has %d arcs, and counts %d", layer, len(facts)-before, counted)
		}
	}
	slices.Sort(facts)
	return facts
}

type arc struct{ src, dst string }

func arcFact(layer string, a arc, weight int) string {
	return fmt.Sprint(layer, " ", a.src, " ", a.dst, " ", weight)
}

func (f *fixture) expect(when string, want []string) {
	f.Helper()
	slices.Sort(want)
	if got := f.facts(); !slices.Equal(want, got) {
		f.Fatalf("%s (-want +got):\n%.2000s", when, cmp.Diff(want, got))
	}
}
