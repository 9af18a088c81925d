package pipeline

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
)

// selectNodes narrows a stream of nodes to those that the table, --nodes and --top
// keep, in that order.
func (o OutputOptions) selectNodes(ctx context.Context, b budget.Budget, memory int64, nodes nodeStream, t nodeTable) nodeStream {
	if t.only != nil {
		nodes = filtered(nodes, func(_ nodeStream, keep *keeper) error { return t.only(ctx, keep) })
	}
	if len(o.Nodes) > 0 {
		nodes = filtered(nodes, func(all nodeStream, keep *keeper) error {
			return o.keepListed(ctx, b, memory/2, all, keep, t.only == nil)
		})
	}
	if o.Top > 0 {
		nodes = filtered(nodes, func(all nodeStream, keep *keeper) error {
			return keepTop(extsort.NewRecords(ctx, b, memory/2), o.Top, t.scores, all, keep)
		})
	}
	return nodes
}

// keeper hands on the nodes that a filter keeps.
type keeper struct {
	nodeRows
	yield   func(*nodeRows, error) bool
	stopped bool
}

func (k *keeper) keep(id uint32, key []byte) {
	k.names.AddKey(key)
	if k.ids = append(k.ids, id); len(k.ids) == 1024 {
		k.flush()
	}
}

func (k *keeper) flush() {
	k.stopped = k.stopped || !k.yield(&k.nodeRows, nil)
	k.reset()
}

// filtered turns a filter, which pushes nodes to a keeper, into a stream.
func filtered(all nodeStream, filter func(nodeStream, *keeper) error) nodeStream {
	return func(yield func(*nodeRows, error) bool) {
		k := &keeper{yield: yield}
		if err := filter(all, k); err == nil {
			k.flush()
		} else if !k.stopped {
			yield(nil, err)
		}
	}
}

// keepListed joins the nodes with those that the user listed. Only the whole
// graph can tell that a listed node is unknown.
func (o OutputOptions) keepListed(ctx context.Context, b budget.Budget, memory int64, all nodeStream, k *keeper, whole bool) error {
	reader, err := format.NewReader(o.Reading, b)
	if err != nil {
		return err
	}
	sorter := extsort.NewRecords(ctx, b, memory)
	defer sorter.Close()
	_, err = reader.Nodes(ctx, o.Nodes, func(worker int, batch *format.Nodes) (err error) {
		var key []byte
		for i := 0; err == nil && i < batch.Nodes.Len(); i++ {
			key = batch.Nodes.AppendKey(key[:0], i)
			err = sorter.Add(worker, key, nil)
		}
		return err
	})
	if err := errors.Join(err, reader.Close()); err != nil { // closing writes the rejects
		return err
	}
	listed := sorter.Cursor()
	defer listed.Close()
	var (
		key            []byte
		found, unknown int64
	)
	more := listed.Next()
	for batch, err := range all {
		if err != nil || k.stopped {
			return err
		}
		for i := 0; more && i < len(batch.ids); i++ {
			key = batch.names.AppendKey(key[:0], i)
			for ; more && bytes.Compare(listed.Key, key) < 0; more = listed.Next() {
				unknown++
			}
			if more && bytes.Equal(listed.Key, key) {
				k.keep(batch.ids[i], key)
				found++
			}
			for more && bytes.Equal(listed.Key, key) {
				more = listed.Next()
			}
		}
	}
	for ; more; more = listed.Next() {
		unknown++
	}
	switch files := strings.Join(o.Nodes, ", "); {
	case listed.Err() != nil || !whole:
		return listed.Err()
	case found+unknown == 0:
		return fault.At(files, 0, "no nodes are in it; give one a line")
	case found == 0:
		return fault.At(files, 0, "none of its %d nodes is in the graph; list nodes by the names that the output has", unknown)
	case unknown > 0:
		progress.Notef(ctx, "%s: %d of its nodes are not in the graph, and are left out", files, unknown)
	}
	return nil
}

// keepTop keeps the n nodes of the highest score. Ties go by name.
func keepTop(sorter *extsort.Records, n int64, scores func([]uint32) ([]float32, error), all nodeStream, k *keeper) error {
	defer sorter.Close()
	// A histogram of the scores so far, the best first, tells which nodes may still make
	// the top: those in the buckets up to last. Only they are sorted.
	var (
		buckets  = make([]int64, 1<<16)
		last     = len(buckets) - 1
		admitted int64
		key      []byte
	)
	for batch, err := range all {
		if err != nil {
			return err
		}
		values, err := scores(batch.ids)
		if err != nil {
			return err
		}
		for i, score := range values {
			rank := math.Float32bits(score + 0) // adding zero turns -0 into 0
			if rank>>31 == 0 {
				rank ^= 1<<31 - 1 // so that the rank rises as the score falls
			}
			if int(rank>>16) > last {
				continue
			}
			buckets[rank>>16]++
			for admitted++; admitted-buckets[last] >= n; last-- {
				admitted -= buckets[last]
			}
			var id [4]byte
			binary.BigEndian.PutUint32(id[:], batch.ids[i])
			key = batch.names.AppendKey(binary.BigEndian.AppendUint32(key[:0], rank), i)
			if err := sorter.Add(0, key, id[:]); err != nil {
				return err
			}
		}
	}
	top := sorter.Cursor()
	defer top.Close()
	for ; n > 0 && !k.stopped && top.Next(); n-- {
		k.keep(binary.BigEndian.Uint32(top.Value), top.Key[4:])
	}
	return top.Err()
}
