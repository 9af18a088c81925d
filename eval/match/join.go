package match

import (
	"bytes"
	"fmt"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/name"
)

// node gathers the rows of one node, however many they are.
type node struct {
	truth, label       int // classes, or -1
	truthAt, predicted place
	flags              byte // of its predictions
	hasPrediction      bool
	p                  []float32 // -1 where no row has given one
}

// join walks the sorted rows, and scores each node once its rows have passed.
type join struct {
	*intake
	*Result
	classes *format.Classes
	columns [][]int // the class of each column, by file
	ranks   *extsort.Numbers[uint64]
	keys    []uint64 // on their way to ranks

	key   []byte
	twins [2]node // without and with "www."

	missing      int64 // nodes of the truth that have no prediction
	firstMissing place
	missingName  string
}

func newJoin(in *intake, classes *format.Classes, result *Result, ranks *extsort.Numbers[uint64]) *join {
	j := &join{intake: in, Result: result, classes: classes, ranks: ranks, columns: make([][]int, len(in.files))}
	for file, spellings := range in.columns {
		for _, spelling := range spellings {
			j.columns[file] = append(j.columns[file], classes.Of(spelling))
		}
	}
	for i := range j.twins {
		j.twins[i] = node{truth: -1, p: make([]float32, len(result.Classes))}
	}
	for i := range in.workers {
		result.Undecided += in.workers[i].undecided
	}
	return j
}

func (j *join) run() error {
	err := j.byNode.Each(func(key, value []byte) error {
		if !bytes.Equal(key, j.key) {
			if err := j.settle(4096); err != nil {
				return err
			}
			j.key = append(j.key[:0], key...)
		}
		return j.take(value)
	})
	if err == nil {
		err = j.settle(0)
	}
	if err != nil || j.missing == 0 {
		return err
	}
	others, hint := "", "predict every node of the truth, or take out the rest"
	if j.missing == 2 {
		others = ", nor has 1 other node"
	} else if j.missing > 2 {
		others = fmt.Sprintf(", nor have %d other nodes", j.missing-1)
	}
	if j.Nodes+j.Given+j.Assumed == 0 && len(j.Names) == 0 {
		hint = "if one file has ids and the other names, give --names"
	}
	return j.errorAt(j.firstMissing, "%q has no prediction%s; %s", j.missingName, others, hint)
}

func (j *join) name(twin int) string { return www[:twin*len(www)] + name.OfKey(j.key) }

// take adds a row to its node. A row that repeats another changes nothing.
func (j *join) take(r row) error {
	twin := int(r[0] / isTwin & 1)
	n, class := &j.twins[twin], j.classes.Of(r.class())
	if r.form() == truthForm {
		switch {
		case n.truth < 0:
			n.truth, n.truthAt = class, r.place()
		case n.truth != class:
			return j.conflict(n.truthAt, r.place(), j.name(twin), "class")
		}
		n.truthAt = min(n.truthAt, r.place())
		return nil
	}
	if !n.hasPrediction {
		n.hasPrediction, n.flags, n.label, n.predicted = true, r[0], class, r.place()
		for i := range n.p {
			n.p[i] = -1
		}
	}
	agrees := r[0] == n.flags && (class == n.label || r.form() == format.Partial)
	switch r.form() {
	case format.Partial:
		agrees = agrees && (n.p[class] < 0 || n.p[class] == r.p(0))
		n.p[class] = r.p(0)
		if best := n.label; best < 0 || n.p[class] > n.p[best] || n.p[class] == n.p[best] && class < best {
			n.label = class
		}
	case format.Full:
		agrees = j.takeColumns(n, r) && agrees
	}
	if !agrees {
		return j.conflict(n.predicted, r.place(), j.name(twin), "prediction")
	}
	return nil
}

// takeColumns sets a node's probabilities, and reports whether they are those
// that it had, if any.
func (j *join) takeColumns(n *node, r row) bool {
	var before []float32
	if n.p[0] >= 0 {
		before = slices.Clone(n.p)
	}
	clear(n.p)
	for column, class := range j.columns[r.place().file()] {
		n.p[class] = r.p(column)
	}
	return before == nil || slices.Equal(before, n.p)
}

// settle scores the nodes of the key that has just passed, and hands on the
// keys to rank if they are more than keep.
func (j *join) settle(keep int) error {
	for i := range j.twins {
		n, twin := &j.twins[i], &j.twins[1-i]
		switch {
		case n.truth < 0:
		case n.hasPrediction:
			j.score(n.truth, n)
		case twin.hasPrediction && twin.truth < 0:
			before := j.Nodes
			j.score(n.truth, twin)
			j.Twins += j.Nodes - before
		default:
			if j.missing++; j.missing == 1 || n.truthAt < j.firstMissing {
				j.firstMissing, j.missingName = n.truthAt, j.name(i)
			}
		}
	}
	for i := range j.twins {
		j.twins[i].truth, j.twins[i].hasPrediction = -1, false
	}
	if len(j.keys) <= keep {
		return nil
	}
	err := j.ranks.Add(0, j.keys...)
	j.keys = j.keys[:0]
	return err
}

func (j *join) score(truth int, n *node) {
	flags := row{n.flags}
	switch flags.source() {
	case format.Given:
		j.Given++
		return
	case format.Assumed:
		j.Assumed++
		return
	case format.Unreached:
		j.Unreached++
	}
	j.Nodes++
	label := n.resolve()
	if label < 0 {
		j.Abstained++
	} else {
		j.Tally.AddClass(truth, label, 1)
	}
	if flags.form() != format.Hard {
		j.Tally.AddProbabilities(truth, n.p, 1)
	}
	if j.Positive >= 0 {
		j.keys = append(j.keys, uint64(eval.RankKey(n.p[j.Positive], truth == j.Positive)))
	}
}

// resolve completes the probabilities of a node, and returns its label or -1.
func (n *node) resolve() int {
	label := n.label
	switch (row{n.flags}).form() {
	case format.Hard:
		clear(n.p)
		n.p[label] = 1
	case format.Partial:
		shareRest(n.p)
		if best := eval.Likeliest(n.p); n.p[best] > n.p[label] {
			label = best
		}
	case format.Full:
		if n.flags&hasLabel == 0 {
			label = eval.Likeliest(n.p)
		}
	}
	return label
}

// shareRest divides what the given probabilities leave among the other classes.
func shareRest(p []float32) {
	rest, others := 1.0, 0.0
	for _, x := range p {
		if x < 0 {
			others++
		} else {
			rest -= float64(x)
		}
	}
	for class, x := range p {
		if x < 0 {
			p[class] = float32(max(rest, 0) / others)
		}
	}
}
