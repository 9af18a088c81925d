package sample

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Share is a column's part in a score or a model.
type Share struct {
	Column int     `json:"column"`
	Value  float64 `json:"value"`
}

// Shares lists the values by column that are not zero, the largest in size first.
func Shares(values map[int]float64) []Share {
	shares := []Share{}
	for _, column := range slices.Sorted(maps.Keys(values)) {
		if values[column] != 0 {
			shares = append(shares, Share{column, values[column]})
		}
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	return shares
}

// Fractions is Shares for values that are not negative, scaled to sum to 1.
func Fractions(values map[int]float64) []Share {
	shares, sum := Shares(values), 0.0
	for _, share := range shares {
		sum += share.Value
	}
	for i := range shares {
		shares[i].Value /= sum
	}
	return shares
}
