package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/propagate"
)

// lesson is the bounded sample of nodes that classifiers train on.
type lesson struct {
	nodes   []heldNode // those that may validate come first
	weights []float32  // in training
	folds   int
	shares  []float64 // of the classes, that predictions are calibrated to
	// truth and targets are those of the nodes that may validate: none if too few are checked.
	truth   []int32
	targets scored
	// positives is set if unlabelled nodes take the place of one class.
	positives *positives
}

// newLesson draws as many nodes as fit in memory with so many numbers each.
func (t *Task) newLesson(ctx context.Context, shares []float64, width int) (*lesson, error) {
	const cells, leastRows, mostRows = 1 << 21, 1000, 40_000
	most, e := min(max(cells/width, leastRows), mostRows), t.Evidence
	if t.onlyPositives() {
		return t.lessonOfPositives(ctx, shares, most)
	}
	assumed := int(min(propagate.Total(e.Assumed), max(int64(most)/4, int64(most)-propagate.Total(e.Given))))
	given, err := t.holdBack(ctx, propagate.Given, max(most-assumed, 1))
	if err != nil {
		return nil, err
	}
	l := &lesson{nodes: given.nodes, weights: slices.Repeat([]float32{1}, len(given.nodes)), shares: shares, targets: scored{classes: len(shares)}}
	weight := float32(1)
	if t.enoughLabels() {
		l.validateOn(t, l.nodes)
		// Lists are no fair sample, so together they weigh no more than the checked labels.
		weight = min(1, float32(len(given.nodes))/float32(max(assumed, 1)))
	}
	if assumed == 0 {
		return l, nil
	}
	listed, err := t.holdBack(ctx, propagate.Assumed, assumed)
	l.nodes, l.weights = append(l.nodes, listed.nodes...), append(l.weights, slices.Repeat([]float32{weight}, len(listed.nodes))...)
	return l, err
}

func (l *lesson) validateOn(t *Task, nodes []heldNode) {
	j := &judge{Task: t, shares: l.shares, blank: l.targets}
	j.addLabels(nodes)
	l.truth, l.targets = append(l.truth, j.truth...), j.blank
}

// teachable reports whether there is enough to train on: two classes, each in two folds.
func (l *lesson) teachable() bool {
	const leastNodes = 8
	counts, classes := map[uint8]int{}, 0
	for _, node := range l.nodes {
		if counts[node.class]++; counts[node.class] == 2 {
			classes++
		}
	}
	return classes >= 2 && len(l.nodes) >= leastNodes
}

// judged returns the number of nodes that may validate.
func (l *lesson) judged() int { return len(l.truth) }

// deal spreads the nodes over some folds, each class in turn.
func (l *lesson) deal(folds int) {
	l.folds = folds
	for i := range l.nodes {
		l.nodes[i].fold = uint8(i % folds)
	}
}

// split returns the rows outside and inside one of so many parts, each made of whole folds.
func (l *lesson) split(part, parts int) (outside, inside []int) {
	for row, node := range l.nodes {
		if int(node.fold)%parts == part {
			inside = append(inside, row)
		} else {
			outside = append(outside, row)
		}
	}
	return outside, inside
}

// fold returns the ids of a fold's nodes, in the lesson's order, and what hides their labels.
func (l *lesson) fold(fold int) ([]uint32, propagate.Hidden) {
	nodes, hidden := (&heldBack{propagate.Labelled, l.nodes}).fold(fold)
	return idsOf(nodes), hidden
}

// first returns the lesson of the first few folds, and which rows it keeps.
func (l *lesson) first(folds int) (_ *lesson, rows []int) {
	k := len(l.shares)
	part := &lesson{folds: folds, shares: l.shares, targets: scored{classes: k}, positives: l.positives}
	for row, node := range l.nodes {
		if int(node.fold) >= folds {
			continue
		}
		rows, part.nodes, part.weights = append(rows, row), append(part.nodes, node), append(part.weights, l.weights[row])
		if row < l.judged() {
			part.truth = append(part.truth, l.truth[row])
			part.targets.targets = append(part.targets.targets, l.targets.targets[row*k:][:k]...)
			part.targets.weights = append(part.targets.weights, l.targets.weights[row])
		}
	}
	return part, rows
}

// verdict holds a probability for each class and node of a lesson, found without that node's label.
type verdict []float32

func (v verdict) pick(rows []int, classes int) (part verdict) {
	for _, row := range rows {
		part = append(part, v[row*classes:][:classes]...)
	}
	return part
}

// sample pairs a verdict with the truth, for the nodes that may validate.
func (l *lesson) sample(v verdict) eval.Sample {
	s := eval.Sample{Classes: len(l.shares), Truth: l.truth, P: v[:l.judged()*len(l.shares)]}
	for _, weight := range l.targets.weights {
		s.Weights = append(s.Weights, float32(weight))
	}
	return s
}

// scores tells what to expect of a verdict, or nil if nothing validates.
func (l *lesson) scores(v verdict) *Scores {
	if l.judged() == 0 {
		return nil
	}
	scores := scoresOf(l.sample(v))
	if l.positives != nil {
		scores = l.positives.correct(scores)
	}
	return &scores
}

// lead returns by how many standard errors one verdict's log loss lies below another's.
func (l *lesson) lead(a, b verdict) float64 {
	return lead(l.losses(a), l.losses(b))
}

func (l *lesson) losses(v verdict) (each []float32) {
	for row, class := range l.truth {
		each = append(each, float32(-l.targets.weights[row]*exact.Log2(float64(v[row*len(l.shares)+int(class)])+leastChance)))
	}
	return each
}

// loss returns the summed log loss of a verdict.
func (l *lesson) loss(v verdict) (total float64) {
	for _, loss := range l.losses(v) {
		total += float64(loss)
	}
	return total
}
