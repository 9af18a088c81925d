package analysis

import (
	"cmp"
	"math"
	"slices"
)

// The resolution of a density. Finer settings move predictions by a few 1e-4.
const (
	maxValues        = 48      // different values of a message
	sumWork          = 300_000 // pairs of atoms that the sum of a node's messages should cost
	minBins, maxBins = 384, 4096
	maxCounts        = 384 // atoms for the messages of one value
)

// atom is a point on the line and its mass in each class.
type atom struct {
	at   float64
	mass [2]float64
}

// density is a distribution for each class, in rising order. Both classes share
// the same atoms, or else a cut could tell them apart by the rounding alone.
type density []atom

// nothing is the density of a sum without terms.
var nothing = density{{0, [2]float64{1, 1}}}

// tidy sorts atoms and joins those that differ by rounding alone, so that no cut parts them.
func tidy(atoms []atom) density {
	slices.SortStableFunc(atoms, func(a, b atom) int { return cmp.Compare(a.at, b.at) })
	d := atoms[:0]
	for _, a := range atoms {
		if n := len(d) - 1; n >= 0 && a.at-d[n].at < 1e-9 {
			d[n].mass = [2]float64{d[n].mass[0] + a.mass[0], d[n].mass[1] + a.mass[1]}
		} else if a.mass[0]+a.mass[1] > negligible {
			d = append(d, a)
		}
	}
	return d
}

// bin merges atoms into one at their centre of mass. An atom that is alone keeps
// its exact place, which matters because few kinds of message give a lattice.
type bin struct{ moment, mass0, mass1 float64 }

func (b *bin) add(at, mass0, mass1 float64) {
	b.moment += mul(at, mass0+mass1)
	b.mass0 += mass0
	b.mass1 += mass1
}

func centres(bins []bin) density {
	d := make(density, 0, len(bins))
	for _, b := range bins {
		if mass := b.mass0 + b.mass1; mass > negligible {
			d = append(d, atom{b.moment / mass, [2]float64{b.mass0, b.mass1}})
		}
	}
	return d
}

// plus returns the density of the sum of two independent variables, held within
// limit of zero, in at most n atoms.
func (d density) plus(other density, limit float64, n int) density {
	clamp := func(x float64) float64 { return max(-limit, min(limit, x)) }
	low, high := clamp(d[0].at+other[0].at), clamp(d[len(d)-1].at+other[len(other)-1].at)
	scale := float64(n-1) / max(high-low, 1e-9)
	sum := make([]bin, n)
	for _, a := range other {
		for i := range d {
			b := &d[i]
			at := a.at + b.at
			if at > limit || at < -limit {
				at = clamp(at)
			}
			sum[max(0, min(n-1, int(mul(at-low, scale)+0.5)))].add(at, mul(a.mass[0], b.mass[0]), mul(a.mass[1], b.mass[1]))
		}
	}
	return centres(sum)
}

// coarsen merges message values down to maxValues. Bins narrow towards zero,
// where most messages lie while evidence is scarce.
func (d density) coarsen() density {
	if len(d) <= maxValues {
		return d
	}
	largest := max(-d[0].at, d[len(d)-1].at)
	merged := make([]bin, maxValues)
	for _, a := range d {
		place := math.Copysign(math.Sqrt(math.Abs(a.at)/largest), a.at)
		merged[min(maxValues-1, int(mul(place+1, maxValues/2)))].add(a.at, a.mass[0], a.mass[1])
	}
	return centres(merged)
}

// repeated returns the density of a value times a Poisson count whose mean is its mass.
func (a atom) repeated() density {
	count0, count1 := newPoisson(a.mass[0]), newPoisson(a.mass[1])
	var d density
	for n := min(count0.first, count1.first); n <= max(count0.last(), count1.last()); n++ {
		if mass := [2]float64{count0.at(n), count1.at(n)}; mass != [2]float64{} {
			d = append(d, atom{mul(float64(n), a.at), mass})
		}
	}
	if a.at < 0 {
		slices.Reverse(d)
	}
	if len(d) > maxCounts {
		return d.plus(nothing, math.Inf(1), maxCounts)
	}
	return d
}

// compound returns the density of a sum of messages, given each value and, as
// its mass, the mean of its Poisson count.
func compound(values []atom) density {
	var terms []density
	atoms := 1
	for _, value := range tidy(values).coarsen() {
		term := value.repeated()
		terms, atoms = append(terms, term), atoms+len(term)
	}
	// Narrow terms go first, while the bins are still fine enough to tell them apart.
	width := func(d density) float64 { return d[len(d)-1].at - d[0].at }
	slices.SortStableFunc(terms, func(a, b density) int { return cmp.Compare(width(a), width(b)) })
	sum := nothing
	for _, term := range terms {
		sum = sum.plus(term, math.Inf(1), max(minBins, min(maxBins, sumWork/atoms)))
	}
	return sum
}

// fields is the distribution of the field, ready for cutting.
type fields struct {
	at    []float64    // in rising order
	below [][2]float64 // below[i][a] is the chance in class a of a field before at[i]; one longer than at
}

func newFields(d density) *fields {
	f := &fields{make([]float64, len(d)), make([][2]float64, len(d)+1)}
	for i, a := range d {
		f.at[i], f.below[i+1] = a.at, [2]float64{f.below[i][0] + a.mass[0], f.below[i][1] + a.mass[1]}
	}
	total := f.below[len(d)]
	for i, below := range f.below {
		f.below[i] = [2]float64{below[0] / total[0], below[1] / total[1]}
	}
	return f
}

// rank returns the number of atoms that do not exceed a cut.
func (f *fields) rank(cut float64) int {
	i, found := slices.BinarySearch(f.at, cut)
	if found {
		i++
	}
	return i
}

// between returns each class's chance of the atoms from i up to but without j.
func (f *fields) between(i, j int) [2]float64 {
	return [2]float64{f.below[j][0] - f.below[i][0], f.below[j][1] - f.below[i][1]}
}

// wrong returns the error of naming class 1 from atom i on, with classes weighted as given.
func (f *fields) wrong(i int, weight []float64) float64 {
	return mul(weight[0], 1-f.below[i][0]) + mul(weight[1], f.below[i][1])
}
