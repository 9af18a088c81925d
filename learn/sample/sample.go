// Package sample is what all learners share: a matrix of features, a training
// set, and the interfaces of a learner and of the model that it fits.
//
// A learner's result depends on the set of rows and its seed alone: not on
// their order, the threads or the CPU. Every draw that concerns a row is a hash
// of the row's key, so rows with one key are always held back together.
package sample

import (
	"context"
	"math"
)

// Matrix holds the features of some rows. The first Width columns are dense,
// and NaN there is a missing value. Sparse columns may follow them.
type Matrix struct {
	Rows, Width int
	Values      []float32 // row after row
	// Sparse is nil, or holds for each row its sparse values that are not zero.
	Sparse [][]Entry
}

// Entry is a value in a sparse column. Those are numbered from Width on, and a
// row names each at most once.
type Entry struct {
	Column uint32
	Value  float32
}

// Row returns the dense values of a row.
func (m Matrix) Row(row int) []float32 { return m.Values[row*m.Width:][:m.Width] }

// Slice returns the rows from lo up to hi, without copying.
func (m Matrix) Slice(lo, hi int) Matrix {
	part := Matrix{Rows: hi - lo, Width: m.Width, Values: m.Values[lo*m.Width : hi*m.Width]}
	if m.Sparse != nil {
		part.Sparse = m.Sparse[lo:hi]
	}
	return part
}

// Pick returns a copy of the given rows.
func (m Matrix) Pick(rows []int) Matrix {
	part := Matrix{Rows: len(rows), Width: m.Width, Sparse: pick(m.Sparse, rows)}
	part.Values = make([]float32, 0, len(rows)*m.Width)
	for _, row := range rows {
		part.Values = append(part.Values, m.Row(row)...)
	}
	return part
}

func pick[T any](all []T, rows []int) []T {
	if all == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = all[row]
	}
	return picked
}

// Missing returns the value of a feature that a row lacks.
func Missing() float32 { return float32(math.NaN()) }

// Learner fits models.
type Learner interface {
	Fit(ctx context.Context, set Set, threads int) (Fitted, error)
}

// Fitted is the result of training.
type Fitted struct {
	Model Model
	// Unseen holds probabilities for the training rows that were predicted without
	// their own labels. It is nil if that would take folds.
	Unseen []float32
}

// Model is a trained classifier, safe for concurrent use. It marshals to JSON.
type Model interface {
	// Shape returns the dense columns that the model reads, and its classes.
	Shape() (width, classes int)
	// Predict writes one probability for each class and row, row after row.
	Predict(m Matrix, p []float32)
	// Explain says how the features of each row moved the score of that row's class.
	Explain(m Matrix, classes []int32) Explanation
	// Importance returns the columns' shares in the model, which sum to 1 unless
	// it uses none.
	Importance() []Share
}

// Explanation splits, for some rows, how far a score lies from the model's base for that class.
type Explanation struct {
	// LogOdds tells that the score is the log-odds of the class (with more than
	// two classes, against their geometric mean). Otherwise it is a probability.
	LogOdds bool
	// Matrix has a share for each dense column, and last one for all sparse columns.
	Matrix
}

// NewExplanation returns an explanation of some rows in which no column has a share.
func NewExplanation(m Matrix, logOdds bool) Explanation {
	return Explanation{logOdds, Matrix{Rows: m.Rows, Width: m.Width + 1, Values: make([]float32, m.Rows*(m.Width+1))}}
}
