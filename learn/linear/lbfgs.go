package linear

import "slices"

// The minimiser is written here because gonum's sums depend on the CPU.
const (
	remembered = 4
	maxSteps   = 100
	tolerance  = 3e-5 // the relative gain at which a step is the last
)

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}

func addScaled(to []float64, factor float64, from []float64) {
	to = to[:len(from)]
	for i, x := range from {
		to[i] += float64(factor * x)
	}
}

// change is a step and what it did to the gradient.
type change struct {
	step, turn []float64
	product    float64
}

// minimise moves x to the minimum of a convex function by L-BFGS. Scales are a
// guess at the diagonal of the inverse Hessian.
func minimise(x, scales []float64, f func(x, gradient []float64) (float64, error)) error {
	gradient, direction := make([]float64, len(x)), make([]float64, len(x))
	value, err := f(x, gradient)
	if err != nil {
		return err
	}
	var history []change
	for range maxSteps {
		descend(direction, gradient, scales, history)
		slope := dot(direction, gradient)
		if !(slope < 0) {
			return nil
		}
		var c change
		if len(history) < remembered {
			c = change{step: make([]float64, len(x)), turn: make([]float64, len(x))}
		} else {
			c, history = history[0], history[1:]
		}
		// The change first holds the point tried and its gradient.
		next, length := 0.0, 1.0
		for ; ; length /= 4 {
			if length < 1e-9 {
				return nil
			}
			copy(c.step, x)
			addScaled(c.step, length, direction)
			if next, err = f(c.step, c.turn); err != nil {
				return err
			}
			if next <= value+float64(1e-4*length*slope) {
				break
			}
		}
		for i := range x {
			x[i], c.step[i] = c.step[i], c.step[i]-x[i]
			gradient[i], c.turn[i] = c.turn[i], c.turn[i]-gradient[i]
		}
		if len(history) > 0 && value-next <= tolerance*next {
			return nil
		}
		if value, c.product = next, dot(c.step, c.turn); c.product > 0 {
			history = append(history, c)
		}
	}
	return nil
}

// descend finds the direction of the next step by the two-loop recursion.
func descend(direction, gradient, scales []float64, history []change) {
	clear(direction)
	addScaled(direction, -1, gradient)
	var alphas [remembered]float64
	for i, c := range slices.Backward(history) {
		alphas[i] = dot(c.step, direction) / c.product
		addScaled(direction, -alphas[i], c.turn)
	}
	factor := 1.0
	if len(history) > 0 {
		last, squares := history[len(history)-1], 0.0
		for i, turn := range last.turn {
			squares += float64(turn * turn * scales[i])
		}
		factor = last.product / squares
	}
	for i := range direction {
		direction[i] *= factor * scales[i]
	}
	for i, c := range history {
		addScaled(direction, alphas[i]-dot(c.turn, direction)/c.product, c.step)
	}
}
