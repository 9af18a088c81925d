package pipeline

import (
	"context"
	"fmt"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

// ExportSummary says what Export wrote.
type ExportSummary struct {
	Arcs   int64  `json:"arcs"`
	Output string `json:"output"`
}

// Export writes the links of the store in dir as of its last commit. It works while a job runs.
func Export(ctx context.Context, b budget.Budget, dir, output string) (ExportSummary, error) {
	if err := checkTarget("-o", output); err != nil {
		return ExportSummary{}, err
	}
	r, err := readStore(ctx, &b, dir)
	if err != nil {
		return ExportSummary{}, err
	}
	defer r.Close()
	w, err := table.Create(output, []table.Column{{Name: "src", Type: table.Text}, {Name: "dst", Type: table.Text}}, table.NoHeader)
	if err != nil {
		return ExportSummary{}, err
	}
	defer w.Discard()
	if err := ingest.Export(ctx, b, r.Snapshot, w); err != nil {
		return ExportSummary{}, err
	}
	return ExportSummary{r.LayerCounts(store.Links).Arcs, output}, w.Commit()
}

func (s ExportSummary) String() string { return fmt.Sprintf("exported %d arcs\n", s.Arcs) }
