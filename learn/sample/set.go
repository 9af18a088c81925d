package sample

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// MaxRows is the size of the largest training set.
const MaxRows = 1 << 22

// Set is a training set.
type Set struct {
	Matrix
	// Categorical is nil, or marks the dense columns whose values are codes without an order.
	Categorical []bool
	Classes     int
	Truth       []int32   // each row's class
	Weights     []float32 // each row's weight, in any unit; nil weighs all alike
	Keys        []uint64  // a hash of each row's name or group; nil uses its position
}

// Check reports a set that no learner can train on.
func (s Set) Check() error {
	switch {
	case s.Rows < 1 || s.Rows > MaxRows || s.Rows*s.Width >= 1<<31:
		return fmt.Errorf("cannot train on %d rows of %d columns", s.Rows, s.Width)
	case s.Classes < 2:
		return fmt.Errorf("cannot train on %d classes", s.Classes)
	case len(s.Values) != s.Rows*s.Width || len(s.Truth) != s.Rows || !nilOr(s.Sparse, s.Rows) ||
		!nilOr(s.Weights, s.Rows) || !nilOr(s.Keys, s.Rows) || !nilOr(s.Categorical, s.Width):
		return fmt.Errorf("the parts of a training set disagree about its size, %d by %d", s.Rows, s.Width)
	case slices.Min(s.Truth) < 0 || int(slices.Max(s.Truth)) >= s.Classes:
		return fmt.Errorf("a training row is in none of the %d classes", s.Classes)
	case s.Weights != nil && !(slices.Min(s.Weights) >= 0 && slices.Max(s.Weights) > 0 && slices.Max(s.Weights) <= math.MaxFloat32):
		return fmt.Errorf("training weights must be finite, none negative and not all zero")
	}
	return nil
}

func nilOr[T any](s []T, n int) bool { return s == nil || len(s) == n }

// IsCategorical reports whether a dense column holds codes.
func (s Set) IsCategorical(column int) bool { return s.Categorical != nil && s.Categorical[column] }

// Pick returns a copy of the given rows, which keep their keys.
func (s Set) Pick(rows []int) Set {
	keys := make([]uint64, len(rows))
	for i, row := range rows {
		keys[i] = s.Key(row)
	}
	s.Matrix, s.Truth, s.Weights, s.Keys = s.Matrix.Pick(rows), pick(s.Truth, rows), pick(s.Weights, rows), keys
	return s
}

// Key returns a row's key.
func (s Set) Key(row int) uint64 {
	if s.Keys == nil {
		return uint64(row)
	}
	return s.Keys[row]
}

// Hash mixes two numbers into one that looks random.
func Hash(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b*0xd1342543de82ef95 + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Shuffled returns the rows in an order that depends only on their content and
// the seed. Rows with one key are adjacent.
func (s Set) Shuffled(seed uint64) []int {
	rows, draws := make([]int, s.Rows), make([]uint64, s.Rows)
	for row := range rows {
		rows[row], draws[row] = row, Hash(s.Key(row), seed)
	}
	slices.SortFunc(rows, func(a, b int) int {
		if draws[a] != draws[b] {
			return cmp.Compare(draws[a], draws[b])
		}
		order := cmp.Or(cmp.Compare(s.Truth[a], s.Truth[b]), slices.Compare(s.Row(a), s.Row(b)))
		if order == 0 && s.Weights != nil {
			order = cmp.Compare(s.Weights[a], s.Weights[b])
		}
		if order == 0 && s.Sparse != nil {
			order = slices.CompareFunc(s.Sparse[a], s.Sparse[b], func(x, y Entry) int {
				return cmp.Or(cmp.Compare(x.Column, y.Column), cmp.Compare(x.Value, y.Value))
			})
		}
		return order
	})
	return rows
}

// Folds deals the rows into n folds with about equal shares of each class, and
// returns each row's fold. Rows with one key share a fold.
func (s Set) Folds(n int, seed uint64) []int {
	folds, dealt := make([]int, s.Rows), make([]int, s.Classes)
	last := -1
	for _, row := range s.Shuffled(seed) {
		if class := int(s.Truth[row]); last >= 0 && s.Key(row) == s.Key(last) {
			folds[row] = folds[last]
		} else {
			folds[row] = (class + dealt[class]) % n
			dealt[class]++
		}
		last = row
	}
	return folds
}

// Split returns the rows outside and inside one fold.
func Split(folds []int, fold int) (outside, inside []int) {
	for row, f := range folds {
		if f == fold {
			inside = append(inside, row)
		} else {
			outside = append(outside, row)
		}
	}
	return outside, inside
}

// UnitWeights returns the rows' weights, times the costs of their classes if
// costs is not nil, scaled to average 1. It also returns each class's share of
// the weight, smoothed so that none is zero.
func (s Set) UnitWeights(costs []float64) (weights []float32, shares []float64) {
	raw := make([]float64, s.Rows)
	for row := range raw {
		raw[row] = 1
		if s.Weights != nil {
			raw[row] = float64(s.Weights[row])
		}
		if costs != nil {
			raw[row] *= costs[s.Truth[row]]
		}
	}
	// Whole numbers below 2^53 sum alike in any order.
	largest, total := slices.Max(raw), 0.0
	shares = make([]float64, s.Classes)
	for row := range raw {
		raw[row] = math.Round(raw[row] / largest * (1 << 30))
		total += raw[row]
		shares[s.Truth[row]] += raw[row]
	}
	mean := total / float64(s.Rows)
	weights = make([]float32, s.Rows)
	for row := range raw {
		weights[row] = float32(raw[row] / mean)
	}
	for class := range shares {
		shares[class] = (shares[class]/mean + 1/float64(s.Classes)) / float64(s.Rows+1)
	}
	return weights, shares
}
