package eval_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/eval"
)

func Example() {
	s := eval.Sample{Classes: 2}
	for row, spam := range []float32{0.1, 0.4, 0.35, 0.8} {
		s.Add(row/2, []float32{1 - spam, spam})
	}
	fmt.Println(s.Tally().Accuracy(), s.AUC(), s.Rank(1, 0.9).Recall)
	// Output: 0.7500 0.7500 0.5000
}

func near(t *testing.T, what string, got eval.Score, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) < 1e-6) {
		t.Errorf("%s = %v, want %v", what, float64(got), want)
	}
}

// tied returns a sample of two classes in which most scores are tied.
func tied(seed uint64) eval.Sample {
	random, s := rand.New(rand.NewPCG(seed, 0)), eval.Sample{Classes: 2}
	for row := range 90 {
		truth := row % 3 / 2
		p := float32(random.IntN(12)+5*truth) / 16
		s.Add(truth, []float32{1 - p, p})
	}
	return s
}

func TestRankAgainstAllPairs(t *testing.T) {
	for seed := range uint64(20) {
		s := tied(seed)
		var scores [2][]float32
		for row, truth := range s.Truth {
			scores[truth] = append(scores[truth], s.P[2*row+1])
		}
		wins := [2][]float64{make([]float64, 60), make([]float64, 30)}
		var auc, precisions, recall, variance float64
		for i, p := range scores[1] {
			var reached [2]float64
			for j, n := range scores[0] {
				win := 0.5
				if p != n {
					win = max(0, math.Copysign(1, float64(p-n)))
				}
				auc += win / 1800
				wins[1][i] += win / 60
				wins[0][j] += win / 30
			}
			for row, truth := range s.Truth {
				if s.P[2*row+1] >= p {
					reached[truth]++
				}
			}
			precision := reached[1] / (reached[0] + reached[1])
			precisions += precision / 30
			if precision >= 0.6 {
				recall = max(recall, reached[1]/30)
			}
		}
		for _, side := range wins {
			for _, w := range side {
				variance += (w - auc) * (w - auc) / float64(len(side)*(len(side)-1))
			}
		}
		got := s.Rank(1, 0.6)
		near(t, "AUC", got.AUC, auc)
		near(t, "its error", got.AUCError, math.Sqrt(variance))
		near(t, "average precision", got.AveragePrecision, precisions)
		near(t, "recall", got.Recall, recall)
	}
}

func TestTally(t *testing.T) {
	s := eval.Sample{Classes: 4, Truth: []int32{0, 0, 1, 2}, P: []float32{
		0.75, 0.25, 0, 0,
		0.25, 0.75, 0, 0,
		0, 1, 0, 0,
		0.5, 0.5, 0, 0,
	}}
	tally := s.Tally()
	near(t, "accuracy", tally.Accuracy(), 0.5)
	near(t, "macro F1", tally.MacroF1(), (0.5+2.0/3+0)/3)
	near(t, "log loss", tally.LogLoss(), -math.Log(0.75*0.25*1e-15)/4)
	near(t, "calibration error", tally.CalibrationError(), (0.5+0.5)/4)
	if got := tally.Confusion()[2]; !slices.Equal(got, []float64{1, 0, 0, 0}) {
		t.Errorf("third row of the confusion matrix = %v", got)
	}
	text, err := json.Marshal(tally.Classes()[2])
	if want := `{"support":1,"precision":null,"recall":0,"f1":0,"false_positive_rate":0}`; err != nil || string(text) != want {
		t.Fatalf("got %s, %v", text, err)
	}
	var back eval.ClassScores
	if err := json.Unmarshal(text, &back); err != nil || back.Precision.Defined() || !back.F1.Defined() {
		t.Errorf("read back as %v, %v", back, err)
	}
}

func TestWeightIsRepetition(t *testing.T) {
	weighted, repeated := tied(1), eval.Sample{Classes: 2}
	for row, truth := range weighted.Truth {
		weighted.Weights = append(weighted.Weights, float32(row%4))
		for range row % 4 {
			repeated.Add(int(truth), weighted.P[2*row:][:2])
		}
	}
	near(t, "AUC", weighted.AUC(), float64(repeated.AUC()))
	near(t, "average precision", weighted.Rank(1, 1).AveragePrecision, float64(repeated.Rank(1, 1).AveragePrecision))
	near(t, "macro F1", weighted.Tally().MacroF1(), float64(repeated.Tally().MacroF1()))
	near(t, "log loss", weighted.Tally().LogLoss(), float64(repeated.Tally().LogLoss()))
	near(t, "calibration error", weighted.Tally().CalibrationError(), float64(repeated.Tally().CalibrationError()))
}

func TestUndefined(t *testing.T) {
	empty, oneClass := eval.Sample{Classes: 2}, eval.Sample{Classes: 2, Truth: []int32{0}, P: []float32{1, 0}}
	ranked := oneClass.Rank(1, 0.9)
	for i, s := range []eval.Score{empty.Tally().Accuracy(), empty.Tally().MacroF1(), empty.Tally().LogLoss(), empty.AUC(),
		ranked.AUC, ranked.AUCError, ranked.AveragePrecision, ranked.Recall, ranked.Threshold} {
		if s.Defined() {
			t.Errorf("score %d = %v", i, s)
		}
	}
}
