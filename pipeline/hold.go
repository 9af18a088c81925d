package pipeline

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/store"
)

// announceEvery is how often a job tells status how far it is.
const announceEvery = 250 * time.Millisecond

// StoreOptions names the store of a verb.
type StoreOptions struct {
	Dir  string
	Wait bool // for another job to let go of it
}

// need says what a verb does where there is no store.
type need int

const (
	needExisting  need = iota // it fails
	needCreated               // it makes one
	needTemporary             // it makes one, and without a folder a temporary one
)

// held is a store that a job holds.
type held struct {
	*store.Store
	// budget is the job's, and spills into the store unless the user chose a folder.
	budget     budget.Budget
	stop       context.CancelFunc
	announcing sync.WaitGroup
}

var errNoStore = fault.Usage.Errorf("--store needs the store's folder")

// hold opens and locks the store for a verb, and keeps status informed. Defer release.
func hold(ctx context.Context, b budget.Budget, o StoreOptions, verb string, need need) (*held, error) {
	h := &held{budget: b}
	var err error
	switch {
	case o.Dir != "":
		h.Store, err = store.Open(ctx, o.Dir, store.Options{Create: need != needExisting, Wait: o.Wait, Threads: b.Threads})
	case need == needTemporary:
		h.Store, err = store.OpenTemporary(ctx, b.TempDir, b.Threads)
	default:
		err = errNoStore
	}
	if err != nil {
		return nil, err
	}
	h.budget.TempDir = cmp.Or(b.TempDir, h.TempDir())

	job := store.Job{Command: verb, PID: os.Getpid(), Started: time.Now().Truncate(time.Second)}
	h.Announce(job)
	ctx, h.stop = context.WithCancel(ctx)
	h.announcing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(announceEvery):
			}
			if stage := progress.Current(ctx); stage != job.Progress {
				job.Progress = stage
				h.Announce(job)
			}
		}
	})
	return h, nil
}

// release lets go of the store. What was committed is safe by then, and the next
// job clears whatever could not be tidied now.
func (h *held) release() {
	h.stop()
	h.announcing.Wait()
	_ = h.Close()
}

// readStore opens the last commit of a store, whether or not a job holds it, and
// points the budget's spills at the store unless the user chose a folder. Defer Close.
func readStore(ctx context.Context, b *budget.Budget, dir string) (*store.Reader, error) {
	if dir == "" {
		return nil, errNoStore
	}
	r, err := store.Read(ctx, dir)
	if err != nil {
		return nil, err
	}
	if r.Empty() {
		_ = r.Close()
		return nil, fault.Usage.Errorf("the store %s holds nothing yet; fill it with kith ingest", dir)
	}
	b.TempDir = cmp.Or(b.TempDir, r.TempDir())
	return r, nil
}

// edit holds a store for one transaction.
func edit(ctx context.Context, b budget.Budget, o StoreOptions, verb string, change func(before *store.Snapshot, tx *store.Tx) error) error {
	h, err := hold(ctx, b, o, verb, needExisting)
	if err != nil {
		return err
	}
	defer h.release()
	tx := h.Begin(ctx)
	defer tx.Abort()
	if err := change(h.Snapshot(), tx); err != nil {
		return err
	}
	return tx.Commit()
}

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
