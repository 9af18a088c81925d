package ingest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/store"
)

// A record among the strays has the key of a twin. Its value is one of these,
// and two varints.
const (
	strayLabel byte = iota // the id of a node outside the graph, and its class
	strayRows              // a source, and its rows for such a node
)

// addTwin adds a stray record for the twin of a name, if the two are each other's.
func (j *job) addTwin(worker int, text []byte, kind byte, a int, b uint64) error {
	s := &j.scribes[worker]
	twin, ok := name.AppendTwin(s.value[:0], text)
	if s.value = twin; !ok {
		return nil
	}
	if s.key, _ = name.AppendTwin(s.key[:0], twin); !bytes.Equal(s.key, text) {
		return nil
	}
	s.key = name.AppendKey(s.key[:0], twin)
	s.value = binary.AppendUvarint(binary.AppendUvarint(append(s.value[:0], kind), uint64(a)), b)
	return j.strays.Add(worker, s.key, s.value)
}

// addStray notes rows of labels that matched no node, in case the twin takes them.
func (j *job) addStray(key []byte, rows rowCount) error {
	if isNumberKey(key) {
		return nil
	}
	return j.addTwin(0, []byte(name.OfKey(key)), strayRows, rows.source, uint64(rows.stated))
}

// lend derives the checked labels from the stated ones. A label whose node is
// not in the graph goes to the node's www twin, if that is and has none itself.
func (j *job) lend() error {
	if len(j.options.Labels) == 0 && !j.old.Has(store.StatedLabels) {
		return nil
	}
	now := j.tx.View()
	// A loan has the id of a node and the class that it ends up with.
	loans := newNumbers[extsort.Pair](j, 2*j.eighth)
	return steps(
		func() error { return j.findStrays(now) },
		func() error { return j.findLoans(now, loans) },
		func() error { return j.writeGiven(now, loans) },
	)
}

func (j *job) findStrays(now *store.Snapshot) error {
	names := make([]name.List, j.budget.Threads)
	return j.eachSpan(now, j.budget.Threads, func(worker int, first uint32, n int) error {
		nodes, list := nodeSpan{first: first}, &names[worker]
		if err := nodes.read(now); err != nil {
			return err
		}
		list.Reset()
		for i, class := range nodes.stated[:n] {
			if class == store.NoClass || store.Inputs(nodes.inputs[i])&byGraph != 0 {
				continue
			}
			if list.Len() == 0 {
				if err := now.Names(first, n, list); err != nil {
					return err
				}
			}
			if ref := list.Refs[i]; !ref.IsNumber() {
				if err := j.addTwin(worker, list.Bytes(ref), strayLabel, int(first)+i, uint64(class)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (j *job) findLoans(now *store.Snapshot, loans *extsort.Numbers[extsort.Pair]) error {
	known, nodes := j.newNameFinder(now), newNodeCache(now)
	return j.strays.Each(func(key, value []byte) error {
		twin, found, err := known.find(key)
		if !found {
			return err
		}
		inputs, stated, err := nodes.at(twin)
		if inputs&byGraph == 0 || stated != store.NoClass {
			return err
		}
		m := parseMention(value[1:])
		if value[0] == strayRows {
			j.sources[m.source].join(int64(m.place), int64(m.place))
			return nil
		}
		j.summary.Twins++
		none := store.NoClass
		return loans.Add(0, extsort.Pair{Key: uint64(twin), Value: m.place}, extsort.Pair{Key: uint64(m.source), Value: uint64(none)})
	})
}

// writeGiven writes the labels that differ from those in the store. A node
// that has lent its label is no longer named by it.
func (j *job) writeGiven(now *store.Snapshot, loans *extsort.Numbers[extsort.Pair]) error {
	given, named := j.tx.PatchColumn(store.GivenLabels), j.tx.PatchColumn(store.Named)
	loan := loans.Cursor()
	defer loan.Close()
	more := loan.Next()
	spans := make([]struct {
		nodeSpan
		given [span]store.Class
	}, j.budget.Threads)
	err := parallel.Ordered(j.ctx, len(spans), (now.IDs()+span-1)/span, func(worker, i int) error {
		s := &spans[worker]
		s.first = uint32(i * span)
		return cmp.Or(s.read(now), readClasses(now, store.GivenLabels, s.first, s.given[:]))
	}, func(worker, _ int) error {
		nodes, first, current := &spans[worker].nodeSpan, spans[worker].first, &spans[worker].given
		wanted := slices.Clone(nodes.stated[:min(span, now.IDs()-int(first))])
		for ; more && loan.Item.Key < uint64(first)+span; more = loan.Next() {
			wanted[loan.Item.Key%span] = store.Class(loan.Item.Value)
		}
		for i, class := range wanted {
			if class != current[i] {
				given.Class(first+uint32(i), class)
			}
			inputs := store.Inputs(nodes.inputs[i])
			if own := class != store.NoClass && class == nodes.stated[i]; own != (inputs&byLabels != 0) {
				named.Named(first+uint32(i), inputs^byLabels)
			}
		}
		return loan.Err()
	})
	if err != nil {
		return err
	}
	return steps(given.Close, named.Close)
}
