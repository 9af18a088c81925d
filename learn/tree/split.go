package tree

import (
	"math/bits"
	"slices"
)

const (
	// unit is 1 in the fixed-point sums. Weights average 1, so those of
	// sample.MaxRows rows stay below oneRow.
	unit = 1 << 16
	// A mass is a count of rows in the high bits and their weight in the low.
	oneRow = 1 << 40
	// denseLanes is the length of a gradient that is not confined to one lane.
	denseLanes = 4
	// categoryPull is the weight of the node's mean in a category's, when
	// categories are put in order. It keeps rare ones away from both ends.
	categoryPull = 10 * unit
)

func fixed(x float64) int64       { return int64(x * unit) }
func rowsOf(mass int64) int       { return int(mass / oneRow) }
func weightOf(mass int64) float64 { return float64(mass & (oneRow - 1)) }

// item is a row in a growing tree.
type item struct {
	row, at uint32 // at is where its first column lies in the tiles
	mass    int64
	// Its gradient is either one value in one lane, or dense.
	gradient int64
	lane     uint32
	dense    [denseLanes]int32
}

// split is a way to part the rows of a node.
type split struct {
	column int
	right  uint64  // the bins that go right; none if the column cannot part the rows
	score  float64 // |Σg|² / (Σh + λ), summed over both sides
}

// splitter finds the best split on one column. Sums are a mass and then the lanes.
type splitter struct {
	rules
	data      *binned
	histogram []int64 // sums by bin; all zero between calls
	left      []int64
}

func newSplitter(data *binned, r rules) *splitter {
	return &splitter{rules: r, data: data, histogram: make([]int64, bins*(1+r.lanes)), left: make([]int64, 1+r.lanes)}
}

func (s *splitter) sums(bin uint8) []int64 { return s.histogram[int(bin)*len(s.left):][:len(s.left)] }

// fill sums the items by bin, and returns the set of bins that hold any.
func (s *splitter) fill(items []item, column int) (occupied uint64) {
	of := s.data.tiles[column*tileRows:]
	switch {
	case s.lanes == 1:
		histogram := (*[2 * bins]int64)(s.histogram)
		for i := range items {
			it := &items[i]
			bin := uint(of[it.at]) % bins
			occupied |= 1 << bin
			histogram[2*bin] += it.mass
			histogram[2*bin+1] += it.gradient
		}
	case s.dense:
		for i := range items {
			it := &items[i]
			bin := of[it.at] % bins
			occupied |= 1 << bin
			sums := (*[1 + denseLanes]int64)(s.histogram[int(bin)*(1+denseLanes):])
			sums[0] += it.mass
			sums[1] += int64(it.dense[0])
			sums[2] += int64(it.dense[1])
			sums[3] += int64(it.dense[2])
			sums[4] += int64(it.dense[3])
		}
	default:
		for i := range items {
			it := &items[i]
			bin := of[it.at] % bins
			occupied |= 1 << bin
			at := int(bin) * len(s.left)
			s.histogram[at] += it.mass
			s.histogram[at+1+int(it.lane)] += it.gradient
		}
	}
	return occupied
}

// best returns the column's best split of the items, whose sums are total. Under
// random rules it returns the one that draw picks.
func (s *splitter) best(items []item, total []int64, column int, draw uint64) split {
	occupied := s.fill(items, column)
	// The occupied bins follow a free place, for the missing bin to come first.
	var places [1 + bins]uint8
	n := 0
	for rest := occupied; rest != 0; rest &= rest - 1 {
		n++
		places[n] = uint8(bits.TrailingZeros64(rest))
	}
	order, categorical := places[1:1+n], s.data.columns[column].Categorical
	if categorical {
		s.sortCategories(order, total, draw)
	}
	score, lefts := s.scan(order, total, draw)
	if !categorical && occupied>>missingBin == 1 && n > 2 {
		places[0] = missingBin
		if other, otherLefts := s.scan(places[:n], total, draw); other > score {
			score, lefts, order = other, otherLefts, places[:n]
		}
	}
	found := split{column: column, score: score}
	if lefts > 0 {
		found.right = s.rightSet(order, lefts, total, categorical)
	}
	if s.lanes == 1 && n > 16 {
		clear(s.histogram)
	} else {
		for _, bin := range order {
			clear(s.sums(bin))
		}
	}
	return found
}

