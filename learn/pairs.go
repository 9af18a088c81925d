package learn

import (
	"context"
	"slices"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// pairs counts what is seen at the two ends of each link. A node shows one
// sign: its label, else the class that its prior favours, else nothing. With k
// classes, label c is sign c, a prior for c is sign k+c, and nothing is sign 2k.
type pairs struct {
	classes int
	// Ends[t][a*signs+b] counts the ends of the graph's type t whose node shows
	// a and whose neighbour shows b.
	Ends [][]int64
	// Checked[a*k+b] counts the nodes with the checked label a and a prior for b.
	Checked []int64
	// Believed[a*k+b] sums the chance of a under the soft priors that favour b.
	Believed []int64
	// Favoured[b] counts all priors for b.
	Favoured []int64
	// Paths counts paths of two links between priors, and Agreeing those whose
	// ends favour one class. Each node in the middle weighs as its links do,
	// not as their square, lest hubs be all that counts.
	Paths, Agreeing int64
}

// whole is one, in the fields of pairs that sum fractions.
const whole = 1 << 16

func newPairs(classes, types int) *pairs {
	p := &pairs{classes: classes, Checked: make([]int64, classes*classes), Believed: make([]int64, classes*classes), Favoured: make([]int64, classes)}
	p.Ends = make([][]int64, types)
	return p
}

func (p *pairs) signs() int { return 2*p.classes + 1 }

func (p *pairs) ends(t int) []int64 {
	if p.Ends[t] == nil {
		p.Ends[t] = make([]int64, p.signs()*p.signs())
	}
	return p.Ends[t]
}

// labelledLinks returns the number of links between two labels.
func (p *pairs) labelledLinks() (links int64) {
	for _, ends := range p.Ends {
		for label := range p.classes {
			links += propagate.Total(ends[label*p.signs():][:p.classes])
		}
	}
	return links / 2
}

func (p *pairs) add(other *pairs) {
	for t, ends := range other.Ends {
		propagate.AddTo(p.ends(t), ends)
	}
	propagate.AddTo(p.Checked, other.Checked)
	propagate.AddTo(p.Believed, other.Believed)
	propagate.AddTo(p.Favoured, other.Favoured)
	p.Paths, p.Agreeing = p.Paths+other.Paths, p.Agreeing+other.Agreeing
}

func (t *Task) countPairs(ctx context.Context, hidden propagate.Hidden) (*pairs, error) {
	g, k := t.Graph, len(t.Evidence.Classes)
	signs, err := shard.NewColumn[uint16](g.Layout, 1)
	if err != nil {
		return nil, err
	}
	defer signs.Close()
	counters := make([]*pairCounter, g.Space().Workers())
	for i := range counters {
		counters[i] = &pairCounter{pairs: newPairs(k, len(g.Types)), graph: g, column: signs, around: make([]uint32, k*g.TileSize())}
	}
	base := t.priorShares()
	err = g.EachTile(ctx, func(tile *shard.Tile) error {
		counters[tile.Worker].show(signs.Write(tile), hidden.Apply(tile, t.Evidence.Facts.Read(tile)), t.Evidence.Soft.Read(tile), base)
		return nil
	})
	if err != nil {
		return nil, err
	}
	next := 0
	err = g.Exchange(ctx, "count linked classes", 16, func() shard.Kernel {
		next++
		return counters[next-1]
	})
	for _, c := range counters[1:] {
		counters[0].add(c.pairs)
	}
	for i := range g.Types {
		counters[0].ends(i)
	}
	return counters[0].pairs, err
}

// show finds the sign of each node. A soft prior favours the class that it
// raises most, which a rare class can be without being the likeliest.
func (p *pairs) show(signs []uint16, facts []propagate.Fact, soft []float32, base []float64) {
	k, lifts := p.classes, make([]float64, p.classes)
	for v, fact := range facts {
		favoured := int(fact.Guess)
		if fact.Flags&propagate.SoftPrior != 0 {
			for class, chance := range soft[v*k:][:k] {
				lifts[class] = float64(chance) / base[class]
			}
			favoured = slices.Index(lifts, slices.Max(lifts))
			for class, chance := range soft[v*k:][:k] {
				p.Believed[class*k+favoured] += int64(chance * whole)
			}
		}
		signs[v] = uint16(2 * k)
		if fact.Flags&propagate.Prior != 0 {
			signs[v] = uint16(k + favoured)
			p.Favoured[favoured]++
			if fact.Flags&propagate.Given != 0 {
				p.Checked[int(fact.Label)*k+favoured]++
			}
		}
		if fact.Flags&propagate.Labelled != 0 {
			signs[v] = uint16(fact.Label)
		}
	}
}

// pairCounter is the kernel of countPairs. Each node sends its sign.
type pairCounter struct {
	*pairs
	graph  *propagate.Graph
	column shard.Column[uint16]
	own    []uint16
	around []uint32 // for each node, its neighbours' priors by class
}

func (c *pairCounter) Enter(t *shard.Tile) { c.own = c.column.Read(t) }

func (c *pairCounter) Receive(run shard.Run, in []byte) {
	ends, signs, k := c.ends(c.graph.TypeIndex(run.Type)), c.signs(), c.classes
	for i, sign := range raw.As[uint16](in) {
		at := int(run.At[i])
		ends[int(c.own[at])*signs+int(sign)]++
		if favoured := int(sign) - k; uint(favoured) < uint(k) {
			c.around[at*k+favoured]++
		}
	}
}

func (c *pairCounter) Settle(t *shard.Tile) {
	for v := range t.Len {
		var all, agreeing int64
		for _, n := range c.around[v*c.classes:][:c.classes] {
			all, agreeing = all+int64(n), agreeing+int64(n)*(int64(n)-1)
		}
		if all > 1 {
			c.Paths += all * whole
			c.Agreeing += int64(float64(agreeing) / float64(all-1) * whole)
		}
	}
	clear(c.around)
}

func (c *pairCounter) Send(run shard.Run, _, out []byte) {
	signs := raw.As[uint16](out)
	for i, at := range run.At {
		signs[i] = c.own[at]
	}
}
