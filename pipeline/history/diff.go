package history

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/eval/match"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

// Change is a node whose label differs between two runs.
type Change struct {
	Node   string `json:"node"`
	Before string `json:"before"` // empty for a node that was added
	After  string `json:"after"`  // empty for one that was dropped
	// Move is the probability that went from some classes to others: half the sum
	// of the differences. It is undefined for an added or a dropped node.
	Move eval.Score `json:"move"`
	// PBefore and PAfter are the probabilities of the label that the node has last.
	PBefore eval.Score `json:"p_before"`
	PAfter  eval.Score `json:"p_after"`
}

// Diff is the nodes whose labels differ between two runs, sorted on disk. Defer Close.
type Diff struct {
	*Tally
	sorter     *extsort.Records
	earlier    []int // for each later class, the earlier one of its name, or -1
	later      []int // and the other way round
	key, value []byte
}

// answer is one run's word on a node.
type answer struct {
	label store.Class
	p     []float32
}

func (a answer) chance(class int) float32 {
	switch {
	case a.label == Missing:
		return float32(math.NaN())
	case class < 0:
		return 0
	}
	return a.p[class]
}

func (d *Diff) start(before, after []string) {
	places := func(of, in []string) (places []int) {
		for _, class := range of {
			places = append(places, slices.IndexFunc(in, func(c string) bool { return strings.EqualFold(c, class) }))
		}
		return places
	}
	d.Tally, d.earlier, d.later = NewTally(before, after), places(after, before), places(before, after)
}

// record sorts a node whose label differs: by falling move, then the added, then the dropped.
func (d *Diff) record(key []byte, before, after answer) error {
	var move float32
	for class, was := range d.earlier {
		move += max(after.chance(class)-before.chance(was), 0)
	}
	rank, was, now := math.MaxInt32-math.Float32bits(move), int(before.label), int(after.label)
	switch {
	case before.label == Missing:
		rank = math.MaxUint32 - 1
	case after.label == Missing:
		rank = math.MaxUint32
	case now >= 0:
		was = d.earlier[now]
	case was >= 0:
		now = d.later[was]
	}
	d.key, d.value = append(binary.BigEndian.AppendUint32(d.key[:0], rank), key...), d.value[:0]
	for _, field := range []uint32{uint32(before.label), uint32(after.label), math.Float32bits(move), math.Float32bits(before.chance(was)), math.Float32bits(after.chance(now))} {
		d.value = binary.LittleEndian.AppendUint32(d.value, field)
	}
	return d.sorter.Add(0, d.key, d.value)
}

// DiffRuns compares two runs that were loaded with their probabilities.
func DiffRuns(ctx context.Context, b budget.Budget, memory int64, before, after *Labelling) (*Diff, error) {
	defer progress.Start(ctx, "compare the runs", 0).End()
	d := &Diff{sorter: extsort.NewRecords(ctx, b, memory)}
	d.start(before.Classes, after.Classes)
	answerOf := func(s *Side, i int) answer {
		k := len(s.P) / len(s.Labels)
		return answer{s.Labels[i], s.P[i*k:][:k]}
	}
	var key []byte
	return d.closeOn(Join(ctx, before, after, func(j *Joined) (err error) {
		for i := 0; err == nil && i < j.Names.Len(); i++ {
			if d.Add(j.Before.Labels[i], j.After.Labels[i]) {
				key = j.Names.AppendKey(key[:0], i)
				err = d.record(key, answerOf(&j.Before, i), answerOf(&j.After, i))
			}
		}
		return err
	}))
}

// DiffFiles compares two files of labels, kith's or another tool's.
func DiffFiles(ctx context.Context, b budget.Budget, o format.Options, files [2]string) (*Diff, error) {
	memory := (b.Working() - format.Memory(b)) / 3
	d := &Diff{sorter: extsort.NewRecords(ctx, b, memory)}
	answerOf := func(a match.Answer) answer {
		if !a.Present {
			return answer{label: Missing}
		}
		return answer{store.Class(a.Label), a.P}
	}
	start := func(classes []string) { d.start(classes, classes) }
	pair := match.Pair{Files: files, Reading: o, Memory: b.Working() - memory}
	return d.closeOn(pair.Each(ctx, b, start, func(key []byte, answers [2]match.Answer) error {
		if before, after := answerOf(answers[0]), answerOf(answers[1]); d.Add(before.label, after.label) {
			return d.record(key, before, after)
		}
		return nil
	}))
}

func (d *Diff) closeOn(err error) (*Diff, error) {
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close frees the sorted nodes.
func (d *Diff) Close() { d.sorter.Close() }

// Nodes yields the nodes that differ, the largest move first, and ends at its
// first error. It can be used once.
func (d *Diff) Nodes(yield func(Change, error) bool) {
	cursor := d.sorter.Cursor()
	defer cursor.Close()
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(cursor.Value[4*i:]) }
	score := func(i int) eval.Score { return eval.Score(math.Float32frombits(field(i))) }
	for cursor.Next() {
		before, after := d.Names(store.Class(field(0)), store.Class(field(1)))
		if !yield(Change{name.OfKey(cursor.Key[4:]), before, after, score(2), score(3), score(4)}, nil) {
			return
		}
	}
	if err := cursor.Err(); err != nil {
		yield(Change{}, err)
	}
}
