package propagate

import (
	"math"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// sketch sums probabilities in buckets that the nodes' names choose. Two rounds'
// sketches are about as far apart as their beliefs.
type sketch [256]int64

func (s *sketch) distance(other *sketch) (sum float64) {
	for i := range s {
		sum += math.Abs(float64(s[i] - other[i]))
	}
	return sum
}

// reading is what a round's beliefs add up to, in units of 1/fixedOne.
type reading struct {
	senders []int64 // by type and class: beliefs, once for each end; class 0 has the rest
	// confusion sums the beliefs of the nodes with each likeliest class, in a row each.
	confusion []int64
	change    float32 // the largest of any probability
	moved     int64   // the sum of all changes
	sketch    sketch
}

func newReading(in *inference) *reading {
	return &reading{senders: make([]int64, len(in.graph.Types)*in.classes), confusion: make([]int64, in.classes*in.classes)}
}

// take moves another reading into r.
func (r *reading) take(other *reading) {
	AddTo(r.senders, other.senders)
	AddTo(r.confusion, other.confusion)
	AddTo(r.sketch[:], other.sketch[:])
	r.moved, r.change = r.moved+other.moved, max(r.change, other.change)
	clear(other.senders)
	clear(other.confusion)
	*other = reading{senders: other.senders, confusion: other.confusion}
}

// gauge is one worker's share of a reading.
type gauge struct {
	reading
	in                   *inference
	bias                 []float32
	scratch, now, before []float32
	fixed                [chunk]uint32 // the beliefs in one class, in units of 1/fixedOne
	favoured             [chunk]uint8  // the likeliest class
}

func newGauge(in *inference) gauge {
	bias := in.ofChances(func(class int) float64 { return in.Model.Shares[class] })
	return gauge{reading: *newReading(in), in: in, bias: bias, scratch: make([]float32, chunk), now: make([]float32, 2*chunk), before: make([]float32, 2*chunk)}
}

func (g *gauge) measure(t *shard.Tile, own, heard []float32) {
	in := g.in
	var (
		degrees [][]uint32
		facts   []Fact
		before  = heard
	)
	if in.tuning.Recentre {
		degrees = in.degrees.ByType(t)
	}
	if in.Tolerance > 0 {
		if facts = in.evidence.Facts.Read(t); in.round > 0 {
			before = in.heard.Read(t)
		}
	}
	for first, step := 0, chunk/in.width; first < t.Len; first += step {
		n := min(step, t.Len-first)
		believe := func(dst, heard []float32) []float32 {
			vec.Sum(g.scratch[:n*in.width], own[first*in.width:], heard[first*in.width:])
			in.probabilities(dst, g.scratch[:n*in.width], g.bias)
			return dst[:n*in.stride]
		}
		now := believe(g.now, heard)
		if facts != nil {
			g.addChanges(now, believe(g.before, before), facts[first:][:n])
		}
		for class := range in.classes {
			if class == 0 && facts == nil {
				continue // the senders of class 0 are the rest
			}
			fixed := toFixed(g.fixed[:n], now[class:], in.stride)
			for i := 0; i < len(degrees) && class > 0; i++ {
				g.senders[i*in.classes+class] += int64(vec.Dot(fixed, degrees[i][first:]))
			}
			if facts != nil {
				g.addBeliefs(class, fixed, facts[first:])
			}
		}
	}
}

func toFixed(fixed []uint32, p []float32, stride int) []uint32 {
	for v := range fixed {
		fixed[v] = uint32(int32(p[v*stride] * fixedOne))
	}
	return fixed
}

// addChanges also notes the likeliest class of each node.
func (g *gauge) addChanges(now, before []float32, facts []Fact) {
	stride, likeliest := g.in.stride, g.favoured[:len(facts)]
	findLikeliest(likeliest, now, stride)
	// A node that is gone has no evidence and no links, so it does not change.
	g.change = max(g.change, vec.Distance(now, before))
	var moved int64
	for v, class := range likeliest {
		at := v*stride + int(class)
		moved += int64(abs(now[at]-before[at]) * fixedOne)
	}
	g.moved += moved
}

// findLikeliest gives a tie to the later class. The bits of positive floats are
// ordered as the floats are, and compare without a branch.
//
//go:noinline
func findLikeliest(classes []uint8, p []float32, stride int) {
	for v := range classes {
		var top uint64
		for class := 0; class < stride; class += 2 {
			pair := p[v*stride+class:][:2]
			top = max(top, uint64(math.Float32bits(pair[0]))<<8|uint64(class), uint64(math.Float32bits(pair[1]))<<8|uint64(class+1))
		}
		classes[v] = uint8(top)
	}
}

func (g *gauge) addBeliefs(class int, fixed []uint32, facts []Fact) {
	k, sums, likeliest := g.in.classes, g.confusion[class:], g.favoured[:len(fixed)]
	for v, fact := range facts[:len(fixed)] {
		if fact.Flags&Live != 0 {
			sums[int(likeliest[v])*k] += int64(fixed[v])
			g.sketch[fact.Draw+uint8(class)] += int64(fixed[v])
		}
	}
}
