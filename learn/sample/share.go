package sample

import (
	"cmp"
	"maps"
	"slices"
)

// Share is a column's part in a model.
type Share struct {
	Column int     `json:"column"`
	Value  float64 `json:"value"`
}

// Fractions lists by column the values that are above zero, the largest first, scaled to sum to 1.
func Fractions(values map[int]float64) (shares []Share) {
	var sum float64
	for _, column := range slices.Sorted(maps.Keys(values)) {
		if values[column] > 0 {
			shares, sum = append(shares, Share{column, values[column]}), sum+values[column]
		}
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Value, a.Value) })
	for i := range shares {
		shares[i].Value /= sum
	}
	return shares
}
