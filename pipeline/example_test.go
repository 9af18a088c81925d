package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline"
)

// This is kith run --edges edges.tsv --priors priors.tsv --method bp -o labels.tsv.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	b := budget.Budget{Memory: budget.Least, Threads: 1}
	in := ingest.Inputs{Edges: []string{"../examples/edges.tsv"}}
	in.Priors = []string{"../examples/priors.tsv"}
	o := pipeline.PropagateOptions{Method: "bp", Learning: learn.DefaultOptions()}
	o.Output.Path = filepath.Join(dir, "labels.tsv")
	summary, err := pipeline.Run(context.Background(), b, pipeline.StoreOptions{}, in, o)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(summary.Written, "rows by", summary.Method)
	// Output: 300 rows by bp
}
