package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
)

// Tuning holds the departures from the paper that real graphs need.
type Tuning struct {
	// A node's incoming log-messages are scaled by Strength / degree^Decay,
	// because short cycles count the same evidence many times.
	Strength float64 `json:"strength"`
	Decay    float64 `json:"decay"`
	// Recentre measures each round's messages against that of the round's mean
	// sender, not of one at the base rate. Otherwise a slight drift, times a
	// large degree, can flip the whole graph to one class.
	Recentre bool `json:"recentre,omitempty"`
	// PriorWeight scales the evidence of the priors. Zero stands for one.
	PriorWeight float64 `json:"prior_weight,omitempty"`
	// PriorShares are the probabilities with which a prior says nothing. They
	// are the model's Shares if left out.
	PriorShares []float64 `json:"prior_shares,omitempty"`
	// Rounds is the round to stop after. Zero leaves that to the stopping rule.
	Rounds      int          `json:"rounds,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`
}

// Calibration turns a node's evidence into honest probabilities. In bits, class
// a scores Own times the evidence of the node's prior, plus Links times that of
// its links, plus Bias[a], which takes the place of the class's share.
type Calibration struct {
	Own   float64   `json:"own"`
	Links float64   `json:"links"`
	Bias  []float64 `json:"bias"`
}

// mostStrength keeps the exponent of a tempered message within a float32.
const mostStrength = 3

func (t *Tuning) check(classes int) error {
	within := func(x, low, high float64) bool { return x >= low && x <= high }
	switch {
	case t == nil:
	case !within(t.Strength, 0, mostStrength) || !within(t.Decay, 0, 2):
		return fmt.Errorf(`"tuning" needs a strength from 0 to %d and a decay from 0 to 2`, mostStrength)
	case !within(t.PriorWeight, 0, 100) || t.Rounds < 0:
		return errors.New(`"tuning" needs a prior weight from 0 to 100 and rounds from 0 up`)
	case t.PriorShares != nil && (len(t.PriorShares) != classes || slices.Min(t.PriorShares) <= 0):
		return errors.New(`"prior_shares" needs a positive number for each class`)
	case t.Calibration == nil:
	case len(t.Calibration.Bias) != classes:
		return errors.New(`"calibration" needs a bias for each class`)
	case slices.ContainsFunc(append([]float64{t.Calibration.Own, t.Calibration.Links}, t.Calibration.Bias...), func(x float64) bool { return math.Abs(x) > 1e6 }):
		return errors.New(`"calibration" holds a number beyond a million`)
	}
	return nil
}

// WithShares returns the model for a graph whose classes have other shares, but
// attract each other as before.
func (m *Model) WithShares(shares []float64) *Model {
	shifted := *m
	shifted.Shares, shifted.Links = shares, nil
	for _, link := range m.Links {
		matrix := make(Matrix, len(shares))
		for a, row := range link.Matrix {
			total := 0.0
			for b, chance := range row {
				matrix[a] = append(matrix[a], chance*shares[b]/m.Shares[b])
				total += matrix[a][b]
			}
			for b := range row {
				matrix[a][b] /= total
			}
		}
		shifted.Links = append(shifted.Links, Link{link.Type, matrix})
	}
	if m.Tuning != nil && m.Tuning.Calibration != nil {
		tuning, calibration := *m.Tuning, *m.Tuning.Calibration
		calibration.Bias = slices.Clone(calibration.Bias)
		for class, share := range shares {
			calibration.Bias[class] += exact.Log2(share / m.Shares[class])
		}
		tuning.Calibration, shifted.Tuning = &calibration, &tuning
	}
	return &shifted
}

// reorder returns the tuning for other classes: class i was class from[i].
func (t *Tuning) reorder(from []int) *Tuning {
	if t == nil {
		return nil
	}
	ordered := *t
	if t.PriorShares != nil {
		ordered.PriorShares = pick(t.PriorShares, from)
	}
	if c := t.Calibration; c != nil {
		ordered.Calibration = &Calibration{c.Own, c.Links, pick(c.Bias, from)}
	}
	return &ordered
}
