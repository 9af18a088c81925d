package ingest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/store"
)

func Example() {
	ctx := context.Background()
	s, err := store.OpenTemporary(ctx, "", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	edges := filepath.Join(s.TempDir(), "edges.tsv")
	_ = os.WriteFile(edges, []byte("a.example\tb.example\nB.example\tc.example\n"), 0o600)

	summary, err := ingest.Load(ctx, budget.Budget{Memory: budget.Least, Threads: 1}, s, ingest.Inputs{Edges: []string{edges}})
	if err == nil {
		fmt.Println(summary.Nodes, "nodes,", summary.Arcs, "arcs")
	}
	// Output: 3 nodes, 2 arcs
}
