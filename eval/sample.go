package eval

import (
	"math"
	"slices"
)

// Sample is a set of predictions in memory, with the truth.
type Sample struct {
	Classes int
	Truth   []int32   // each row's class
	P       []float32 // Classes probabilities for each row
	Weights []float32 // each row's weight, in any unit; nil weighs all alike
	Labels  []int32   // each row's predicted class; nil takes the likeliest
}

// Add appends a row of a sample that has no weights.
func (s *Sample) Add(truth int, p []float32) {
	s.Truth = append(s.Truth, int32(truth))
	s.P = append(s.P, p...)
}

// Weight returns a row's weight.
func (s Sample) Weight(row int) float32 {
	if s.Weights == nil {
		return 1
	}
	return s.Weights[row]
}

func (s Sample) label(row int) int {
	if s.Labels == nil {
		return Likeliest(s.P[row*s.Classes:][:s.Classes])
	}
	return int(s.Labels[row])
}

// Tally scores the sample. Weights are scaled so that the largest is 1.
func (s Sample) Tally() *Tally {
	largest := float32(1)
	if len(s.Weights) > 0 {
		largest = max(slices.Max(s.Weights), math.SmallestNonzeroFloat32)
	}
	t := NewTally(s.Classes)
	for row, truth := range s.Truth {
		p, weight := s.P[row*s.Classes:][:s.Classes], float64(s.Weight(row))/float64(largest)
		t.AddClass(int(truth), s.label(row), weight)
		t.AddProbabilities(int(truth), p, weight)
	}
	return t
}

// Rank scores the ranking by one class's probability, and reads the recall at
// the given precision.
func (s Sample) Rank(positive int, precision float64) Ranked {
	keys := make([]uint64, len(s.Truth))
	for row, truth := range s.Truth {
		key := RankKey(s.P[row*s.Classes+positive], int(truth) == positive)
		keys[row] = uint64(key)<<32 | uint64(math.Float32bits(s.Weight(row)))
	}
	slices.Sort(keys)
	ranking := Ranking{Precision: precision}
	for _, key := range keys {
		ranking.AddKey(uint32(key>>32), float64(math.Float32frombits(uint32(key))))
	}
	return ranking.Scores()
}

// AUC returns the AUC of two classes, and of more the mean AUC of each against the rest.
func (s Sample) AUC() Score {
	if s.Classes == 2 {
		return s.Rank(1, 1).AUC
	}
	each := make([]Score, s.Classes)
	for class := range each {
		each[class] = s.Rank(class, 1).AUC
	}
	return Mean(each)
}
