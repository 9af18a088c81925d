package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// MaxClasses is the most classes that a store holds.
const MaxClasses = 256

const (
	maxEncoders = 16 // chunks being written, each of which takes up to 4 MiB
	maxReaders  = 8  // chunks being read back, each of which opens a file
)

// Tx is a change that happens whole or not at all. It starts as the store's last
// commit, and what it does not touch stays.
//
// A Tx is safe for concurrent use. Each of its writers serves one goroutine,
// keeps one file open, and takes effect when it is closed. The first error of any
// writer fails the transaction, so it is enough to check Close.
type Tx struct {
	store    *Store
	ctx      context.Context
	cancel   context.CancelCauseFunc
	encoders chan struct{}
	readers  chan struct{}
	firstSet uint64 // sets from this number up are not in the database yet

	mutex      sync.Mutex
	manifest   manifest
	writers    map[*setWriter]bool // not closed yet
	staleNodes bool                // the nodes have changed since they were counted
}

// Begin starts a transaction, which fails when ctx ends. Defer its Abort.
func (s *Store) Begin(ctx context.Context) *Tx {
	t := &Tx{
		store: s, encoders: make(chan struct{}, min(s.threads+1, maxEncoders)), readers: make(chan struct{}, maxReaders),
		firstSet: s.lastSet + 1,
		manifest: *s.current.manifest, writers: map[*setWriter]bool{},
	}
	t.manifest.Inputs = t.manifest.Inputs.clone()
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	if s.unsure {
		t.fail(errors.New("an earlier commit failed; open the store again"))
	}
	return t
}

// Err returns the error that has failed the transaction, if any.
func (t *Tx) Err() error {
	if t.ctx.Err() == nil {
		return nil
	}
	return context.Cause(t.ctx)
}

func (t *Tx) fail(err error) { t.cancel(err) }

// edit runs change while it holds the lock of the transaction.
func (t *Tx) edit(change func(*contents)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change(&t.manifest.Inputs)
}

func (t *Tx) newSet() *setWriter {
	w := &setWriter{tx: t}
	t.edit(func(*contents) {
		t.store.lastSet++
		w.set.ID = t.store.lastSet
		t.writers[w] = true
	})
	return w
}

func (t *Tx) tablePath(set uint64) string { return t.store.path(tempDir, fmt.Sprintf("%d.set", set)) }

func (t *Tx) chunk(set uint64, chunk int, use func([]byte) error) error {
	if set < t.firstSet {
		return t.store.chunk(set, chunk, use)
	}
	t.readers <- struct{}{}
	defer func() { <-t.readers }()
	if err := t.store.readTable(t.tablePath(set), chunkKey(set, chunk), use); err != nil {
		return t.store.unreadable(fmt.Errorf("%s: %w", t.tablePath(set), err))
	}
	return nil
}

// Reset drops the names, and with them all that goes by id: the edges and the
// columns. Classes, schema, blobs, notes, batch ids and kept runs stay, and so do
// the snapshots taken before, to copy from.
func (t *Tx) Reset() {
	t.edit(func(c *contents) {
		c.Segments, t.staleNodes = nil, true
		clear(c.Layers)
		clear(c.Columns)
	})
}

// SetClasses replaces the sorted list of classes; call it before starting columns
// that use it. Older rows follow their class by its exact spelling, or by the new
// spelling that renamed gives for it. Classes renamed to the same one are merged.
// A label or a prior whose class is gone reads as none, even if that class comes
// back later. The probability of a class that is new reads as zero.
func (t *Tx) SetClasses(classes []string, renamed map[string]string) {
	if len(classes) > MaxClasses {
		t.fail(fmt.Errorf("%d classes where a store holds %d", len(classes), MaxClasses))
		return
	}
	t.edit(func(c *contents) {
		c.Classes, t.staleNodes = slices.Clone(classes), true
		for column, sets := range c.Columns {
			sets = slices.Clone(sets)
			for i := range sets {
				sets[i].Classes = respelled(sets[i].Classes, classes, renamed)
			}
			c.Columns[column] = sets
		}
	})
}

// SetSchema replaces the description of the features.
func (t *Tx) SetSchema(schema Schema) { t.edit(func(c *contents) { c.Schema = schema }) }

// SetNote keeps a small JSON value with the inputs, or removes it if it is nil.
func (t *Tx) SetNote(key string, value json.RawMessage) {
	t.edit(func(c *contents) {
		if c.Notes[key] = slices.Clone(value); value == nil {
			delete(c.Notes, key)
		}
	})
}

// AddBatch records that the update with this batch id is applied.
func (t *Tx) AddBatch(id string) { t.edit(func(c *contents) { c.Batches = stacked(c.Batches, id) }) }

// View is Snapshot for a caller that needs no counts of nodes, which may be stale.
func (t *Tx) View() *Snapshot {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	m := t.manifest
	m.Inputs = m.Inputs.clone()
	return newSnapshot(t, &m, m.Inputs)
}

// Snapshot returns the store as it would be after a commit now, without the
// writers that are still open. It is valid until Commit or Abort. It counts
// the nodes again if columns have changed.
func (t *Tx) Snapshot() (*Snapshot, error) {
	if err := t.recount(); err != nil {
		t.fail(err)
	}
	return t.View(), t.Err()
}

// Commit makes the change durable and visible. After an error the store is as
// it was before or, if the very last sync failed, as it would have been after.
func (t *Tx) Commit() error {
	defer t.Abort()
	if len(t.writers) > 0 {
		t.fail(errors.New("a writer of the transaction is still open"))
	}
	if _, err := t.Snapshot(); err != nil {
		return err
	}
	if err := t.fold(); err != nil {
		return err
	}
	text, err := json.Marshal(t.manifest)
	if err != nil {
		return err
	}
	var root set
	w := &BlobWriter{w: t.newSet(), buffer: text, enter: func(_ *contents, s set) { root = s }}
	if err := w.Close(); err != nil {
		return err
	}
	tables := []string{t.tablePath(root.ID)}
	for _, id := range slices.Sorted(maps.Keys(t.manifest.sets())) {
		if id >= t.firstSet {
			tables = append(tables, t.tablePath(id))
		}
	}
	s := t.store
	s.unsure = true
	if err := s.change(t.ctx, func(db *pebble.DB) error {
		if err := errors.Join(db.Ingest(context.Background(), tables), s.syncDir(s.dir)); err != nil {
			return err
		}
		return s.writeHead(root)
	}); err != nil {
		return s.unwritable(err)
	}
	if err := s.reopen(); err != nil {
		return err
	}
	m := t.manifest
	m.Inputs = m.Inputs.clone()
	s.unsure, s.head.Manifest, s.current = false, root, newSnapshot(&s.database, &m, m.Inputs)
	return nil
}

// Abort drops what was not committed. No writer may be in use. Later calls do nothing.
func (t *Tx) Abort() {
	t.fail(errors.New("the transaction has ended"))
	if t.writers == nil {
		return
	}
	for w := range t.writers {
		w.finish()
	}
	t.writers = nil
	for id := t.firstSet; id <= t.store.lastSet; id++ {
		_ = t.store.fs.Remove(t.tablePath(id)) // most are gone, and the next job clears the rest
	}
}
