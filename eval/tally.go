package eval

import (
	"math"

	"kith.example/kith.git/internal/exact"
)

const (
	// unit is 1 in the fixed-point sums. It leaves room for 2^32 rows at a
	// mean loss of 32.
	unit = 1 << 26
	// leastProbability bounds the log loss of a row that was sure and wrong.
	leastProbability = 1e-15
	calibrationBins  = 10
)

func fixed(x float64) int64 { return int64(float64(x*unit) + 0.5) }

// Tally sums the metrics that need no ranking. Weights should average about 1.
type Tally struct {
	classes   int
	confusion []int64 // by true class, then predicted class
	// The rest covers only the rows that came with probabilities.
	weight, loss int64
	excess       [calibrationBins]int64 // probability claimed, less outcomes seen
}

// NewTally returns an empty Tally.
func NewTally(classes int) *Tally {
	return &Tally{classes: classes, confusion: make([]int64, classes*classes)}
}

// AddClass counts a row's predicted class.
func (t *Tally) AddClass(truth, predicted int, weight float64) {
	t.confusion[truth*t.classes+predicted] += fixed(weight)
}

// AddProbabilities counts a row's probabilities, one for each class.
func (t *Tally) AddProbabilities(truth int, p []float32, weight float64) {
	t.weight += fixed(weight)
	t.loss += fixed(weight * -exact.Log(min(max(float64(p[truth]), leastProbability), 1)))
	claimed := 1
	if len(p) != 2 {
		claimed = Likeliest(p)
	}
	claim := float64(p[claimed])
	excess := fixed(weight * claim)
	if claimed == truth {
		excess -= fixed(weight)
	}
	t.excess[min(max(int(claim*calibrationBins), 0), calibrationBins-1)] += excess
}

// Likeliest returns the class of the highest probability; of equals, the first.
func Likeliest(p []float32) int {
	best := 0
	for class := range p {
		if p[class] > p[best] {
			best = class
		}
	}
	return best
}

// Confusion returns the weight of the rows by true class, then predicted class.
func (t *Tally) Confusion() [][]float64 {
	rows := make([][]float64, t.classes)
	for truth := range rows {
		rows[truth] = make([]float64, t.classes)
		for predicted := range rows[truth] {
			rows[truth][predicted] = float64(t.confusion[truth*t.classes+predicted]) / unit
		}
	}
	return rows
}

func (t *Tally) total() (sum int64) {
	for _, cell := range t.confusion {
		sum += cell
	}
	return sum
}

// Accuracy returns the share of rows whose predicted class is the true one.
func (t *Tally) Accuracy() Score {
	var right int64
	for class := range t.classes {
		right += t.confusion[class*t.classes+class]
	}
	return ratio(float64(right), float64(t.total()))
}

// ClassScores are the scores of one class against all others.
type ClassScores struct {
	Support           float64 `json:"support"` // weight of the rows truly in the class
	Precision         Score   `json:"precision"`
	Recall            Score   `json:"recall"`
	F1                Score   `json:"f1"`
	FalsePositiveRate Score   `json:"false_positive_rate"`
}

// Classes returns the scores of each class. F1 is undefined only for a class
// that is neither true of any row nor predicted for any.
func (t *Tally) Classes() []ClassScores {
	scores, total := make([]ClassScores, t.classes), t.total()
	for class := range scores {
		var actual, predicted int64
		for other := range t.classes {
			actual += t.confusion[class*t.classes+other]
			predicted += t.confusion[other*t.classes+class]
		}
		hits := t.confusion[class*t.classes+class]
		scores[class] = ClassScores{
			Support:           float64(actual) / unit,
			Precision:         ratio(float64(hits), float64(predicted)),
			Recall:            ratio(float64(hits), float64(actual)),
			F1:                ratio(float64(2*hits), float64(actual+predicted)),
			FalsePositiveRate: ratio(float64(predicted-hits), float64(total-actual)),
		}
	}
	return scores
}

// MacroF1 returns the mean F1 of the classes that have one.
func (t *Tally) MacroF1() Score {
	var each []Score
	for _, class := range t.Classes() {
		each = append(each, class.F1)
	}
	return Mean(each)
}

// LogLoss returns the mean of -ln p(true class).
func (t *Tally) LogLoss() Score { return ratio(float64(t.loss), float64(t.weight)) }

// CalibrationError returns the mean gap between a probability and how often it
// comes true, over ten bins of equal width. The probability is that of the
// second class if there are two, and else that of the likeliest.
func (t *Tally) CalibrationError() Score {
	var gap float64
	for _, excess := range t.excess {
		gap += math.Abs(float64(excess))
	}
	return ratio(gap, float64(t.weight))
}
