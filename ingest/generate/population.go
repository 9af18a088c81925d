package generate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sort"
)

// population spreads classes over the ids from first to first+size.
//
// Ids lie in a power of two of rows, each at most 128 wide. The low bits of an
// index choose the row and the high bits a slot, which every row rotates by its
// own amount. So each row holds the classes in their proportions, and a node of
// any class can be found near a given one.
type population struct {
	first, size    uint64
	starts         []uint64 // class a has the indexes from starts[a] up to starts[a+1]
	shift          uint8    // log2 of the rows
	mask, width    uint64
	turn           uint64
	column, slotOf [256]uint8 // column repeats after width, which saves a remainder
}

// Multiplying by spread scatters consecutive indexes over the rows, and by gather undoes it.
const (
	spread = 0x9e3779b97f4a7c15
	gather = 0xf1de83e19937733d
)

func newPopulation(first, size uint64, weights []float64, seed uint64) *population {
	p := &population{first: first, size: size, starts: apportion(size, weights), turn: seed}
	p.shift = uint8(max(0, bits.Len64(size)-7))
	p.mask = 1<<p.shift - 1
	p.width = (size + p.mask) >> p.shift
	random := rand.NewPCG(seed, size)
	for slot := range p.width {
		other, _ := below(random.Uint64(), slot+1)
		p.column[slot], p.column[other] = p.column[other], uint8(slot)
	}
	copy(p.column[p.width:], p.column[:p.width])
	for slot, column := range p.column[:p.width] {
		p.slotOf[column] = uint8(slot)
	}
	return p
}

// apportion cuts the numbers below n into ranges in proportion to weights, and returns their bounds.
func apportion(n uint64, weights []float64) []uint64 {
	total, sum := 0.0, 0.0
	for _, weight := range weights {
		total += weight
	}
	starts := make([]uint64, len(weights)+1)
	for i, weight := range weights {
		sum += weight
		starts[i+1] = uint64(math.Round(sum / total * float64(n)))
	}
	return starts
}

// rangeOf returns which of the ranges that apportion made holds i.
func rangeOf(starts []uint64, i uint64) int {
	return sort.Search(len(starts)-2, func(r int) bool { return i < starts[r+1] })
}

func (p *population) count(class int) uint64 { return p.starts[class+1] - p.starts[class] }

func (p *population) rotation(row uint64) uint64 {
	return (row ^ p.turn) * spread >> 32 * p.width >> 32
}

// step permutes the whole rectangle, which may be a little larger than size.
func (p *population) step(index uint64) uint64 {
	row := index * spread & p.mask
	return row*p.width + uint64(p.column[uint8(index>>(p.shift&63)+p.rotation(row))])
}

// id returns the node at an index. Stepping on until the result is in range is still a permutation.
func (p *population) id(index uint64) uint64 {
	for {
		if index = p.step(index); index < p.size {
			return p.first + index
		}
	}
}

// place turns the indexes at the ends of arcs into nodes. A loop of its own keeps more of them in flight.
func (p *population) place(arcs []Arc) {
	for n, arc := range arcs {
		arcs[n] = Arc{uint32(p.id(uint64(arc.Source))), uint32(p.id(uint64(arc.Target)))}
	}
}

// class inverts id as far as the class.
func (p *population) class(id uint64) int {
	for index := id - p.first; ; {
		row, column := index/p.width, index%p.width
		slot := (uint64(p.slotOf[column]) + p.width - p.rotation(row)) % p.width
		if index = slot<<p.shift | row*gather&p.mask; index < p.size {
			return rangeOf(p.starts, index)
		}
	}
}

// beside returns the index that has the slot of one index and lies so many rows from another.
func (p *population) beside(slotOf, rowOf, rows uint64) uint64 {
	return slotOf&^p.mask | (rowOf+rows*gather)&p.mask
}
