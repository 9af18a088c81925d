package pipeline

import (
	"context"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/pipeline/explain"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/store"
)

// mostListed is the most nodes that a summary or a page lists, since they are held in memory.
const mostListed = 1000

// RunOptions names a kept run.
type RunOptions struct {
	Store  string
	Number int // 0 for the last published one
}

// open opens the run whether or not a job holds the store. Defer the reader's Close.
func (o RunOptions) open(ctx context.Context, b *budget.Budget) (*store.Reader, *history.Run, error) {
	r, err := readStore(ctx, b, o.Store)
	if err != nil {
		return nil, nil, err
	}
	run, err := history.Open(r.Snapshot, o.Number)
	if err != nil {
		_ = r.Close()
		return nil, nil, err
	}
	return r, run, nil
}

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
