package ingest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

// listFile is a blocklist or an allowlist in the store.
type listFile struct{ Class string }

// appendListKey appends a key that is a prefix of the keys of all the names that
// a name covers: the labels of its host from the last, and then the whole name
// if it is more than its host. Each part ends in a zero byte.
func appendListKey(dst, text []byte) []byte {
	host := name.HostOf(text)
	for rest := host; len(rest) > 0; {
		dot := bytes.LastIndexByte(rest, '.')
		dst, rest = append(append(dst, rest[dot+1:]...), 0), rest[:max(dot, 0)]
	}
	if len(host) != len(text) {
		dst = append(append(dst, text...), 0)
	}
	return dst
}

// readLists replaces the lists. Each entry is a record of its key and its file's
// place in j.lists.
func (j *job) readLists(files map[string][]string) error {
	if len(files) == 0 {
		return nil
	}
	entries := j.newRecords(8 * j.eighth)
	j.lists = nil
	for _, class := range slices.Sorted(maps.Keys(files)) {
		reports, err := j.reader.List(j.ctx, class, files[class], func(worker int, b *format.Labels) error {
			s := &j.scribes[worker]
			for i := range b.Nodes.Refs {
				s.value = b.Nodes.Append(s.value[:0], i)
				s.key = appendListKey(s.key[:0], s.value)
				// The file is part of the key, so that the blob does not depend on timing.
				s.key = binary.BigEndian.AppendUint32(append(s.key, 0), uint32(len(j.lists)+b.Index))
				if err := entries.Add(worker, s.key, nil); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		first := len(j.files)
		if j.addFiles("list "+class, reports, source{}) == 0 {
			return emptyInput(j.files[first:], "entries")
		}
		for _, file := range j.files[first:] {
			j.lists, j.newLists = append(j.lists, listFile{class}), append(j.newLists, file)
		}
	}
	w := j.tx.WriteBlob(listsBlob)
	var record []byte
	err := entries.Each(func(key, _ []byte) error {
		record = appendRecord(record[:0], key[:len(key)-5], key[len(key)-4:]) // a zero byte parts the entry from its file
		_, err := w.Write(record)
		return err
	})
	if err != nil {
		return err
	}
	return w.Close()
}

// assume derives the assumed labels. They depend on a node's name alone, so with
// the same lists only the nodes that came or went need work.
func (j *job) assume() error {
	if len(j.lists) == 0 {
		return nil
	}
	stage := progress.Start(j.ctx, "matching lists", 0)
	defer stage.End()
	now := j.tx.View()
	all := j.renumber || j.newLists != nil || len(j.options.Reading.MapClass) > 0
	// A row is a node's id and, in the low half, its class.
	hosts, rows := j.newRecords(5*j.eighth), newNumbers[uint64](j, 2*j.eighth)
	if err := j.findHosts(now, all, hosts, rows); err != nil {
		return err
	}
	m := &listMatcher{job: j, entries: readRecords(now.Blob(listsBlob)), classes: now.Classes()}
	m.entries.next()
	err := hosts.Each(func(key, id []byte) error {
		if class := m.match(key); class != store.NoClass {
			return rows.Add(0, joinIDs(binary.BigEndian.Uint32(id), uint32(class)))
		}
		return nil
	})
	if err := cmp.Or(err, m.entries.err); err != nil {
		return err
	}
	start := j.tx.PatchColumn
	if all {
		start = j.tx.WriteColumn
	}
	w := start(store.AssumedLabels)
	err = rows.Each(func(piece []uint64) error {
		for _, row := range piece {
			w.Class(uint32(row>>32), store.Class(row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.Close()
}

// findHosts sorts the nodes that need matching, and withdraws the rows of those that died.
func (j *job) findHosts(now *store.Snapshot, all bool, hosts *extsort.Records, rows *extsort.Numbers[uint64]) error {
	names := make([]name.List, j.budget.Threads)
	return j.eachSpan(now, j.budget.Threads, func(worker int, first uint32, n int) error {
		var live, lived [span]bool
		err := now.Live(first, live[:n])
		if err == nil && !all {
			err = j.old.Live(first, lived[:n])
		}
		if err != nil || live == lived {
			return err
		}
		s, list := &j.scribes[worker], &names[worker]
		err = now.Names(first, n, list)
		for i := 0; i < n && err == nil; i++ {
			if id := first + uint32(i); live[i] && !lived[i] {
				s.value = list.Append(s.value[:0], i)
				s.key = appendListKey(s.key[:0], s.value)
				err = hosts.Add(worker, s.key, binary.BigEndian.AppendUint32(s.value[:0], id))
			} else if lived[i] && !live[i] {
				err = rows.Add(worker, joinIDs(id, ^uint32(0))) // reads as NoClass
			}
		}
		return err
	})
}

// listMatcher finds the most specific entry for keys that come in order.
type listMatcher struct {
	*job
	entries *recordReader
	classes []string
	// covering holds the entries that are prefixes of key, the longest last.
	covering []listEntry
	key      []byte
}

type listEntry struct {
	keyLen int
	class  store.Class // NoClass if its lists disagree
}

// narrow drops the entries that do not cover a key.
func (m *listMatcher) narrow(key []byte) {
	for len(m.covering) > 0 && !bytes.HasPrefix(key, m.key[:m.covering[len(m.covering)-1].keyLen]) {
		m.covering = m.covering[:len(m.covering)-1]
	}
}

func (m *listMatcher) match(key []byte) store.Class {
	for e := m.entries; e.key != nil && bytes.Compare(e.key, key) <= 0; e.next() {
		// An entry that sorts before this key and does not cover it covers no later one.
		if !bytes.HasPrefix(key, e.key) {
			continue
		}
		file := binary.BigEndian.Uint32(e.value)
		class := store.Class(slices.Index(m.classes, m.lists[file].Class))
		if m.newLists != nil {
			m.newLists[file].Matched++
		}
		m.narrow(e.key)
		if top := len(m.covering) - 1; top < 0 || m.covering[top].keyLen < len(e.key) {
			m.covering, m.key = append(m.covering, listEntry{len(e.key), class}), append(m.key[:0], e.key...)
		} else if m.covering[top].class != class {
			m.covering[top].class = store.NoClass
		}
	}
	if m.narrow(key); len(m.covering) == 0 {
		return store.NoClass
	}
	class := m.covering[len(m.covering)-1].class
	m.summary.Ties += oneIf(class == store.NoClass)
	return class
}
