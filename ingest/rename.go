package ingest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"

	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
)

// renamer joins the mentions and the numbers with the table of names.
type renamer struct {
	*job
	// fresh says that the job brings the table, and stale that it brings edges without one.
	fresh, stale bool
	renamed      *extsort.Records
	// unsure holds the rows whose node is one node's id and another's name, until
	// it is clear which of the two their file uses.
	unsure *extsort.Records
	leans  []int64 // by source: rows that can only be ids, less those that can only be names
	value  []byte

	// Sources for a node of the table, a number of the graph, and one that is both.
	listed, linked, listedLink int
	// The nodes of the graph: all, those that are ids, and numbers that the table lacks.
	nodes, ids, nameless int64
}

// hasNames reports whether the job's files may use ids of a table of names.
func (j *job) hasNames() bool {
	return j.replaced&byNames != 0 || j.reader != nil && j.old.BlobSize(namesBlob) > 0
}

// rename gives every mention the name that the table has for it, if there is a
// table, and makes mentions of the numbers. It reports whether it did.
func (j *job) rename() (bool, error) {
	if !j.hasNames() {
		return false, nil
	}
	fresh := j.replaced&byNames != 0
	stage := progress.Start(j.ctx, "joining names", 0)
	defer stage.End()
	r := &renamer{
		job: j, fresh: fresh, stale: !fresh && j.links != nil, renamed: j.newRecords(3 * j.eighth), unsure: j.newRecords(j.eighth / 4),
		listed:     j.addSource(source{role: asNode, names: byNames}),
		linked:     j.addSource(source{role: asEnd, names: byLinks}),
		listedLink: j.addSource(source{role: asEnd, names: byLinks | byNames}),
	}
	r.leans, r.value = make([]int64, len(j.sources)), make([]byte, 0, 2*binary.MaxVarintLen64)
	if err := steps(r.join, r.settleUnsure, r.check); err != nil {
		return false, err
	}
	j.mentions = r.renamed
	return true, nil
}

// join walks the table, the mentions and the numbers side by side, in the order of their keys.
func (r *renamer) join() error {
	from, numbers := r.old, new(bitmap)
	if r.fresh {
		from = r.tx.View()
	}
	if r.links != nil {
		numbers = r.links.numbers
		if err := r.links.direct.limit(2 * r.eighth); err != nil {
			return err
		}
	}
	table, mentions := readRecords(from.Blob(namesBlob)), r.mentions.Cursor()
	defer mentions.Close()
	table.next()
	mentions.Next()
	var key, numberKey []byte
	for number, slot := numbers.next(0), r.numbered.slot; r.fresh && table.key != nil || mentions.Key != nil || number != noNumber; {
		if numberKey = numberKey[:0]; number != noNumber {
			numberKey = name.AppendNumberKey(numberKey, uint64(number))
		}
		key = append(key[:0], leastKey(leastKey(table.key, mentions.Key), numberKey)...)
		t := token{key: key, name: key}
		if bytes.Equal(table.key, key) {
			t.isName, t.isID = table.value[0] == alsoName, len(table.value) > 1
			if t.isID {
				t.name = table.value[1:]
			}
		}
		if t.linked = bytes.Equal(numberKey, key); t.linked {
			t.slot, number = slot, numbers.next(number+1)
			slot++
		}
		if err := r.addToken(&t, mentions); err != nil {
			return err
		}
		if t.isID || t.isName {
			table.next()
		}
	}
	return cmp.Or(mentions.Err(), table.err)
}

// leastKey returns the lesser of two keys, where an empty one stands for the end.
func leastKey(a, b []byte) []byte {
	if len(a) == 0 || len(b) > 0 && bytes.Compare(b, a) < 0 {
		return b
	}
	return a
}

// token is a node as the files spell it, and what the table says about it.
type token struct {
	key, name    []byte
	isID, isName bool
	linked       bool // it is among the numbers, with this slot
	slot         uint64
}

func (r *renamer) addToken(t *token, mentions *extsort.RecordCursor) (err error) {
	inGraph, graphName := t.linked, t.name
	if r.stale {
		graphName = t.key
	}
	switch listed := r.fresh && t.isID; {
	case listed && t.linked:
		err = r.renamed.Add(0, t.name, appendMention(r.value[:0], r.listedLink, t.slot))
	case listed:
		err = r.renamed.Add(0, t.name, appendMention(r.value[:0], r.listed, 0))
	case t.linked:
		err = r.renamed.Add(0, graphName, appendMention(r.value[:0], r.linked, t.slot))
	}
	for ; err == nil && bytes.Equal(mentions.Key, t.key); mentions.Next() {
		m := parseMention(mentions.Value)
		switch s := r.sources[m.source]; {
		case s.named:
			err = r.renamed.Add(0, t.key, mentions.Value)
		case s.role <= asEnd:
			inGraph = true
			err = r.renamed.Add(0, graphName, mentions.Value)
		case t.isID && t.isName && s.file != nil:
			err = r.unsure.Add(0, t.key, appendRecord(nil, t.name, mentions.Value))
		default:
			r.leans[m.source] += oneIf(t.isID) - oneIf(t.isName)
			err = r.renamed.Add(0, t.name, mentions.Value)
		}
	}
	if inGraph {
		r.nodes++
		r.ids += oneIf(t.isID && !t.isName)
		r.nameless += oneIf(!t.isID && !t.isName && isNumberKey(t.key))
	}
	return err
}

var firstTextKey = name.AppendKey(nil, nil)

func isNumberKey(key []byte) bool { return key[0] < firstTextKey[0] }

// settleUnsure reads each unsure row as most other rows of its file are: by id or by name.
func (r *renamer) settleUnsure() error {
	return r.unsure.Each(func(key, record []byte) error {
		nameLen, n := binary.Uvarint(record)
		_, m := binary.Uvarint(record[n:])
		nameKey, value := record[n+m:][:nameLen], record[n+m:][nameLen:]
		if r.leans[parseMention(value).source] >= 0 {
			key = nameKey
		}
		return r.renamed.Add(0, key, value)
	})
}

func (r *renamer) check() error {
	var problem string
	switch {
	case r.stale && 2*r.ids > r.nodes:
		problem = "these edges are keyed by id, and ids change between crawls; give their --names again"
	case r.fresh && 2*r.nameless > r.nodes:
		problem = fmt.Sprintf("--names lacks %d of the graph's %d ids; give the names of the same crawl", r.nameless, r.nodes)
	case r.fresh && r.nameless > 0:
		r.summary.notef("%d nodes of the graph have no row in --names, and keep their ids as names", r.nameless)
	}
	if problem == "" || r.options.AllowUnmatched {
		return nil
	}
	return fault.At(r.files[len(r.files)-1].File, 0, "%s, or pass --allow-unmatched", problem)
}
