package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
)

// Coverage tells of features that the labelled nodes have and many others lack.
// A model that leant on them would score well and label badly.
type Coverage struct {
	Scarce []string `json:"columns"`
	// Share is that of the unlabelled nodes that have them, in a sample.
	Share float64 `json:"share_of_unlabelled"`
	// Scores is what to expect for those nodes alone.
	Scores *Scores `json:"scores,omitempty"`
}

func (c Coverage) String() string {
	const most = 3
	names := strings.ReplaceAll(strings.Join(c.Scarce[:min(len(c.Scarce), most)], ", "), ownPrefix, "")
	if len(c.Scarce) > most {
		names += fmt.Sprintf(" and %d more", len(c.Scarce)-most)
	}
	text := fmt.Sprintf("only %.3g%% of the unlabelled nodes have %s; the others are labelled without", 100*c.Share, names)
	if c.Scores != nil && c.Share > 0 {
		text += fmt.Sprintf("; with them, expect %s", c.Scores)
	}
	return text
}

// survey compares the features of a sample of labelled nodes with those of a
// sample of the others. It also returns the numbers that a row holds on average.
func (t *Task) survey(ctx context.Context) (c Coverage, width int, err error) {
	columns := ownColumns(t.Snapshot.Schema())
	if columns == nil {
		return c, 0, nil
	}
	var sides [2]sample.Matrix
	for i, kind := range []propagate.Flags{propagate.Labelled, propagate.Live} {
		held, err := t.holdBack(ctx, kind, min(max(1<<19/len(columns), 200), 2000))
		if err != nil {
			return c, 0, err
		}
		if sides[i], err = (&table{snapshot: t.Snapshot}).rows(0, columns, idsOf(held.nodes)); err != nil {
			return c, 0, err
		}
	}
	labelled, others := sides[0], sides[1]
	for _, entries := range labelled.Sparse {
		width += len(entries)
	}
	width = len(columns) + 6*width/max(labelled.Rows, 1) // an entry is held three times, in two numbers
	if labelled.Rows == 0 || others.Rows == 0 {
		return c, width, nil
	}
	for _, column := range columns {
		one := []string{column}
		if scarce(shareOf(has(labelled, columns, one)), shareOf(has(others, columns, one))) {
			c.Scarce = append(c.Scarce, column)
		}
	}
	if c.Scarce != nil {
		c.Share = shareOf(has(others, columns, c.Scarce))
	}
	return c, width, nil
}

// scarce reports whether something is missing far more often among the
// unlabelled nodes, given the shares of labelled and other nodes that have it.
func scarce(labelled, others float64) bool {
	return labelled-others > 0.05 && (1-others > 2*(1-labelled) || labelled > 2*others)
}

func shareOf(marks []bool) float64 {
	all := len(marks)
	return float64(len(slices.DeleteFunc(marks, func(marked bool) bool { return !marked }))) / float64(all)
}
