package exact

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAgreesWithMath(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		x := 80*rng.Float64() - 40
		y := math.Exp(x)
		for name, pair := range map[string][2]float64{
			"Exp": {Exp(x), y}, "Log": {Log(y), math.Log(y)}, "Pow": {Pow(y, 0.37), math.Pow(y, 0.37)},
		} {
			if math.Abs(pair[0]/pair[1]-1) > 2e-14 {
				t.Fatalf("%s at %v: got %v, want %v", name, x, pair[0], pair[1])
			}
		}
	}
}

func TestEdges(t *testing.T) {
	inf := math.Inf(1)
	for i, pair := range [][2]float64{
		{Exp(0), 1}, {Exp(-inf), 0}, {Exp(inf), inf}, {Exp2(-1074), 5e-324}, {Exp2(10), 1024},
		{Log(1), 0}, {Log(0), -inf}, {Log(inf), inf}, {Log2(8), 3}, {Pow(0, 0), 1}, {Pow(0, 2), 0},
	} {
		if pair[0] != pair[1] {
			t.Errorf("case %d: got %v, want %v", i, pair[0], pair[1])
		}
	}
}
