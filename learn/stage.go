package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
)

// stage is one classifier of a stack, with the signals that it reads.
type stage struct {
	Signals []string `json:"signals"`
	// Features names the stored features that it reads, and Averaged those whose
	// means over the neighbours are a signal.
	Features []string    `json:"features,omitempty"`
	Averaged []string    `json:"averaged,omitempty"`
	Full     *classifier `json:"classifier"`
	// Bare serves the nodes that lack the scarce features, which only Full reads.
	Scarce []string    `json:"scarce,omitempty"`
	Bare   *classifier `json:"bare,omitempty"`
}

// has reports for each row whether it has at least half of some columns.
func has(m sample.Matrix, columns, wanted []string) []bool {
	part, marks := narrowed(m, columns, wanted), make([]bool, m.Rows)
	for row := range marks {
		n := 0
		for _, x := range part.Row(row) {
			if present(x) {
				n++
			}
		}
		marks[row] = n > 0 && 2*n >= len(wanted)
	}
	return marks
}

// byRow returns, for rows of the columns of Full, what some function gives for
// the classifier that serves each. It gives width values for each row.
func byRow[T any](st *stage, m sample.Matrix, width int, give func(*classifier, sample.Matrix) []T) []T {
	values := give(st.Full, m)
	if st.Bare != nil {
		bare := give(st.Bare, narrowed(m, st.Full.Columns, st.Bare.Columns))
		for row, covered := range has(m, st.Full.Columns, st.Scarce) {
			if !covered {
				copy(values[row*width:][:width], bare[row*width:])
			}
		}
	}
	return values
}

// gathered is the rows of a lesson's nodes.
type gathered struct {
	Columns     []string
	Signals     []string // that each column belongs to
	Categorical []bool
	Rows        sample.Matrix
}

// gatherFold reads the rows of one fold, in the view that hides their labels.
func (s *stacker) gatherFold(ctx context.Context, st *stage, fold int) (gathered, error) {
	step := fmt.Sprint("rows ", len(s.stack.Stages), st.Signals, st.Scarce, s.lesson.folds, fold)
	return propagate.Remember(s.Checkpoint, step, func() (g gathered, err error) {
		t, signals, err := s.table(ctx, st, s.views[fold])
		if err != nil {
			return g, err
		}
		own := slices.Concat(st.Features, st.Scarce)
		g.Columns, g.Signals = append(t.names(), own...), slices.Concat(signals, slices.Repeat([]string{ownFeatures}, len(own)))
		ids, _ := s.lesson.fold(fold)
		g.Categorical = t.categorical(g.Columns)
		if g.Rows, err = t.rows(0, g.Columns, ids); err != nil {
			return g, err
		}
		return g, t.close()
	})
}

// gather reads the rows of all folds.
func (s *stacker) gather(ctx context.Context, st *stage) (all gathered, err error) {
	l := s.lesson
	bar := progress.Start(ctx, "compute signals with each fold hidden", int64(l.folds))
	defer bar.End()
	for fold := range l.folds {
		g, err := s.gatherFold(progress.With(ctx, nil), st, fold)
		if err != nil {
			return all, err
		}
		if fold == 0 {
			all = g
			all.Rows = sample.Matrix{Rows: len(l.nodes), Width: g.Rows.Width, Values: make([]float32, len(l.nodes)*g.Rows.Width)}
			if slices.Contains(g.Columns, sparseColumns) {
				all.Rows.Sparse = make([][]sample.Entry, len(l.nodes))
			}
		}
		_, inside := l.split(fold, l.folds)
		for i, row := range inside {
			copy(all.Rows.Row(row), g.Rows.Row(i))
			if g.Rows.Sparse != nil {
				all.Rows.Sparse[row] = g.Rows.Sparse[i]
			}
		}
		bar.Add(1)
	}
	return all, nil
}

// set returns some columns of the rows, for training.
func (g gathered) set(l *lesson, columns []string) sample.Set {
	set := sample.Set{Matrix: narrowed(g.Rows, g.Columns, columns), Classes: len(l.shares), Weights: l.weights}
	for _, column := range columns {
		set.Categorical = append(set.Categorical, g.Categorical[slices.Index(g.Columns, column)])
	}
	for _, node := range l.nodes {
		set.Truth, set.Keys = append(set.Truth, int32(node.class)), append(set.Keys, node.hash)
	}
	return set
}

func isBelief(column string) bool { return strings.HasPrefix(column, beliefColumns) }

// trained is a complete stage, with how it did.
type trained struct {
	*stage
	taught
	importance []Share // of the signals
	covered    *Scores // of the nodes that have the scarce features
	believed   verdict // of BP, if the stage reads its beliefs
}

// train completes a stage. If some features are scarce, it is judged with as
// many nodes lacking them as the unlabelled ones do.
func (s *stacker) train(ctx context.Context, st stage, keepParts bool) (t trained, err error) {
	g, err := s.gather(ctx, &st)
	if err != nil {
		return t, err
	}
	if t.taught, err = s.teach(ctx, g, g.Columns, keepParts); err != nil {
		return t, err
	}
	t.stage, st.Full = &st, t.classifier
	t.importance = st.Full.importance(func(column string) string { return g.Signals[slices.Index(g.Columns, column)] })
	if slices.ContainsFunc(g.Columns, isBelief) {
		t.believed = beliefsAsTheyAre(g.Columns, s.stack.Shares).predict(g.Rows)
	}
	if st.Scarce == nil {
		return t, nil
	}
	bare, err := s.teach(ctx, g, g.Columns[:len(g.Columns)-len(st.Scarce)], false)
	if err != nil {
		return t, err
	}
	st.Bare, t.covered = bare.classifier, s.lesson.scores(t.unseen)
	k := len(s.stack.Classes)
	for row, covered := range has(g.Rows, g.Columns, st.Scarce) {
		if !covered || chance(s.lesson.nodes[row].hash, 0) >= s.coverage.Share {
			copy(t.unseen[row*k:][:k], bare.unseen[row*k:])
		}
	}
	return t, nil
}

// chance returns a number from 0 up to 1 that depends on two hashes alone.
func chance(hash, salt uint64) float64 { return float64(sample.Hash(hash, salt)>>11) / (1 << 53) }
