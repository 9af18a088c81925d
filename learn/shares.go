package learn

import (
	"maps"
	"slices"
	"strings"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate"
)

// normalised scales weights to a sum of one, in place.
func normalised(weights []float64) []float64 {
	total := sum(weights)
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

func sum(x []float64) (total float64) {
	for _, term := range x {
		total += term
	}
	return total
}

// blend returns the shares of some counts, to which a guess adds weight more.
func blend(counts []int64, guess []float64, weight float64) []float64 {
	shares := make([]float64, len(counts))
	for i, count := range counts {
		shares[i] = float64(count) + float64(weight*guess[i])
	}
	return normalised(shares)
}

func uniform(classes int) []float64 { return slices.Repeat([]float64{1 / float64(classes)}, classes) }

// priorShares returns the mean prior.
func (t *Task) priorShares() []float64 {
	shares := t.Evidence.SoftTotals()
	for class, count := range t.Evidence.Hard {
		shares[class] += float64(count) + 0.5
	}
	return normalised(shares)
}

// shares estimates each class's share of all nodes: from the checked labels, as
// far as there are some of every class, and otherwise from the priors. Assumed
// labels are no sample of the nodes, so they do not count.
func (t *Task) shares(p *pairs) (shares []float64, source string, err error) {
	e, k := t.Evidence, len(t.Evidence.Classes)
	shares, source = uniform(k), "equal, for want of labels of every class"
	weight := float64(k)
	if propagate.Total(p.Favoured) > 0 {
		shares, source = t.priorShares(), "from the priors"
		if e.SoftPriors == 0 {
			_, shares = p.symmetric()
		}
		weight = min(float64(propagate.Total(p.Favoured)), 5*weight)
	}
	if slices.Min(e.Given) > 0 {
		shares, source = blend(e.Given, shares, weight), "from the labels"
	}
	if len(t.BaseRates) > 0 {
		shares, err = t.withBaseRates(shares)
		source = "from --base-rate"
	}
	return shares, source, err
}

// withBaseRates sets the shares that the user gave. The other classes divide
// the rest as they did before.
func (t *Task) withBaseRates(shares []float64) ([]float64, error) {
	classes := t.Evidence.Classes
	given, others := make([]float64, len(classes)), slices.Clone(shares)
	for _, name := range slices.Sorted(maps.Keys(t.BaseRates)) {
		class := slices.IndexFunc(classes, func(c string) bool { return strings.EqualFold(c, name) })
		if class < 0 {
			return nil, fault.Usage.Errorf("--base-rate names the class %q; the classes are %s", name, strings.Join(classes, ", "))
		}
		given[class], others[class] = t.BaseRates[name], 0
	}
	const slack = 0.0015 // lets a person write a third as 0.333
	rest := 1 - sum(given)
	if sum(others) == 0 && rest > -slack && rest < slack {
		return normalised(given), nil
	}
	if sum(others) == 0 || rest <= 0 {
		return nil, fault.Usage.Errorf("the base rates add up to %.4g; those of all classes must add up to 1, and those of some to less", sum(given))
	}
	for class, share := range normalised(others) {
		given[class] += float64(rest * share)
	}
	return given, nil
}
