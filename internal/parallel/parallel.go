// Package parallel spreads numbered pieces of work over a fixed set of workers.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every i below n, starting them in rising order, and stops
// at the first error. Calls with the same worker number never overlap.
func Each(ctx context.Context, workers, n int, do func(worker, i int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context, worker int) (err error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer catchFault(&err)
		for ctx.Err() == nil {
			i := int(next.Add(1) - 1)
			if i >= n {
				return nil
			}
			if err := do(worker, i); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	if min(workers, n) == 1 {
		return work(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(workers, n) {
		group.Go(func() error { return work(ctx, worker) })
	}
	return group.Wait()
}

// Ordered is Each with a second step: after do(worker, i), the same worker
// calls commit(worker, i). Commits run one at a time, in the order of i.
func Ordered(ctx context.Context, workers, n int, do, commit func(worker, i int) error) error {
	var (
		turn   = sync.NewCond(new(sync.Mutex))
		next   int
		failed bool
	)
	return Each(ctx, workers, n, func(worker, i int) error {
		ok := false
		defer func() {
			turn.L.Lock()
			next++
			failed = failed || !ok
			turn.L.Unlock()
			turn.Broadcast()
		}()
		if err := do(worker, i); err != nil {
			return err
		}
		turn.L.Lock()
		for next != i && !failed {
			turn.Wait()
		}
		skip := failed
		turn.L.Unlock()
		if skip {
			return nil // the worker that failed reports why
		}
		err := commit(worker, i)
		ok = err == nil
		return err
	})
}

// catchFault turns a disk error under a mapped file into an ordinary error.
func catchFault(err *error) {
	switch cause := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		*err = fmt.Errorf("the disk failed under a mapped file: %v", cause)
	default:
		panic(cause)
	}
}
