package eval

import (
	"math"
	"math/rand/v2"
	"testing"
)

// crossed has predictions that are right with a chance of 0.8. Each is repeated within its group.
func crossed(groups, repeats int) Crossed {
	rng, c := rand.New(rand.NewPCG(1, 2)), Crossed{Sample: Sample{Classes: 2}}
	for group := range groups {
		p, truth := rng.Float32(), 0
		if p > 0.5 != (rng.Float64() < 0.2) {
			truth = 1
		}
		for range repeats {
			c.Add(truth, []float32{1 - p, p})
			c.Folds, c.Groups = append(c.Folds, uint8(group%3)), append(c.Groups, int32(group))
		}
	}
	return c
}

func TestIntervalsAgreeWithTheFormulas(t *testing.T) {
	const groups = 4000
	c := crossed(groups, 1)
	m := c.Jackknife(1).Estimates()
	for name, pair := range map[string][2]Score{
		"accuracy": {m.Accuracy.High - m.Accuracy.Low, Score(4 * math.Sqrt(0.8*0.2/groups))},
		"AUC":      {m.AUC.High - m.AUC.Low, 4 * c.Rank(1, 1).AUCError},
	} {
		if ratio := pair[0] / pair[1]; !(ratio > 0.75 && ratio < 1.3) {
			t.Errorf("the interval of the %s is %v wide, want about %v", name, pair[0], pair[1])
		}
	}
	if repeated := crossed(groups, 3).Jackknife(1).Estimates(); math.Abs(float64(repeated.AUC.Low-m.AUC.Low)) > 1e-9 {
		t.Errorf("repeats within groups move the interval from %v to %v", m.AUC, repeated.AUC)
	}
}

func TestFoldsAreRankedApart(t *testing.T) {
	c := crossed(300, 1)
	before := c.Jackknife(1)
	for row, fold := range c.Folds {
		c.P[2*row+1] /= float32(int(1) << fold)
	}
	if gap := c.Jackknife(1).AUCGap(before); gap != (Estimate{}) {
		t.Errorf("scaling each fold's scores changes the AUC by %v", gap)
	}
}
