package learn

import (
	"math"
	"slices"

	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// Affinity is how much likelier than chance linked nodes are to agree: a
// neighbour copies a node's class with this chance, and else is drawn at
// random. For two equal classes it is 2*beta - 1.
const (
	usualAffinity = 0.5  // assumed until some links say otherwise
	mostAffinity  = 0.98 // no link is believed blindly
)

// leastAffinity is the one below which a chance would be negative.
func leastAffinity(shares []float64) float64 { return -slices.Min(shares) / (1 - slices.Min(shares)) }

// copying returns the matrix that copies a class with some chance, and
// otherwise draws one by the shares.
func copying(chance float64, shares []float64) model.Matrix {
	m := make(model.Matrix, len(shares))
	for a := range m {
		for _, share := range shares {
			m[a] = append(m[a], float64((1-chance)*share))
		}
		m[a][a] += chance
	}
	return m
}

// symmetric estimates the paper's symmetric model from priors alone. If a prior
// is right beyond chance with probability r, the agreement beyond chance across
// a link is affinity * r^2, and across a path of two links affinity^2 * r^2.
func (p *pairs) symmetric() (reliability float64, shares []float64) {
	// A few links at these values stand in for what a small graph cannot tell.
	const guessWeight, usualReliability = 20, 0.7
	k := p.classes
	var links, agreeing float64
	atEnds := make([]float64, k)
	for _, ends := range p.Ends {
		for a := range k {
			row := ends[(k+a)*p.signs()+k:][:k]
			atEnds[a] += float64(propagate.Total(row)) + 1e-3
			links, agreeing = links+float64(propagate.Total(row)), agreeing+float64(row[a])
		}
	}
	shares = blend(p.Favoured, uniform(k), 1)
	if links == 0 {
		return usualReliability, shares
	}
	chance := 0.0
	for _, share := range normalised(atEnds) {
		chance += float64(share * share)
	}
	beyondChance := func(agreeing, all, guess float64) float64 {
		return ((agreeing-float64(all*chance))/(1-chance) + float64(guessWeight*guess)) / (all + guessWeight)
	}
	const guess = usualAffinity * usualReliability * usualReliability
	one, two := beyondChance(agreeing, links, guess), beyondChance(float64(p.Agreeing)/whole, float64(p.Paths)/whole, usualAffinity*guess)
	// The affinity is at least the agreement itself, since r is at most one.
	strength := min(max(two/math.Abs(one), math.Abs(one)), 0.9)
	if one == 0 {
		strength = 0
	}
	reliability = usualReliability
	if noise := 3 / math.Sqrt(links+guessWeight); math.Abs(one) > noise {
		reliability = min(math.Sqrt(math.Abs(one)/strength), 0.98)
	}
	return reliability, shares
}

// confusion estimates the chance that a prior favours each class, given the
// true one. Checked labels overrule what the priors say of themselves.
func (p *pairs) confusion() model.Matrix {
	const guessWeight = 10
	k := p.classes
	reliability, shares := p.symmetric()
	m := copying(reliability, shares)
	for a := range m {
		m[a] = blend(p.Believed[a*k:][:k], m[a], guessWeight*whole)
		m[a] = blend(p.Checked[a*k:][:k], m[a], guessWeight)
	}
	return m
}

// linkCounts is a table of pairs of signs, with what each sign says of a class.
type linkCounts struct {
	signs  int
	counts []float64
	// shows[a][s] is in proportion to the chance that a node of class a shows sign s.
	shows model.Matrix
}

// table sums the counts of some types, for the labels alone if confusion is nil.
func (p *pairs) table(types []int, confusion model.Matrix) linkCounts {
	k := p.classes
	l := linkCounts{signs: k, shows: model.Diagonal(k, 1)}
	if confusion != nil {
		l.signs = 2 * k
		for a := range k {
			l.shows[a] = append(l.shows[a], confusion[a]...)
		}
	}
	l.counts = make([]float64, l.signs*l.signs)
	for _, t := range types {
		for s := range l.signs {
			for u, count := range p.Ends[t][s*p.signs():][:l.signs] {
				l.counts[s*l.signs+u] += float64(count)
			}
		}
	}
	return l
}

// affinity returns the likeliest affinity between classes with these shares.
func (l linkCounts) affinity(shares []float64) float64 {
	const guessWeight = 8
	// lifts[i] is how much likelier a pair of signs is between copies than by chance, less one.
	var lifts, counts []float64
	shown := product([][]float64{shares}, l.shows)[0]
	for i, count := range l.counts {
		if s, u := i/l.signs, i%l.signs; count > 0 {
			copied := 0.0
			for a, share := range shares {
				copied += float64(share * l.shows[a][s] * l.shows[a][u])
			}
			lifts, counts = append(lifts, copied/(shown[s]*shown[u])-1), append(counts, count)
		}
	}
	k := float64(len(shares))
	same := usualAffinity + (1-usualAffinity)/k
	lifts, counts = append(lifts, k-1, -1), append(counts, guessWeight*same, guessWeight*(1-same))
	// The likelihood is concave, so its slope falls.
	low, high := mostAffinity*leastAffinity(shares), mostAffinity
	for range 40 {
		middle, slope := (low+high)/2, 0.0
		for i, lift := range lifts {
			slope += counts[i] * lift / (1 + float64(middle*lift))
		}
		if slope > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// joint estimates the chance of each pair of classes at the two ends of a link,
// by expectation-maximisation. The guess counts as so many links.
func (l linkCounts) joint(guess model.Matrix, weight float64) model.Matrix {
	k := len(guess)
	joint, transposed := guess, transpose(l.shows)
	steps := 1 // labels show their class, so there is nothing to iterate
	if l.signs > k {
		steps = min(max(2_000_000/(k*k*k), 1), 100)
	}
	for range steps {
		surprise := product(product(transposed, joint), l.shows)
		for s, row := range surprise {
			for u, expected := range row {
				row[u] = l.counts[s*l.signs+u] / expected
			}
		}
		next, total := product(product(l.shows, surprise), transposed), sum(l.counts)+weight
		for a, row := range next {
			for b := range row {
				row[b] = (float64(row[b]*joint[a][b]) + float64(weight*guess[a][b])) / total
			}
		}
		joint = next
	}
	return joint
}

// centred turns a joint distribution into the matrix of a link. It keeps how the
// classes attract each other, but not how many links each class has: a neighbour
// is weighed as one drawn from the shares, so that one at the base rate says nothing.
func centred(joint model.Matrix, shares []float64) model.Matrix {
	far := product([][]float64{slices.Repeat([]float64{1}, len(joint))}, joint)[0]
	m := make(model.Matrix, len(joint))
	for a, row := range joint {
		for b, chance := range row {
			m[a] = append(m[a], chance/far[b]*shares[b])
		}
		normalised(m[a])
	}
	return m
}

func product(x, y model.Matrix) model.Matrix {
	z := make(model.Matrix, len(x))
	for i, row := range x {
		z[i] = make([]float64, len(y[0]))
		for j, factor := range row {
			if factor == 0 {
				continue
			}
			for l, entry := range y[j] {
				z[i][l] += float64(factor * entry)
			}
		}
	}
	return z
}

func transpose(x model.Matrix) model.Matrix {
	z := make(model.Matrix, len(x[0]))
	for _, row := range x {
		for j, entry := range row {
			z[j] = append(z[j], entry)
		}
	}
	return z
}
