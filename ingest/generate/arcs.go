package generate

// Fill sets arcs to the arcs numbered from first on, all of which must exist.
func (g *Graph) Fill(arcs []Arc, first int64) {
	drawn := arcs[:max(0, min(int64(len(arcs)), g.spec.Arcs-first))]
	switch g.spec.Shape {
	case Tree:
		g.fillTree(drawn, uint64(first))
	case Web:
		g.fillWeb(drawn, uint64(first))
	default:
		g.fillRandom(drawn, uint64(first))
	}
	for i := len(drawn); i < len(arcs); i++ {
		arcs[i] = g.spoke(uint64(first + int64(i) - g.spec.Arcs))
	}
}

// span is the indexes of a class.
type span struct{ start, count uint64 }

// classesOf returns the indexes that the two ends of an arc are drawn from.
func (g *Graph) classesOf(word uint64) (source, target span) {
	pair := g.pairs.roll(word)
	return g.spans[uint8(pair>>8)], g.spans[uint8(pair)]
}

// other returns target, or its neighbour in the span if it would make a loop.
func (s span) other(target, source uint64) uint64 {
	if target != source {
		return target
	}
	return s.start + (target-s.start+1)%s.count
}

func (g *Graph) fillRandom(arcs []Arc, first uint64) {
	for n := range arcs {
		i := first + uint64(n)
		from, to := g.classesOf(g.pairDraws.at(i))
		source, rest := below(g.endDraws.at(i), from.count)
		source += from.start
		target := to.other(to.start+times(rest, to.count), source)
		arcs[n] = Arc{uint32(source), uint32(target)}
	}
	g.levels[0].place(arcs)
}

// The make-up of a Web graph.
const (
	linking   = 4   // one node in so many has out-links
	nearShare = 160 // of 256 arcs stay near their source
	nearBits  = 12  // and lead at most 2^12 rows away, as many at each scale
)

// fillWeb draws the ends of arcs by rank within their class. The square of a
// uniform fraction gives out-degrees a power law with exponent 3, and the fourth
// power gives in-degrees one with exponent 7/3.
func (g *Graph) fillWeb(arcs []Arc, first uint64) {
	all := g.levels[0]
	for n := range arcs {
		i := first + uint64(n)
		from, to := g.classesOf(g.pairDraws.at(i))
		x, y, z := g.endDraws.at(2*i), g.endDraws.at(2*i+1), g.nearDraws.at(i)
		source := from.start + times(times(x, x), (from.count+linking-1)/linking)
		square := times(y, y)
		target := to.start + times(times(square, square), to.count)

		scale := (z >> 8 & 0xffff) * (nearBits + 1) >> 16
		rows := (z>>32)&(2<<scale-1) - 1<<scale
		near := all.beside(to.start+times(y, to.count), source, rows)
		if z&255 >= nearShare {
			near = target
		}
		if near-to.start < to.count {
			target = near
		}
		arcs[n] = Arc{uint32(source), uint32(to.other(target, source))}
	}
	all.place(arcs)
}

func (g *Graph) fillTree(arcs []Arc, first uint64) {
	for n := range arcs {
		child := g.levels[0].size + first + uint64(n)
		level := g.level(child)
		above := g.levels[level-1]
		class := g.parents[level-1][g.levels[level].class(child)].roll(g.pairDraws.at(child))
		parent := above.starts[class] + times(g.endDraws.at(child), above.count(class))
		arcs[n] = Arc{uint32(above.id(parent)), uint32(child)}
	}
}

// spoke returns arc i of the hub. The hub has index zero, so its neighbours are
// taken from the end of each class.
func (g *Graph) spoke(i uint64) Arc {
	all, class := g.levels[0], rangeOf(g.spokes, i)
	return Arc{uint32(all.id(all.starts[class+1] - 1 - (i - g.spokes[class]))), uint32(all.id(0))}
}
