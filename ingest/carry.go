package ingest

import (
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

// carrier makes mentions of what a store keeps.
type carrier struct {
	*job
	from  *store.Snapshot
	nodes int          // the source of the nodes
	rows  map[role]int // and of each kind of rows that stays
	lanes []carrierLane
}

type carrierLane struct {
	names  name.List
	inputs [span]store.Inputs
}

// carry empties the store of a job that renumbers, and makes mentions of what stays.
func (j *job) carry() error {
	if !j.renumber || j.old.IDs() == 0 {
		return nil
	}
	stage := progress.Start(j.ctx, "reading the store", int64(j.old.IDs()))
	defer stage.End()
	from := j.tx.View() // its rows have the new classes
	j.tx.Reset()
	if j.replaced&byLinks == 0 && from.LayerCounts(store.Links).Edges > 0 {
		j.carried = append(j.carried, store.Links)
	}
	if j.replaced&byTypes == 0 {
		j.carried = append(j.carried, typeLayers(from)...)
	}
	j.oldSlot = j.slots.reserve(from.IDs())

	// The store's first table of names also renames the nodes that it has.
	named := j.old.BlobSize(namesBlob) > 0
	if named && j.replaced&(byNames|byLinks) == byNames {
		j.summary.notef("the nodes in the store keep their names; to rename them, give --edges again with --names")
	}
	c := &carrier{job: j, from: from, nodes: j.addSource(source{role: asKept, named: named}), rows: map[role]int{}, lanes: make([]carrierLane, j.budget.Threads)}
	for _, role := range rowRoles {
		if j.replaced&rowKinds[role].input == 0 {
			c.rows[role] = j.addSource(source{role: role, stored: true, named: named})
		}
	}
	return j.eachSpan(from, j.budget.Threads, func(worker int, first uint32, n int) error {
		stage.Add(int64(n))
		return c.carrySpan(worker, first, n)
	})
}

func (c *carrier) carrySpan(worker int, first uint32, n int) error {
	l, s := &c.lanes[worker], &c.scribes[worker]
	add := func(i, source int, place uint64, payload []byte) error {
		s.key, s.value = l.names.AppendKey(s.key[:0], i), append(appendMention(s.value[:0], source, place), payload...)
		return c.mentions.Add(worker, s.key, s.value)
	}
	if err := c.from.Names(first, n, &l.names); err != nil {
		return err
	}
	if err := c.from.Named(first, l.inputs[:n]); err != nil {
		return err
	}
	for i, inputs := range l.inputs[:n] {
		if inputs &= byGraph &^ c.replaced; inputs != 0 {
			if err := add(i, c.nodes, c.oldSlot+uint64(first)+uint64(i), []byte{byte(inputs)}); err != nil {
				return err
			}
		}
	}
	for role, source := range c.rows {
		err := c.from.Rows(rowKinds[role].column, first, n, func(id uint32, row []byte) error { return add(int(id-first), source, 0, row) })
		if err != nil {
			return err
		}
	}
	return nil
}
