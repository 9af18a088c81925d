package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// engine is the graph of a held store, laid out within the budget.
type engine struct {
	*propagate.Graph
	store    *held
	snapshot *store.Snapshot
	// courseRounds is the most whose course the disk has room for.
	courseRounds int
}

// demand is what a computation asks of the engine.
type demand struct {
	width    int  // sums that its kernels keep for each node
	bits     int  // of its largest message
	weighted bool // whether it needs the weights of arcs
	// instead names a cheaper way, given the most bits that the disk has room for.
	instead func(bits int) string
}

// openEngine lays the graph out, or refuses if the disk is too small. Defer close.
func (h *held) openEngine(ctx context.Context, d demand) (*engine, error) {
	s := h.Snapshot()
	if s.Counts().Nodes == 0 {
		return nil, fault.Usage.Errorf("the store holds no nodes yet; fill it with kith ingest")
	}
	stored := propagate.StoredGraph{Snapshot: s, Width: d.width, Weighted: d.weighted}
	if !h.Temporary() {
		stored.CacheDir = h.CacheDir()
	}
	space := shard.NewSpace(h.budget)
	spare, err := h.spareDisk(space, stored, d)
	if err != nil {
		return nil, errors.Join(err, space.Close())
	}
	graph, err := stored.Open(ctx, space)
	if err != nil {
		return nil, errors.Join(err, space.Close())
	}
	return &engine{graph, h, s, stored.CourseRounds(spare)}, nil
}

func (e *engine) close() { _ = e.Space().Close() } // nothing in it outlasts the job

// spareDisk returns the bytes that a demand leaves free, or refuses it.
func (h *held) spareDisk(space *shard.Space, stored propagate.StoredGraph, d demand) (int64, error) {
	free, err := budget.FreeDisk(h.budget.TempDir)
	if err != nil {
		return 0, err
	}
	needs := func(bits int) int64 { return stored.Disk(space, bits) }
	if needs(d.bits) <= free {
		return free - needs(d.bits), nil
	}
	advice := "free some, or name a larger disk with --temp-dir"
	for bits := d.bits - 1; bits > 0 && d.instead != nil; bits-- {
		if way := d.instead(bits); way != "" && needs(bits) <= free {
			advice = fmt.Sprintf("%s would fit; or %s", way, advice)
			break
		}
	}
	return 0, fmt.Errorf("this needs about %s of disk in %s, which has %s free; %s", budget.Size(needs(d.bits)), h.budget.TempDir, budget.Size(free), advice)
}

// checkpoint opens the checkpoint of a verb with some settings, or returns nil
// in a store that will not outlast the job.
func (e *engine) checkpoint(verb, settings string) (*propagate.Checkpoint, error) {
	if e.store.Temporary() {
		return nil, nil
	}
	return propagate.OpenCheckpoint(filepath.Join(e.store.CacheDir(), "checkpoint-"+verb), fmt.Sprint(program(), e.snapshot.Digest(), e.Shape, settings))
}

// program tells builds of kith apart, since another may compute other bits.
func program() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// write writes a table of nodes and puts it in place.
func (e *engine) write(ctx context.Context, t nodeTable, o OutputOptions) (rows int64, err error) {
	w, rows, err := t.write(ctx, e.store.budget, e.Space().Heap(), e.snapshot, o)
	if err != nil {
		return 0, err
	}
	defer w.Discard()
	return rows, w.Commit()
}
