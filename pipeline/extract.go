package pipeline

import (
	"context"
	"fmt"

	"kith.example/kith.git/ingest/crawl"
	"kith.example/kith.git/internal/budget"
)

// ExtractOptions are the options of Extract.
type ExtractOptions struct {
	crawl.Options
	Archives   []string
	QueryFiles []string
}

// ExtractSummary counts the archives and what was in them.
type ExtractSummary struct {
	Out string `json:"out"`
	crawl.Totals
}

// Extract turns crawl archives into parts, for --crawl.
func Extract(ctx context.Context, b budget.Budget, o ExtractOptions) (s ExtractSummary, err error) {
	if len(o.QueryFiles) > 0 {
		if o.Queries, err = crawl.ReadQueries(ctx, b, o.QueryFiles); err != nil {
			return s, err
		}
	}
	s.Out = o.Dir
	s.Totals, err = crawl.Extract(ctx, b, o.Archives, o.Options)
	return s, err
}

func (s ExtractSummary) String() string {
	return fmt.Sprintf(`archives  %d (%d skipped as finished), in %s
records   %d (%d damaged)
pages     %d (%d cut off), and %d redirects, %d revisits, %d gone
links     %d
`, s.Archives, s.Skipped, s.Out, s.Records, s.Damaged, s.Pages, s.Cut, s.Redirects, s.Revisits, s.Gone, s.Links)
}
