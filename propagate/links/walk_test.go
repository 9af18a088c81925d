package links

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/propagate"
)

type step struct {
	from, to int
	weight   float64
}

func naiveSteps(p plain, w Walk) (steps []step) {
	for arc, weight := range p.arcs {
		if arc[0] == arc[1] {
			continue
		}
		if !w.Weighted {
			weight = 1
		}
		if w.Along != Backwards {
			steps = append(steps, step{arc[0], arc[1], weight})
		}
		if _, mutual := p.arcs[[2]int{arc[1], arc[0]}]; w.Along == Backwards || w.Along == BothWays && !mutual {
			steps = append(steps, step{arc[1], arc[0], weight})
		}
	}
	return steps
}

// naiveWalk sums the series over the lengths of paths, from first links up.
func naiveWalk(p plain, w Walk, restart []float64, first int) []float64 {
	steps, out, in, total := naiveSteps(p, w), make([]float64, p.nodes), make([]float64, p.nodes), 0.0
	for _, s := range steps {
		out[s.from] += s.weight
		in[s.to] += s.weight
	}
	for i, s := range steps {
		steps[i].weight /= [...]float64{Split: out[s.from], Mean: in[s.to], Symmetric: math.Sqrt(out[s.from] * in[s.to])}[w.Norm]
	}
	for _, x := range restart {
		total += math.Abs(x)
	}
	if restart = slices.Clone(restart); w.Norm == Split && total > 0 {
		for v := range restart {
			restart[v] /= total
		}
	}
	x, result := restart, make([]float64, p.nodes)
	for length := range 70 {
		next, stuck, share := make([]float64, p.nodes), 0.0, (1-w.Damping)*math.Pow(w.Damping, float64(length-first))
		for v := range x {
			if length >= first {
				result[v] += share * x[v]
			}
			if out[v] == 0 && w.Norm == Split {
				stuck += x[v]
			}
		}
		for _, s := range steps {
			next[s.to] += s.weight * x[s.from]
		}
		for v := range next {
			next[v] += stuck * restart[v]
		}
		x = next
	}
	return result
}

func TestWalkAgreesWithItsSeries(t *testing.T) {
	p, rng := randomGraph(2100, 6000), rand.New(rand.NewPCG(5, 6))
	const width = 6
	lanes, restart := make([][]float64, width), []float32(nil)
	for v := range p.nodes {
		row := []float32{float32(min(v%100, 1)), float32(rng.IntN(50) / 49), 0, 1e25 * rng.Float32(), float32(rng.NormFloat64()), 1e-25 * rng.Float32()}
		for lane, x := range row {
			lanes[lane] = append(lanes[lane], float64(x))
		}
		restart = append(restart, row...)
	}
	graphs := p.openBoth(t)
	for i := range 18 {
		w := Walk{Arcs: Arcs{Weighted: i%2 == 1}, Along: []Side{Forwards, Backwards, BothWays}[i/2%3], Norm: Norm(i / 6), Damping: 0.7, Tolerance: 1e-7, Truncate: []int{1, 3}}
		got := sameEverywhere(t, graphs, func(g *propagate.Graph) []float32 {
			scores, err := w.Run(t.Context(), g, columnOf(t, g, restart))
			check(t, err)
			return slices.Concat(valuesOf(t, g, scores.Column), valuesOf(t, g, scores.Truncated[0]), valuesOf(t, g, scores.Truncated[1]))
		})
		for j, first := range []int{0, 2, 4} {
			for lane := range width {
				want := naiveWalk(p, w, lanes[lane], first)
				slack := 1e-4 * max(slices.Max(want), -slices.Min(want))
				for v := range want {
					if x := got[(j*p.nodes+v)*width+lane]; !near(x, want[v], slack) {
						t.Fatalf("%+v from %d links: lane %d of node %d is %g, want %g", w, first, lane, v, x, want[v])
					}
				}
			}
		}
	}
}

func TestArrivalsLeaveOutTheRestart(t *testing.T) {
	g := plain{4, map[[2]int]float64{{0, 1}: 1, {1, 2}: 1}}.open(t, roomy)
	scores, err := Walk{Along: Forwards, Damping: 0.5, Tolerance: 1e-7, Arrivals: true}.Run(t.Context(), g, columnOf(t, g, []float32{8, 2, 0, 5}))
	check(t, err)
	// Node 1 gets half of 8, and node 2 half of that and of 2.
	for v, want := range []float64{0, 4, 3, 0} {
		if got := valuesOf(t, g, scores.Column)[v] * float32(scores.Lengths[0]); !near(got, want, 1e-5*want) {
			t.Errorf("%g arrives at node %d, want %g", got, v, want)
		}
	}
}
