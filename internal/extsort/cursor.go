package extsort

import (
	"errors"
	"iter"
)

// Cursor reads sorted items on demand, as a join of two sorters needs.
type Cursor[T Item] struct {
	// Item is the item that the last call of Next found.
	Item T

	piece []T
	pull  func() ([]T, bool)
	stop  func()
	close func()
	err   error
}

var errStopped = errors.New("the cursor was closed")

func newCursor[T Item](each func(func([]T) error) error, closeSorter func()) *Cursor[T] {
	c := &Cursor[T]{close: closeSorter}
	c.pull, c.stop = iter.Pull(func(yield func([]T) bool) {
		err := each(func(piece []T) error {
			if !yield(piece) {
				return errStopped
			}
			return nil
		})
		if !errors.Is(err, errStopped) {
			c.err = err
		}
	})
	return c
}

// Next moves to the next item. It returns false at the end or after an error.
func (c *Cursor[T]) Next() bool {
	for len(c.piece) == 0 {
		var ok bool
		if c.piece, ok = c.pull(); !ok {
			return false
		}
	}
	c.Item, c.piece = c.piece[0], c.piece[1:]
	return true
}

// Err returns the error that ended the items, if any did.
func (c *Cursor[T]) Err() error { return c.err }

// Close stops the workers and closes the sorter.
func (c *Cursor[T]) Close() {
	c.stop()
	c.close()
}

// RecordCursor reads sorted records on demand.
type RecordCursor struct {
	// Key and Value are the record that the last call of Next found. They last
	// until the next call.
	Key, Value []byte

	pairs   *Cursor[Pair]
	records *Records
}

// Next moves to the next record. It returns false at the end or after an error.
func (c *RecordCursor) Next() bool {
	if !c.pairs.Next() {
		c.Key, c.Value = nil, nil
		return false
	}
	if len(c.pairs.piece)%ahead == 0 {
		c.records.fetch(c.pairs.piece)
	}
	c.Key, c.Value = c.records.record(c.pairs.Item)
	return true
}

// Err returns the error that ended the records, if any did.
func (c *RecordCursor) Err() error { return c.pairs.Err() }

// Close stops the workers and closes the sorter.
func (c *RecordCursor) Close() { c.pairs.Close() }
