package propagate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/sealed"
	"kith.example/kith.git/shard"
)

const (
	checkpointEvery = time.Minute
	// checkpointShare keeps checkpoints under 4% of a job's time.
	checkpointShare = 25
	// mostOnSignal is what can be read in the time that a signal leaves.
	mostOnSignal = 1 << 30
	journalFile  = "journal"
)

// Checkpoint lets a job that was stopped go on where it was. It holds the
// results of finished steps, and the state of one loop after some round. A nil
// Checkpoint holds nothing.
type Checkpoint struct {
	dir, key string
	journal
	every time.Duration
	due   time.Time
}

type journal struct {
	Steps map[string][]byte
	Loop  loopState
}

// loopState is the state of a loop after a round.
type loopState struct {
	Name   string
	Round  int
	Notes  []byte
	Files  []string
	Arrays []shard.Saved
}

// OpenCheckpoint takes over a folder. The key covers the job's inputs and
// settings; what another job left in the folder is dropped.
func OpenCheckpoint(dir, key string) (*Checkpoint, error) {
	c := &Checkpoint{dir: dir, key: key, every: checkpointEvery, due: time.Now().Add(checkpointEvery)}
	if found := sealed.Read[journal](filepath.Join(dir, journalFile), key); found != nil {
		c.journal = *found
	}
	if c.Steps == nil {
		c.Steps = map[string][]byte{}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return c, c.tidy()
}

// Close ends a job. One that succeeded leaves nothing; one that did not leaves
// its finished steps and its last saved round.
func (c *Checkpoint) Close(succeeded bool) error {
	switch {
	case c == nil:
		return nil
	case succeeded:
		return os.RemoveAll(c.dir)
	}
	return c.write()
}

// Remember returns what compute returns, or returned before the job was stopped.
// T has exported fields.
func Remember[T any](c *Checkpoint, step string, compute func() (T, error)) (T, error) {
	if c == nil {
		return compute()
	}
	var result T
	if known, ok := c.Steps[step]; ok {
		return result, decode(known, &result)
	}
	result, err := compute()
	if err != nil {
		return result, err
	}
	c.Steps[step] = encode(&result)
	if !c.dueWithin(0) {
		return result, nil
	}
	c.due = time.Now().Add(c.every)
	return result, c.write()
}

func (c *Checkpoint) dueWithin(d time.Duration) bool { return c != nil && time.Until(c.due) <= d }

type urgency bool

const (
	whenDue  urgency = false
	onSignal urgency = true
)

// save keeps the state of a loop. On a signal there is no time to sync, but the
// checksums tell whether the files outlived a power cut that followed.
func (c *Checkpoint) save(ctx context.Context, state loopState, arrays []shard.State, how urgency) error {
	start := time.Now()
	var cost int64
	for _, a := range arrays {
		cost += a.SaveCost()
	}
	switch {
	case how == onSignal && cost > mostOnSignal,
		c.Loop.Name == state.Name && c.Loop.Round == state.Round && c.Loop.Files != nil:
		return nil
	case how == onSignal:
		ctx = context.WithoutCancel(ctx)
	}
	defer progress.Start(ctx, "take a checkpoint", 0).End()
	for i, a := range arrays {
		file := fmt.Sprintf("%d-%d", start.UnixNano(), i)
		saved, err := a.Save(ctx, filepath.Join(c.dir, file))
		if err == nil && how == whenDue {
			err = syncFile(filepath.Join(c.dir, file))
		}
		if err != nil {
			return err
		}
		state.Files, state.Arrays = append(state.Files, file), append(state.Arrays, saved)
	}
	c.Loop = state
	if err := c.write(); err != nil || how == onSignal {
		return err
	}
	c.due = time.Now().Add(max(c.every, c.every/checkpointEvery*checkpointShare*time.Since(start)))
	return c.tidy()
}

// restore fills the arrays and notes of a loop if it can, and returns the round to run next.
func (c *Checkpoint) restore(ctx context.Context, loop string, arrays []shard.State, setNotes func([]byte) error) (int, error) {
	if c == nil || c.Loop.Name != loop || len(c.Loop.Files) != len(arrays) {
		return 0, nil
	}
	for i, a := range arrays {
		switch err := a.Restore(ctx, filepath.Join(c.dir, c.Loop.Files[i]), c.Loop.Arrays[i]); {
		case errors.Is(err, shard.ErrStale):
			progress.Notef(ctx, "the checkpoint is damaged, or was taken with another --memory or --threads; starting from round 0")
			c.Loop = loopState{}
			return 0, c.tidy()
		case err != nil:
			return 0, err
		}
	}
	progress.Notef(ctx, "resuming after round %d", c.Loop.Round)
	return c.Loop.Round + 1, setNotes(c.Loop.Notes)
}

func (c *Checkpoint) write() error {
	return sealed.Write(filepath.Join(c.dir, journalFile), c.key, &c.journal)
}

// tidy removes the files that the journal does not name.
func (c *Checkpoint) tidy() error {
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		if entry.Name() != journalFile && !slices.Contains(c.Loop.Files, entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(c.dir, entry.Name())))
		}
	}
	return err
}

func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
