package generate

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/internal/budget"
)

func (w Writer) text(t *testing.T, table Table, threads int) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.tsv")
	if err := w.Write(t.Context(), budget.Budget{Memory: budget.Least, Threads: threads}, table, path); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTablesHoldTheGraphOnAnyThreads(t *testing.T) {
	g, arcs := mustDraw(t, threeClasses(Web))
	w, want := Writer{Graph: g, Classes: []string{"a", "b", "c"}}, map[Table][]byte{}
	for _, arc := range arcs {
		want[Edges] = fmt.Appendf(want[Edges], "%d\t%d\n", arc.Source, arc.Target)
	}
	for node := range uint32(g.Nodes()) {
		row := fmt.Sprintf("%d\t%s\n", node, w.Classes[g.Class(node)])
		want[Truth] = append(want[Truth], row...)
		want[Priors] = fmt.Appendf(want[Priors], "%d\t%s\n", node, w.Classes[g.Prior(node)])
		if g.Labelled(node) {
			want[Labels] = append(want[Labels], row...)
		}
	}
	for table, text := range want {
		for _, threads := range []int{1, 5} {
			if !bytes.Equal(w.text(t, table, threads), text) {
				t.Errorf("%s on %d threads is not the graph's", table, threads)
			}
		}
	}
}

func TestHostNamesSortAsIDsAndAgreeAcrossTables(t *testing.T) {
	for _, nodes := range []int64{64, 65, 5000} {
		spec := threeClasses(Random)
		spec.Nodes = nodes
		g, arcs := mustDraw(t, spec)
		w := Writer{Graph: g, Classes: []string{"", "", ""}, Hosts: true}
		hosts := strings.Fields(string(w.text(t, Truth, 1)))
		if !slices.IsSorted(hosts) || int64(len(slices.Compact(slices.Clone(hosts)))) != nodes {
			t.Fatalf("the names of %d nodes repeat or are out of order", nodes)
		}
		ends := strings.Fields(string(w.text(t, Edges, 1)))
		for i, arc := range arcs {
			if ends[2*i] != hosts[arc.Source] || ends[2*i+1] != hosts[arc.Target] {
				t.Fatalf("the arc %v is written as %v", arc, ends[2*i:2*i+2])
			}
		}
	}
}

func BenchmarkWriteMillionArcs(b *testing.B) {
	spec := threeClasses(Random)
	spec.Nodes, spec.Arcs = 100_000_000, 1_000_000
	g, _ := New(spec)
	for _, hosts := range []bool{false, true} {
		b.Run(fmt.Sprint("hosts=", hosts), func(b *testing.B) {
			for b.Loop() {
				if err := (Writer{Graph: g, Hosts: hosts}).Write(b.Context(), budget.Budget{Threads: 1}, Edges, os.DevNull); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
