package pipeline

import (
	"context"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/pipeline/explain"
)

// mostListed is the most nodes that a summary or a page lists, since they are held in memory.
const mostListed = 1000

func checkListed(top int) error {
	if top < 0 || top > mostListed {
		return fault.Usage.Errorf("--top must be from 0 to %d", mostListed)
	}
	return nil
}

// Explain says why a node has its label. It works while a job runs.
func Explain(ctx context.Context, b budget.Budget, kept RunOptions, o explain.Options) (*explain.Explanation, error) {
	if err := checkListed(o.Top); err != nil {
		return nil, err
	}
	r, run, err := kept.open(ctx, &b)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return explain.Node(ctx, run, o)
}
