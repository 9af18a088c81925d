package tree

import (
	"context"
	"math/rand/v2"
	"slices"

	"kith.example/kith.git/internal/parallel"
)

const (
	// maxDepth bounds every tree, and with it the time of a prediction.
	maxDepth = 24
	// sharedWork is the least rows times columns that are worth several threads.
	sharedWork = 1 << 16
)

// rules are what the ensembles ask differently of the grower.
type rules struct {
	lanes     int     // length of a gradient
	dense     bool    // items use all lanes
	classes   bool    // gradients only name classes, so a node of one class is done
	depth     int     // at most
	leastRows int     // in a leaf
	tries     int     // columns drawn for each node
	random    bool    // a column offers a random cut, not its best
	ridge     float64 // λ in the choice of splits
	pull      float64 // λ in the values
}

// grower grows one tree after another in the same memory.
type grower struct {
	rules
	splitters []*splitter // one for each thread
	outputs   int
	// derive adds the gradients and weights of a leaf's items, by output.
	derive func(items []item, gradients, weights []int64)

	random  *rand.Rand
	columns []int
	draws   []uint64
	found   []split
	total   []int64
	tree    tree
	sums    []int64 // gradients, then weights, for each node
}

func newGrower(data *binned, r rules, outputs, threads int) *grower {
	r.tries = max(min(r.tries, len(data.usable)), 1)
	g := &grower{
		rules: r, outputs: outputs, draws: make([]uint64, r.tries), found: make([]split, r.tries),
		total: make([]int64, 1+r.lanes),
	}
	for range threads {
		g.splitters = append(g.splitters, newSplitter(data, r))
	}
	return g
}

// grow returns a tree over the items, which it reorders. The root's value is
// drawn towards prior.
func (g *grower) grow(ctx context.Context, items []item, prior []float64, seed uint64) (tree, error) {
	data := g.splitters[0].data
	g.random = rand.New(rand.NewPCG(seed, 0))
	g.columns = append(g.columns[:0], data.usable...)
	g.tree, g.sums = tree{nodes: g.tree.nodes[:0], gains: g.tree.gains[:0]}, g.sums[:0]
	if err := g.divide(ctx, g.addNodes(1), items, 0); err != nil {
		return tree{}, err
	}
	t := tree{nodes: slices.Clone(g.tree.nodes), gains: slices.Clone(g.tree.gains), depth: g.tree.depth}
	t.values = make([]float32, len(t.nodes)*g.outputs)
	for output, value := range prior {
		t.values[output] = float32(value)
	}
	// Children follow their parents, and start from their parents' values.
	pull := float64(g.pull * unit)
	for i, n := range t.nodes {
		sums, values := g.sumsOf(i), t.values[i*g.outputs:][:g.outputs]
		for output, parent := range values {
			values[output] = float32((float64(sums[output]) + float64(pull*float64(parent))) / (float64(sums[g.outputs+output]) + pull))
		}
		if n.right != 0 {
			copy(t.values[int(n.left)*g.outputs:], values)
			copy(t.values[int(n.left+1)*g.outputs:], values)
		}
	}
	return t, nil
}

// addNodes appends n leaves and returns the first.
func (g *grower) addNodes(n int) int {
	first := len(g.tree.nodes)
	for i := range n {
		g.tree.nodes = append(g.tree.nodes, node{left: uint32(first + i)})
		g.tree.gains = append(g.tree.gains, 0)
	}
	g.sums = append(g.sums, make([]int64, 2*n*g.outputs)...)
	return first
}

func (g *grower) sumsOf(node int) []int64 { return g.sums[2*node*g.outputs:][:2*g.outputs] }

// divide grows the subtree of a node and fills in its sums.
func (g *grower) divide(ctx context.Context, at int, items []item, depth int) error {
	g.tree.depth = max(g.tree.depth, depth)
	var best split
	if depth < g.depth && len(items) >= 2*g.leastRows {
		var err error
		if best, err = g.choose(ctx, items); err != nil {
			return err
		}
	}
	if best.right == 0 {
		sums := g.sumsOf(at)
		g.derive(items, sums[:g.outputs], sums[g.outputs:])
		return nil
	}
	of, lefts := g.splitters[0].data.tiles[best.column*tileRows:], 0
	for i, it := range items { // swapping always spares a branch
		items[i], items[lefts] = items[lefts], it
		lefts += int(^best.right >> (of[it.at] % bins) & 1)
	}
	left := g.addNodes(2)
	g.tree.nodes[at] = node{right: best.right, offset: uint32(best.column * tileRows), left: uint32(left)}
	g.tree.gains[at] = float32(best.score / unit)
	for child, part := range [2][]item{items[:lefts], items[lefts:]} {
		if err := g.divide(ctx, left+child, part, depth+1); err != nil {
			return err
		}
		sums := g.sumsOf(at)
		for i, sum := range g.sumsOf(left + child) {
			sums[i] += sum
		}
	}
	return nil
}

// choose returns the best split among columns drawn at random, with its gain as
// its score, or none if it gains nothing. It draws again while no column can
// part the rows at all.
func (g *grower) choose(ctx context.Context, items []item) (best split, err error) {
	whole, mixed := g.sum(items)
	for next := 0; mixed && best.right == 0 && next < len(g.columns); next += g.tries {
		rest := g.columns[next:]
		drawn := rest[:min(g.tries, len(rest))]
		for i := range drawn {
			j := i + g.random.IntN(len(rest)-i)
			rest[i], rest[j], g.draws[i] = rest[j], rest[i], g.random.Uint64()
		}
		if len(items)*len(drawn) < sharedWork {
			for i, column := range drawn {
				g.found[i] = g.splitters[0].best(items, g.total, column, g.draws[i])
			}
		} else if err := parallel.Each(ctx, len(g.splitters), len(drawn), func(worker, i int) error {
			g.found[i] = g.splitters[worker].best(items, g.total, drawn[i], g.draws[i])
			return nil
		}); err != nil {
			return split{}, err
		}
		for _, found := range g.found[:len(drawn)] {
			if found.score > best.score {
				best = found
			}
		}
	}
	if best.score <= whole {
		return split{}, nil
	}
	best.score -= whole
	return best, nil
}

// sum fills g.total. It returns the score of the items unsplit, and whether
// they differ enough to be worth a search: in a forest, in their classes.
func (g *grower) sum(items []item) (score float64, mixed bool) {
	total := g.total
	clear(total)
	for i := range items {
		it := &items[i]
		total[0] += it.mass
		total[1+it.lane] += it.gradient
		if g.dense {
			for lane, gradient := range it.dense {
				total[1+lane] += int64(gradient)
			}
		}
		mixed = mixed || it.lane != items[0].lane || (it.gradient == 0) != (items[0].gradient == 0)
	}
	for _, sum := range total[1:] {
		score += float64(float64(sum) * float64(sum))
	}
	return score / (weightOf(total[0]) + float64(g.ridge*unit)), mixed || !g.classes
}
