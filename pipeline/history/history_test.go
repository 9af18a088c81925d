package history

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// night is the chance of spam of each node that lives. Nodes are named by number.
type night map[uint64]float32

var classes = []string{"normal", "spam"}

// rule leaves doubtful nodes undecided.
func rule(p []float32) int {
	if p[0] > 0.4 && p[1] > 0.4 {
		return -1
	}
	return eval.Likeliest(p)
}

func labelOf(n night, node uint64) string {
	if p, ok := n[node]; ok {
		return ClassName(classes, store.Class(rule([]float32{1 - p, p})))
	}
	return ""
}

// keep gives some rising names the next ids, and keeps a run of a night.
func keep(t *testing.T, s *store.Store, space *shard.Space, renumber bool, added []uint64, n night, published bool) {
	t.Helper()
	ctx, tx := t.Context(), s.Begin(t.Context())
	defer tx.Abort()
	if tx.SetClasses(classes, nil); renumber {
		tx.Reset()
	}
	var names name.List
	for _, node := range added {
		names.AddNumber(node)
	}
	w := tx.WriteNames()
	check(t, w.Append(&names))
	check(t, w.Close())
	nodes := must(tx.Snapshot())
	check(t, nodes.Names(0, nodes.IDs(), &names))
	named := tx.WriteColumn(store.Named)
	for id, ref := range names.Refs {
		if _, lives := n[uint64(ref)]; lives {
			named.Named(uint32(id), 1)
		}
	}
	check(t, named.Close())

	l := must(shard.Build(ctx, space, shard.Arcs{}, shard.Shape{Nodes: nodes.IDs(), TileBits: tileBits}))
	p := &propagate.Predictions{Classes: classes, P: must(shard.NewColumn[float32](l, 2)), Sources: must(shard.NewColumn[propagate.Source](l, 1))}
	check(t, l.EachTile(ctx, func(tile *shard.Tile) error {
		chances, sources := p.P.Write(tile), p.Sources.Write(tile)
		for v := range sources {
			if chance, lives := n[uint64(names.Refs[tile.First+v])]; lives {
				chances[2*v], chances[2*v+1], sources[v] = 1-chance, chance, propagate.Predicted
			}
		}
		return nil
	}))
	fit := &learn.Fit{Sample: eval.Sample{Classes: 2, Truth: []int32{1}, P: []float32{0.25, 0.75}, Weights: []float32{3}}}
	run := Fresh{Record: Record{Classes: classes, Report: learn.Report{Fit: fit}}, Labels: must(Decide(ctx, l, must(tx.Snapshot()), p, rule))}
	must(run.Keep(ctx, tx, space.Workers(), published))
	check(t, tx.Commit())
}

// TestRunsDifferAsTheirNightsDo compares kept runs with maps, where ids stay and where they all change.
func TestRunsDifferAsTheirNightsDo(t *testing.T) {
	const all = 24_000 // several tiles and batches
	ctx, b, random := t.Context(), must(budget.New(budget.Least, 2, t.TempDir())), rand.New(rand.NewPCG(1, 2))
	s, space := must(store.Open(ctx, t.TempDir(), store.Options{Create: true})), shard.NewSpace(b)
	defer s.Close()
	defer space.Close()
	var (
		names  [3][]uint64 // the even, the odd, and all
		nights = [3]night{{}, {}, {}}
	)
	for node := range uint64(all) {
		names[node%2], names[2] = append(names[node%2], node), append(names[2], node)
		for i, n := range nights {
			if (i > 0 || node%2 == 0) && random.IntN(10) > 0 {
				n[node] = float32(random.IntN(17)) / 16
			}
		}
	}
	for i, n := range nights {
		keep(t, s, space, i == 2, names[i], n, i < 2)
	}
	baseline := must(Baseline(s.Snapshot()))
	if sample := must(baseline.Sample()); baseline.Number != 2 || fmt.Sprint(sample.Truth, sample.P, sample.Weights) != "[1] [0.25 0.75] [3]" {
		t.Errorf("the baseline is run %d, with the sample %v", baseline.Number, sample)
	}

	for _, pair := range [][2]int{{0, 1}, {1, 0}, {1, 2}} {
		from, to, want, counts := nights[pair[0]], nights[pair[1]], map[string]string{}, map[[2]string]int64{}
		for node := range uint64(all) {
			if move := [2]string{labelOf(from, node), labelOf(to, node)}; move[0] != move[1] {
				want[fmt.Sprint(node)] = fmt.Sprint(move)
				counts[move]++
			}
		}
		before, after := must(must(Open(s.Snapshot(), pair[0]+1)).Load(ctx, space, true)), must(must(Open(s.Snapshot(), pair[1]+1)).Load(ctx, space, true))
		counted := map[[2]string]int64{}
		for _, m := range must(Compare(ctx, before, after)).Moves {
			counted[[2]string{m.From, m.To}] = m.Nodes
		}
		diff, got, last := must(DiffRuns(ctx, b, space.Heap(), before, after)), map[string]string{}, eval.Score(1)
		for c, err := range diff.Nodes {
			check(t, err)
			node, _ := name.Number([]byte(c.Node))
			if move := eval.Score(max(to[node]-from[node], from[node]-to[node])); c.Before != "" && c.After != "" && !(c.Move == move && move <= last) {
				t.Fatalf("runs %v: %+v follows a move of %v, and moved by %v", pair, c, last, move)
			}
			got[c.Node], last = fmt.Sprint([2]string{c.Before, c.After}), c.Move
		}
		if d := cmp.Diff(counts, counted) + cmp.Diff(want, got); d != "" {
			t.Errorf("runs %v: %.2000s", pair, d)
		}
	}
}

func ExampleTally() {
	tally := NewTally([]string{"normal", "spam"}, []string{"adult", "normal", "SPAM"})
	tally.Add(1, 2)       // spam both times
	tally.Add(0, 0)       // from normal to adult
	tally.Add(Missing, 1) // new
	fmt.Println(tally.Changes())
	// Output: 1 changed, 1 added, 0 dropped, 1 unchanged
}
