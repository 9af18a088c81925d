package pipeline

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/explain"
	"kith.example/kith.git/store"
)

var smallBudget = budget.Budget{Memory: 1 << 30, Threads: 2}

func rowsOf(t *testing.T, path string) (rows [][]string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

// labelled runs a method, and returns the store and the rows that it wrote.
func labelled(t *testing.T, method string, in ingest.Inputs) (RunOptions, [][]string) {
	dir := t.TempDir()
	o := PropagateOptions{Method: method, Learning: learn.DefaultOptions(), Keep: DefaultKeep}
	o.Output.Path, o.Learning.Passes = filepath.Join(dir, "labels.tsv"), 1
	kept := RunOptions{Store: filepath.Join(dir, "store")}
	if _, err := Run(t.Context(), smallBudget, StoreOptions{Dir: kept.Store}, in, o); err != nil {
		t.Fatal(err)
	}
	return kept, rowsOf(t, o.Output.Path)[1:]
}

func explained(t *testing.T, kept RunOptions, node string, top int) *explain.Explanation {
	e, err := Explain(t.Context(), smallBudget, kept, explain.Options{Node: node, Top: top})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// writtenBits returns the odds of an explanation's class as a row of two classes has them.
func writtenBits(e *explain.Explanation, row []string) float64 {
	normal, _ := strconv.ParseFloat(row[2], 64)
	spam, _ := strconv.ParseFloat(row[3], 64)
	if e.Evidence.For == "spam" {
		return math.Log2(spam / normal)
	}
	return math.Log2(normal / spam)
}

func TestExplanationsAddUpWhileAJobHoldsTheStore(t *testing.T) {
	in := ingest.Inputs{Edges: []string{"../examples/edges.tsv"}}
	in.Labels, in.Priors = []string{"../examples/checked.tsv"}, []string{"../examples/priors.tsv"}
	linked := map[[2]string]bool{}
	for _, row := range rowsOf(t, in.Edges[0]) {
		linked[[2]string(row)] = true
	}
	for _, method := range []string{"bp", "smp", "quantized", "stack"} {
		t.Run(method, func(t *testing.T) {
			kept, rows := labelled(t, method, in)
			job, err := store.Open(t.Context(), kept.Store, store.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer job.Close()
			checked := 0
			for _, row := range rows[:40] {
				e := explained(t, kept, row[0], mostListed)
				if e.Label != row[1] || e.Source != row[4] {
					t.Fatalf("%v is explained as\n%s", row, e)
				}
				for _, n := range e.Neighbours {
					if linked[[2]string{e.Node, n.Node}] != (n.Direction != "in") || linked[[2]string{n.Node, e.Node}] != (n.Direction != "out") {
						t.Errorf("%s is no %s neighbour of %s", n.Node, n.Direction, e.Node)
					}
				}
				if e.Source != "predicted" || math.IsInf(writtenBits(e, row), 0) {
					continue
				}
				// The sum leaves out the remainder, and takes the neighbours one by one.
				sum := 0.0
				for _, part := range e.Evidence.Parts {
					if part.Name != "remainder" && (method == "stack" || !strings.HasSuffix(part.Name, " links")) {
						sum += part.Value
					}
				}
				for _, n := range e.Neighbours {
					if n.Contribution != nil {
						sum += *n.Contribution
					}
				}
				if checked++; math.Abs(sum-writtenBits(e, row)) > 0.01 || (method == "stack") != (len(e.Features) > 0) {
					t.Errorf("the parts add up to %g bits where the labels have %g:\n%s", sum, writtenBits(e, row), e)
				}
			}
			if checked < 10 {
				t.Errorf("only %d nodes could be checked", checked)
			}
		})
	}
}

// The hub's links fill more than one batch, and all its labelled neighbours tie.
func TestExplainAHub(t *testing.T) {
	const leaves = 140_000
	var edges, labels strings.Builder
	for leaf := range leaves {
		fmt.Fprintf(&edges, "%d hub\n", leaf)
	}
	for leaf := leaves - 5; leaf > 0; leaf -= 10_000 {
		fmt.Fprintf(&labels, "%d spam\n", leaf)
	}
	edges.WriteString("a b\nb c\n")
	labels.WriteString("a normal\nb normal\n")
	file := func(text string) []string {
		path := filepath.Join(t.TempDir(), "rows.txt")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	in := ingest.Inputs{Edges: file(edges.String())}
	in.Labels = file(labels.String())
	kept, _ := labelled(t, "bp", in)
	e := explained(t, kept, "hub", 2)
	if len(e.Links) != 1 || e.Links[0].Count != leaves || len(e.Neighbours) != 2 || e.Neighbours[0].Node != "9995" || e.Neighbours[1].Node != "19995" {
		t.Errorf("got\n%s", e)
	}
}

func TestMethodsWithoutPartsAreExplainedByTheirNeighbours(t *testing.T) {
	in := ingest.Inputs{Edges: []string{"../examples/edges.tsv"}}
	in.Labels, in.Priors = []string{"../examples/checked.tsv"}, []string{"../examples/priors.tsv"}
	for method, remark := range map[string]string{"walk": "walk with restart", "cluster": "its cluster", "rdn": "many draws"} {
		t.Run(method, func(t *testing.T) {
			kept, rows := labelled(t, method, in)
			labels := map[string]string{}
			for _, row := range rows {
				labels[row[0]] = row[1]
			}
			e := explained(t, kept, "bayfilms.example", 3)
			if e.Method != method || e.Label != labels[e.Node] || e.Evidence != nil || len(e.Neighbours) != 3 || !strings.Contains(strings.Join(e.Notes, " "), remark) {
				t.Fatalf("got\n%s", e)
			}
			for _, n := range e.Neighbours {
				if n.Label != labels[n.Node] || n.Contribution != nil {
					t.Errorf("%s is labelled %s and has no bits, but got\n%s", n.Node, labels[n.Node], e)
				}
			}
		})
	}
}
