package analysis

import (
	"slices"

	"kith.example/kith.git/internal/exact"
)

// negligible is the chance below which the tail of a distribution is dropped.
const negligible = 1e-13

// mul rounds a product, which keeps the compiler from fusing it into a sum.
func mul(a, b float64) float64 { return float64(a * b) }

// logRatio returns log2(a/b), within Certain of zero. Zero over zero is no evidence.
func logRatio(a, b float64) float64 {
	switch {
	case a == b:
		return 0
	case a < b:
		return -logRatio(b, a)
	case mul(b, 1<<Certain) <= a:
		return Certain
	}
	return exact.Log2(a / b)
}

// logistic returns the chance that a field gives class 1 if classes are equally common.
func logistic(bits float64) float64 { return 1 / (1 + exact.Exp2(-bits)) }

// poisson is the law of a count, from the first value that is not negligible.
type poisson struct {
	first  int
	chance []float64
	upTo   []float64 // running sums of chance
}

// newPoisson works outwards from the mode by ratios, which cannot underflow.
func newPoisson(mean float64) poisson {
	p := poisson{first: int(mean), chance: []float64{1}}
	for term := 1.0; p.first > 0 && term > negligible; p.first-- {
		term = mul(term, float64(p.first)/mean)
		p.chance = append(p.chance, term)
	}
	slices.Reverse(p.chance)
	for term := 1.0; ; {
		if term = mul(term, mean/float64(p.last()+1)); !(term > negligible) {
			break
		}
		p.chance = append(p.chance, term)
	}
	p.upTo = make([]float64, len(p.chance))
	total := 0.0
	for i, term := range p.chance {
		total += term
		p.upTo[i] = total
	}
	for i := range p.chance {
		p.chance[i] /= total
		p.upTo[i] /= total
	}
	return p
}

func (p *poisson) last() int { return p.first + len(p.chance) - 1 }

// at returns the chance that the count is n.
func (p *poisson) at(n int) float64 {
	if n < p.first || n > p.last() {
		return 0
	}
	return p.chance[n-p.first]
}

// atMost returns the chance that the count is n or less.
func (p *poisson) atMost(n int) float64 {
	if n < p.first {
		return 0
	}
	return p.upTo[min(n, p.last())-p.first]
}

// leads returns the chance that the count exceeds an independent one by lead or more.
func (p *poisson) leads(other *poisson, lead int) float64 {
	sum := 0.0
	for i, chance := range p.chance {
		sum += mul(chance, other.atMost(p.first+i-lead))
	}
	return min(sum, 1)
}
