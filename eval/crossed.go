package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// blocks is the number of parts that the jackknife leaves out in turn.
const blocks = 50

// Crossed is a sample whose every row was predicted with its own fold hidden.
type Crossed struct {
	Sample
	Folds []uint8
	// Groups numbers, from 0 up, the sets of rows that are not independent of each other.
	Groups []int32
}

// Estimate is a score with an interval of two standard errors to each side,
// cut to the values that the score can take.
type Estimate struct {
	Value Score `json:"value"`
	Low   Score `json:"low"`
	High  Score `json:"high"`
}

// String gives the value and the longer side of the interval.
func (e Estimate) String() string {
	if !e.Low.Defined() {
		return strings.Replace(fmt.Sprintf("%.3f", e.Value), "NaN", "-", 1)
	}
	return fmt.Sprintf("%.3f ±%.3f", e.Value, max(e.High-e.Value, e.Value-e.Low))
}

// Metrics holds something for each score of a comparison. The first five are
// those of the positive class or, where there is none, means over the classes.
type Metrics[T any] struct {
	AUC               T `json:"auc"`
	F1                T `json:"f1"`
	Precision         T `json:"precision"`
	Recall            T `json:"recall"`
	FalsePositiveRate T `json:"false_positive_rate"`
	Accuracy          T `json:"accuracy"`
	CalibrationError  T `json:"calibration_error"`
	LogLoss           T `json:"log_loss"`
}

func (m *Metrics[T]) fields() []*T {
	return []*T{&m.AUC, &m.F1, &m.Precision, &m.Recall, &m.FalsePositiveRate, &m.Accuracy, &m.CalibrationError, &m.LogLoss}
}

// Jackknife holds the scores of a whole sample, and then those with each block of its groups left out.
type Jackknife []Metrics[Score]

// Jackknife scores the sample. A negative class says that none is the positive.
func (c Crossed) Jackknife(positive int) (j Jackknife) {
	for block := int32(-1); block <= min(slices.Max(c.Groups), blocks-1); block++ {
		kept := func(row int) bool { return c.Groups[row]%blocks != block }
		// Each fold had a model of its own, and two models' scores do not rank alike.
		aucs := make([]Score, int(slices.Max(c.Folds))+1)
		for fold := range aucs {
			part := c.rows(func(row int) bool { return int(c.Folds[row]) == fold && kept(row) })
			if positive < 0 {
				aucs[fold] = part.AUC()
			} else {
				aucs[fold] = part.Rank(positive, 1).AUC
			}
		}
		tally := c.rows(kept).Tally()
		classes := tally.Classes()
		if positive >= 0 {
			classes = classes[positive : positive+1]
		}
		var each [4][]Score
		for _, class := range classes {
			for i, score := range [...]Score{class.F1, class.Precision, class.Recall, class.FalsePositiveRate} {
				each[i] = append(each[i], score)
			}
		}
		j = append(j, Metrics[Score]{
			Mean(aucs), Mean(each[0]), Mean(each[1]), Mean(each[2]), Mean(each[3]), tally.Accuracy(), tally.CalibrationError(), tally.LogLoss(),
		})
	}
	return j
}

func (s Sample) rows(wanted func(row int) bool) Sample {
	part := Sample{Classes: s.Classes}
	for row, truth := range s.Truth {
		if wanted(row) {
			part.Add(int(truth), s.P[row*s.Classes:][:s.Classes])
			part.Weights, part.Labels = append(part.Weights, s.Weight(row)), append(part.Labels, int32(s.label(row)))
		}
	}
	return part
}

// Estimates returns every score with its interval.
func (j Jackknife) Estimates() (m Metrics[Estimate]) {
	for i, field := range m.fields() {
		most := Score(1)
		if field == &m.LogLoss {
			most = Score(math.Inf(1))
		}
		*field = j.estimate(0, most, func(block int) Score { return *j[block].fields()[i] })
	}
	return m
}

// AUCGap returns by how much the AUC exceeds that of other predictions for the
// same rows. Luck in the choice of rows cancels, so the interval is narrower than either AUC's.
func (j Jackknife) AUCGap(other Jackknife) Estimate {
	return j.estimate(-1, 1, func(block int) Score { return j[block].AUC - other[block].AUC })
}

// estimate gives no interval if leaving out some block leaves the score undefined.
func (j Jackknife) estimate(least, most Score, score func(block int) Score) Estimate {
	without := make([]Score, len(j)-1)
	for block := range without {
		without[block] = score(1 + block)
	}
	mean, n, squares := Mean(without), float64(len(without)), 0.0
	for _, s := range without {
		squares += float64((s - mean) * (s - mean))
	}
	value, margin := score(0), Score(2*math.Sqrt(squares*(n-1)/n))
	return Estimate{value, max(value-margin, least), min(value+margin, most)}
}