// sortCategories orders categories by their mean gradient in one lane. With
// two classes the best split of all is then a cut in this order.
func (s *splitter) sortCategories(order []uint8, total []int64, draw uint64) {
	lane := int(draw>>32) % s.lanes
	for range s.lanes { // skip the classes that the node lacks
		if total[1+lane] != 0 {
			break
		}
		lane = (lane + 1) % s.lanes
	}
	pull := float64(categoryPull * (float64(total[1+lane]) / (weightOf(total[0]) + 1)))
	var means [bins]float64
	for _, bin := range order {
		sums := s.sums(bin)
		means[bin] = (float64(sums[1+lane]) + pull) / (weightOf(sums[0]) + categoryPull)
	}
	slices.SortStableFunc(order, func(a, b uint8) int { return int(count(means[a] > means[b])) - int(count(means[a] < means[b])) })
}

// scan tries the cuts of an order of bins. It returns the best score and how
// many bins go left, which is 0 if no cut leaves enough rows on both sides.
func (s *splitter) scan(order []uint8, total []int64, draw uint64) (score float64, lefts int) {
	if len(order) < 2 {
		return 0, 0
	}
	least, most := int64(s.leastRows)*oneRow, int64(rowsOf(total[0])-s.leastRows+1)*oneRow
	first, last := 0, len(order)-1 // the cuts to try follow these bins
	if s.random {
		var mass int64
		for i, bin := range order {
			mass += s.histogram[int(bin)*len(s.left)]
			first += int(count(mass < least))
			if last = i; mass >= most {
				break
			}
		}
		if first >= last {
			return 0, 0
		}
		first += int(draw & (1<<32 - 1) * uint64(last-first) >> 32)
		last = first + 1
	}
	ridge := float64(s.ridge * unit)
	if s.lanes == 1 { // the same steps as below, with the sums in registers
		histogram, all, allGradient := (*[2 * bins]int64)(s.histogram), total[0], total[1]
		var mass, gradient int64
		for i, bin := range order[:last] {
			mass += histogram[bin%bins*2]
			gradient += histogram[bin%bins*2+1]
			if i >= first && mass >= least && mass < most {
				l, r := float64(gradient), float64(allGradient-gradient)
				if sum := scoreOf(l*l, weightOf(mass)+ridge, r*r, weightOf(all-mass)+ridge); sum > score {
					score, lefts = sum, i+1
				}
			}
		}
		return score, lefts
	}
	left := s.left
	clear(left)
	for i, bin := range order[:last] {
		for j, sum := range s.sums(bin) {
			left[j] += sum
		}
		if mass := left[0]; i >= first && mass >= least && mass < most {
			var leftSquares, rightSquares float64
			for j := 1; j < len(left); j++ {
				l, r := float64(left[j]), float64(total[j]-left[j])
				leftSquares += float64(l * l)
				rightSquares += float64(r * r)
			}
			if sum := scoreOf(leftSquares, weightOf(mass)+ridge, rightSquares, weightOf(total[0]-mass)+ridge); sum > score {
				score, lefts = sum, i+1
			}
		}
	}
	return score, lefts
}

func scoreOf(leftSquares, leftWeight, rightSquares, rightWeight float64) float64 {
	return (float64(leftSquares*rightWeight) + float64(rightSquares*leftWeight)) / (leftWeight * rightWeight)
}

// rightSet turns a cut of the occupied bins into a set of all bins. Empty bins
// between two numbers go to the nearer, and other empty bins with most rows.
func (s *splitter) rightSet(order []uint8, lefts int, total []int64, categorical bool) uint64 {
	var left, right uint64
	for _, bin := range order[:lefts] {
		left |= 1 << (bin % bins)
	}
	var mass int64
	for _, bin := range order[lefts:] {
		right |= 1 << (bin % bins)
		mass += s.histogram[int(bin)*len(s.left)]
	}
	if !categorical {
		const numbers = 1<<missingBin - 1
		above := uint64(numbers) // if only missing values go left
		if lo, hi := order[lefts-1], order[lefts]; hi == missingBin {
			above = 0
		} else if lo != missingBin {
			above &= ^uint64(0) << ((lo+hi)/2 + 1)
		}
		left, right = left|numbers&^above, right|above
	}
	if 2*rowsOf(mass) > rowsOf(total[0]) {
		return ^left
	}
	return right
}
