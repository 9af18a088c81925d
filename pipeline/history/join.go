package history

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// Joined is some nodes with their answers in two runs.
type Joined struct {
	Names         name.List
	Before, After Side
}

// Side is one run's half of Joined. The label of a node that it lacks is Missing.
type Side struct {
	IDs []uint32
	Rows
	lacks []int // places in IDs
}

const noID = math.MaxUint32

func (s *Side) add(id uint32) {
	if id == noID {
		s.lacks, id = append(s.lacks, len(s.IDs)), 0
	}
	s.IDs = append(s.IDs, id)
}

func (s *Side) pick(from *Labelling) error {
	if err := from.Pick(&s.Rows, 0, s.IDs); err != nil {
		return err
	}
	for _, i := range s.lacks {
		s.Sources[i] = propagate.Absent
	}
	for i, source := range s.Sources {
		if source == propagate.Absent {
			s.Labels[i] = Missing
		}
	}
	return nil
}

// joiner hands on the nodes of two runs in batches.
type joiner struct {
	Joined
	before, after *Labelling
	visit         func(*Joined) error
}

func (j *joiner) add(ctx context.Context, before, after uint32) error {
	j.Before.add(before)
	if j.After.add(after); len(j.After.IDs) < batchRows && len(j.Names.Text) < 1<<20 {
		return nil
	}
	return j.flush(ctx)
}

func (j *joiner) flush(ctx context.Context) error {
	if err := cmp.Or(ctx.Err(), j.Before.pick(j.before), j.After.pick(j.after)); err != nil {
		return err
	}
	err := j.visit(&j.Joined)
	j.Names.Reset()
	for _, s := range []*Side{&j.Before, &j.After} {
		s.IDs, s.lacks = s.IDs[:0], s.lacks[:0]
	}
	return err
}

// nameCursor steps through the names of a run.
type nameCursor struct {
	*store.NameScanner
	at   int
	key  []byte
	done bool
}

func (c *nameCursor) next() {
	if c.at++; c.at >= len(c.IDs) {
		if c.at, c.done = 0, !c.Scan(); c.done {
			return
		}
	}
	c.key = c.Names.AppendKey(c.key[:0], c.at)
}

// Join visits the nodes of two runs in the order of the output, matched by name.
// It reads as worker 0.
func Join(ctx context.Context, before, after *Labelling, visit func(*Joined) error) error {
	j := &joiner{before: before, after: after, visit: visit}
	cursors := [2]*nameCursor{{NameScanner: before.Nodes.LiveNames()}, {NameScanner: after.Nodes.LiveNames()}}
	a, b := cursors[0], cursors[1]
	a.next()
	b.next()
	for !a.done || !b.done {
		has := [2]bool{!a.done, !b.done}
		if !a.done && !b.done {
			order := bytes.Compare(a.key, b.key)
			has = [2]bool{order <= 0, order >= 0}
		}
		if has[0] {
			j.Names.AddFrom(&a.Names, a.at)
		} else {
			j.Names.AddFrom(&b.Names, b.at)
		}
		ids := [2]uint32{noID, noID}
		for i, c := range cursors {
			if has[i] {
				ids[i] = c.IDs[c.at]
				c.next()
			}
		}
		if err := cmp.Or(a.Err(), b.Err(), j.add(ctx, ids[0], ids[1])); err != nil {
			return err
		}
	}
	return cmp.Or(a.Err(), b.Err(), j.flush(ctx))
}

// joinByID is Join without the names and their order, for runs whose ids agree.
func joinByID(ctx context.Context, before, after *Labelling, visit func(*Joined) error) error {
	j, older := &joiner{before: before, after: after, visit: visit}, uint32(before.Nodes.IDs())
	for id := range uint32(after.Nodes.IDs()) {
		was := id
		if id >= older {
			was = noID
		}
		if err := j.add(ctx, was, id); err != nil {
			return err
		}
	}
	return j.flush(ctx)
}

// Compare counts the changes from one run to another.
func Compare(ctx context.Context, before, after *Labelling) (Changes, error) {
	defer progress.Start(ctx, "compare with the last run", 0).End()
	join, tally := Join, NewTally(before.Classes, after.Classes)
	if after.Nodes.Extends(before.Nodes) {
		join = joinByID
	}
	err := join(ctx, before, after, func(j *Joined) error {
		for i, label := range j.After.Labels {
			tally.Add(j.Before.Labels[i], label)
		}
		return nil
	})
	return tally.Changes(), err
}
