package learn

import (
	"math"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// scored holds what a run made of held-back nodes, in rows of propagate.Width.
type scored struct {
	classes    int
	own, heard []float32
	// targets has a likelihood for each node and class, of what was hidden: one
	// for its label and zero for the others, or that of its prior.
	targets []float32
	weights []float64
}

// evidence returns what some row says for a class.
func evidence(rows []float32, classes, node, class int) float64 {
	if classes == 2 {
		return float64(rows[node]) * float64(class)
	}
	return float64(rows[node*propagate.Width(classes)+class])
}

// believe fills p with a node's probabilities.
func (s *scored) believe(p []float64, c *model.Calibration, node int) {
	for class := range p {
		p[class] = float64(c.Own*evidence(s.own, s.classes, node, class)) + float64(c.Links*evidence(s.heard, s.classes, node, class)) + c.Bias[class]
	}
	top := slices.Max(p)
	for class, score := range p {
		if p[class] = 1; score < top {
			p[class] = exact.Exp2(score - top)
		}
	}
	normalised(p)
}

// losses returns each node's weighted log loss, in bits.
func (s *scored) losses(c *model.Calibration) []float64 {
	// Labels have mistakes too, so no single node may cost more than this chance.
	const leastChance = 1e-9
	losses, p := make([]float64, len(s.weights)), make([]float64, s.classes)
	for node, weight := range s.weights {
		s.believe(p, c, node)
		chance := leastChance
		for class, target := range s.targets[node*s.classes:][:s.classes] {
			chance += float64(p[class] * float64(target))
		}
		losses[node] = -weight * exact.Log2(chance)
	}
	return losses
}

// asIs is the calibration that changes nothing.
func asIs(shares []float64) *model.Calibration {
	c := &model.Calibration{Own: 1, Links: 1}
	for _, share := range shares {
		c.Bias = append(c.Bias, exact.Log2(share))
	}
	return c
}

func calibrationOf(x []float64) *model.Calibration {
	return &model.Calibration{Own: x[0], Links: x[1], Bias: x[2:]}
}

// calibrate fits the two slopes and the biases to labels by Newton's method. It
// leans on the model as it is, which matters only where labels are few.
func (s *scored) calibrate(shares []float64, start *model.Calibration) *model.Calibration {
	const leastSlope = 1e-4 // evidence never counts against its class
	centre := append([]float64{1, 1}, asIs(shares).Bias...)
	pull := append([]float64{1, 0.25}, slices.Repeat([]float64{1}, s.classes)...)
	cost := func(x []float64) float64 {
		total := sum(s.losses(calibrationOf(x)))
		for i := range x {
			total += float64(pull[i] / 2 * (x[i] - centre[i]) * (x[i] - centre[i]))
		}
		return total
	}
	// Starting from timid slopes keeps Newton's steps out of the flat tails.
	x := append([]float64{0.5, leastSlope}, centre[2:]...)
	now := cost(x)
	if start != nil {
		if warm := append([]float64{start.Own, start.Links}, start.Bias...); cost(warm) < now {
			x, now = warm, cost(warm)
		}
	}
	for range 25 {
		gradient, hessian := s.derivatives(calibrationOf(x))
		for i := range x {
			gradient[i] += float64(pull[i] * (x[i] - centre[i]))
			hessian[i][i] += pull[i]
			if i < 2 && x[i] <= leastSlope && gradient[i] > 0 {
				hessian[i][i] += 1e30 // stays at its bound
			}
		}
		step, before := solve(hessian, gradient), now
		for size := 1.0; size > 1e-3; size /= 4 {
			next := slices.Clone(x)
			for i := range next {
				next[i] -= float64(size * step[i])
			}
			next[0], next[1] = max(next[0], leastSlope), max(next[1], leastSlope)
			if c := cost(next); c < now {
				x, now = next, c
				break
			}
		}
		if before-now < 1e-4*now {
			break
		}
	}
	return calibrationOf(x)
}

// derivatives returns those of the summed loss, by the slopes and then the biases.
func (s *scored) derivatives(c *model.Calibration) (gradient []float64, hessian model.Matrix) {
	n := 2 + s.classes
	gradient, hessian = make([]float64, n), make(model.Matrix, n)
	for i := range hessian {
		hessian[i] = make([]float64, n)
	}
	p, slopes := make([]float64, s.classes), [2][]float32{s.own, s.heard}
	for node, weight := range s.weights {
		s.believe(p, c, node)
		var mean [2]float64
		for class, chance := range p {
			for i, rows := range slopes {
				mean[i] += float64(chance * evidence(rows, s.classes, node, class))
			}
		}
		for class, chance := range p {
			miss, curve := float64(weight*(chance-float64(s.targets[node*s.classes+class]))), float64(weight*chance*math.Ln2)
			x := [2]float64{evidence(s.own, s.classes, node, class) - mean[0], evidence(s.heard, s.classes, node, class) - mean[1]}
			row := hessian[2+class]
			for i := range x {
				gradient[i] += float64(miss * x[i])
				row[i] += float64(curve * x[i])
				for j := range i + 1 {
					hessian[i][j] += float64(curve * x[i] * x[j])
				}
			}
			gradient[2+class] += miss
			row[2+class] += curve
			for other, rival := range p[:class+1] {
				row[2+other] -= float64(curve * rival)
			}
		}
	}
	return gradient, hessian
}

// solve returns x with m x = b, by Cholesky's method. It reads and overwrites
// the lower half of m. A library's would round differently on each CPU.
func solve(m model.Matrix, b []float64) []float64 {
	x := slices.Clone(b)
	for i, row := range m {
		for j := range i + 1 {
			for l := range j {
				row[j] -= float64(row[l] * m[j][l])
			}
			if j < i {
				row[j] /= m[j][j]
				x[i] -= float64(row[j] * x[j])
			}
		}
		row[i] = math.Sqrt(max(row[i], 1e-12))
		x[i] /= row[i]
	}
	for i := len(x) - 1; i >= 0; i-- {
		for j := i + 1; j < len(x); j++ {
			x[i] -= float64(m[j][i] * x[j])
		}
		x[i] /= m[i][i]
	}
	return x
}
