// Package match scores files of predictions against files of the truth, within
// the memory budget whatever their size.
//
// The rows of both go through one sorter, so that those of a node arrive
// together. A host sorts with its www twin. With a file of names, a first sort
// replaces each id by its name. The scored nodes feed an [eval.Tally] at once,
// and an [eval.Ranking] through a last sort by score.
package match

import (
	"context"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
)

// Options say what to score.
type Options struct {
	Predictions, Truth, Names []string
	Reading                   format.Options
	// Precision is that at which the recall is read.
	Precision float64
}

// Counts say what became of the nodes in the truth.
type Counts struct {
	Nodes     int64 `json:"nodes"`     // scored
	Given     int64 `json:"given"`     // skipped: the prediction is a checked label
	Assumed   int64 `json:"assumed"`   // skipped: the prediction comes from a list
	Undecided int64 `json:"undecided"` // rows of the truth that have no class
	// The rest are among the scored.
	Unreached int64 `json:"unreached"` // no evidence reached the node
	Abstained int64 `json:"abstained"` // it has probabilities but no label
	Twins     int64 `json:"twins"`     // it took the prediction of its www twin
}

// Result holds the scores.
type Result struct {
	Counts
	Files   []format.Report
	Classes []string
	Tally   *eval.Tally
	// Positive is the class that Ranked concerns, or -1 if nothing was ranked.
	Positive int
	Ranked   eval.Ranked
}

// Score reads the files and scores them.
func Score(ctx context.Context, b budget.Budget, o Options) (*Result, error) {
	o.Reading.Columns.ForLabels = true
	reader, err := format.NewReader(o.Reading, b)
	if err != nil {
		return nil, err
	}
	// One sorter fills as the files are read, or three if there are names. The
	// sorter of scores takes over from the reader.
	memory := b.Working() - format.Memory(b)
	if len(o.Names) > 0 {
		memory /= 3
	}
	in := newIntake(ctx, b, o, memory)
	defer in.close()
	if err := in.read(ctx, reader); err != nil {
		return nil, err
	}
	classes, err := reader.Classes()
	if err != nil {
		return nil, err
	}
	result := &Result{Files: in.files, Classes: classesOf(classes)}
	result.Tally = eval.NewTally(len(result.Classes))
	if result.Positive, err = positive(o.Reading.Positive, classes, in.truthCounts()); err != nil {
		return nil, err
	}

	stage := progress.Start(ctx, "score", 0)
	defer stage.End()
	ranks := extsort.NewNumbers[uint64](ctx, b, b.Working()-memory)
	defer ranks.Close()
	j := newJoin(in, classes, result, ranks)
	if err := j.run(); err != nil {
		return nil, err
	}
	ranking := eval.Ranking{Precision: o.Precision}
	err = ranks.Each(func(keys []uint64) error {
		for _, key := range keys {
			ranking.AddKey(uint32(key), 1)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result.Ranked = ranking.Scores()
	return result, reader.Close()
}

func classesOf(classes *format.Classes) []string {
	if len(classes.Names) == 1 { // a low probability of the only class predicts another
		return []string{classes.Names[0], "not " + classes.Names[0]}
	}
	return classes.Names
}

// positive returns the class that is asked for; or else, of two classes, spam
// or the one that is rarer in the truth; or else -1.
func positive(asked string, classes *format.Classes, truth []int64) (int, error) {
	switch spam := classes.Index("spam"); {
	case asked != "" && classes.Index(asked) < 0:
		return 0, fault.Usage.Errorf("--positive %s is not one of the classes: %s", asked, strings.Join(classes.Names, ", "))
	case asked != "":
		return classes.Index(asked), nil
	case len(classes.Names) > 2:
		return -1, nil
	case spam >= 0:
		return spam, nil
	}
	rows := make([]int64, len(classes.Names))
	for spelling, n := range truth {
		if n > 0 {
			rows[classes.Of(format.Spelling(spelling))] += n
		}
	}
	if last := len(rows) - 1; rows[last] == slices.Min(rows) {
		return last, nil
	}
	return 0, nil
}
