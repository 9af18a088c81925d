package generate

import (
	"errors"
	"fmt"
	"math"
	"sort"
)

// Shape is a family of graphs. It is a flag value.
type Shape string

// The shapes.
const (
	// Random is the graph of sections 2.3 and 4.1: within their classes, the ends of an arc are uniform.
	Random Shape = "random"
	// Web has power-law degrees, arcs that mostly join nearby ids, and out-links on a quarter of its nodes.
	Web Shape = "web"
	// Tree is a forest of the trees of section 2.2, with arcs from parent to child.
	// Ids rise level by level, from the roots.
	Tree Shape = "tree"
)

// Set parses a shape.
func (s *Shape) Set(text string) error {
	if *s = Shape(text); *s != Random && *s != Web && *s != Tree {
		return errors.New("choose random, web or tree")
	}
	return nil
}

func (s Shape) String() string { return string(s) }

// Type names the value in help texts.
func (Shape) Type() string { return "shape" }

// The limits of a graph.
const (
	maxNodes = math.MaxUint32
	maxArcs  = 1 << 48
	maxDepth = 64
)

// Spec describes a graph. Its matrices have a row and a column for each of at
// most 256 classes, and their rows sum to one.
type Spec struct {
	Shape  Shape // Random if empty
	Nodes  int64
	Arcs   int64   // if zero, Nodes*Degree/2; a Tree has one for each node but the roots
	Degree float64 // mean links at a node; in a Tree, mean children
	Depth  int     // of a Tree
	Hub    int64   // further arcs, from as many different nodes to one of the first class
	Seed   uint64

	Shares     []float64   // of the nodes; in a Tree, of the roots
	Sources    []float64   // each class's share of the arcs' sources; Shares if nil
	Links      [][]float64 // Links[a][b] is the chance that an arc from class a leads to class b
	Confusion  [][]float64 // Confusion[a][b] is the chance that a node of class a has the prior b
	LabelShare float64     // of the nodes whose class is known
}

// Arc is a link from one node to another.
type Arc struct{ Source, Target uint32 }

// Graph is one draw from a Spec. Its nodes are numbered from zero. It is safe for concurrent use.
type Graph struct {
	spec    Spec
	levels  []*population // one, unless the graph is a Tree
	parents [][]die       // parents[level-1][class] draws the class of a node's parent
	pairs   die           // draws the classes of an arc, as source<<8 | target
	spans   [256]span
	priors  []die
	spokes  []uint64 // the hub's arcs, apportioned to the classes

	pairDraws, endDraws, nearDraws, priorDraws, labelDraws stream
}

// New returns the graph of a Spec, or says why there is none.
func New(spec Spec) (*Graph, error) {
	switch {
	case spec.Nodes < 1 || spec.Nodes > maxNodes:
		return nil, fmt.Errorf("a graph has from 1 to %d nodes", int64(maxNodes))
	case !(spec.Degree >= 0) || spec.Arcs < 0 || spec.Arcs > maxArcs || spec.Degree*float64(spec.Nodes) > 2*maxArcs:
		return nil, fmt.Errorf("a graph has from 0 to %d arcs", int64(maxArcs))
	case spec.Hub < 0 || spec.Hub >= spec.Nodes:
		return nil, fmt.Errorf("a hub among %d nodes has from 0 to %d links", spec.Nodes, spec.Nodes-1)
	case !(spec.LabelShare >= 0 && spec.LabelShare <= 1):
		return nil, errors.New("the share of labelled nodes must be from 0 to 1")
	}
	g := &Graph{spec: spec}
	seeds := stream(stream(0).at(spec.Seed))
	for i, draws := range []*stream{&g.pairDraws, &g.endDraws, &g.nearDraws, &g.priorDraws, &g.labelDraws} {
		*draws = stream(seeds.at(uint64(i)))
	}
	for _, row := range spec.Confusion {
		g.priors = append(g.priors, newDie(row))
	}
	build := g.buildFlat
	if spec.Shape == Tree {
		build = g.buildTree
	}
	if err := build(stream(seeds.at(8))); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Graph) buildFlat(seeds stream) error {
	s := &g.spec
	if s.Arcs == 0 {
		s.Arcs = int64(math.Round(float64(s.Nodes) * s.Degree / 2))
	}
	if s.Sources == nil {
		s.Sources = s.Shares
	}
	all := newPopulation(0, uint64(s.Nodes), s.Shares, seeds.at(0))
	var pairs []float64
	for a, row := range s.Links {
		if all.count(a) < 2 {
			return fmt.Errorf("%d nodes are too few: each class needs two, and one has a share of %.3g", s.Nodes, s.Shares[a])
		}
		g.spans[a] = span{all.starts[a], all.count(a)}
		for _, chance := range row {
			pairs = append(pairs, s.Sources[a]*chance)
		}
	}
	g.levels, g.pairs = []*population{all}, newDie(pairs)
	for i := range g.pairs {
		for side, pair := range g.pairs[i].outcome {
			g.pairs[i].outcome[side] = uint16(int(pair)/len(s.Links)<<8 | int(pair)%len(s.Links))
		}
	}

	// The hub's neighbours follow its row of Links as far as each class has nodes to give.
	g.spokes = apportion(uint64(s.Hub), s.Links[0])
	counts, spare := make([]uint64, len(s.Links)), uint64(s.Hub)
	room := func(class int) uint64 { return all.count(class) - uint64(1-min(class, 1)) }
	for class := range counts {
		counts[class] = min(g.spokes[class+1]-g.spokes[class], room(class))
		spare -= counts[class]
	}
	for class, count := range counts {
		more := min(spare, room(class)-count)
		g.spokes[class+1], spare = g.spokes[class]+count+more, spare-more
	}
	return nil
}

// buildTree gives each level its expected size and classes. Every node then
// draws a parent from the level above, which leaves the numbers of children Poisson.
func (g *Graph) buildTree(seeds stream) error {
	s := &g.spec
	if s.Arcs != 0 || s.Hub != 0 {
		return errors.New("the arcs of a tree follow from its nodes, degree and depth, and it has no hub")
	}
	if s.Depth < 1 || s.Depth > maxDepth {
		return fmt.Errorf("a tree has a depth from 1 to %d", maxDepth)
	}
	sizes, perRoot := []float64{1}, 1.0
	for level := range s.Depth {
		sizes = append(sizes, float64(sizes[level]*s.Degree))
		perRoot += sizes[level+1]
	}
	if perRoot > float64(s.Nodes) {
		return fmt.Errorf("%d nodes are too few: one tree of this degree and depth has about %.4g", s.Nodes, perRoot)
	}
	starts := apportion(uint64(s.Nodes), sizes)
	s.Arcs = s.Nodes - int64(starts[1])
	weights := s.Shares
	for level := 0; level <= s.Depth && starts[level] < starts[level+1]; level++ {
		nodes := newPopulation(starts[level], starts[level+1]-starts[level], weights, seeds.at(uint64(level)))
		var parents []die
		weights = make([]float64, len(s.Shares))
		for child := range weights {
			from := make([]float64, len(weights))
			for parent := range from {
				from[parent] = float64(float64(nodes.count(parent)) * s.Links[parent][child])
				weights[child] += from[parent]
			}
			parents = append(parents, newDie(from))
		}
		g.levels, g.parents = append(g.levels, nodes), append(g.parents, parents)
	}
	if last := g.levels[len(g.levels)-1]; last.first+last.size < uint64(s.Nodes) {
		return fmt.Errorf("%d nodes are too few to reach depth %d", s.Nodes, s.Depth)
	}
	return nil
}

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int64 { return g.spec.Nodes }

// Arcs returns the number of arcs, repeats included.
func (g *Graph) Arcs() int64 { return g.spec.Arcs + g.spec.Hub }

// Roots returns the number of trees in a Tree, whose roots are the first nodes, or else zero.
func (g *Graph) Roots() int64 {
	if g.spec.Shape != Tree {
		return 0
	}
	return int64(g.levels[0].size)
}

func (g *Graph) level(node uint64) int {
	return sort.Search(len(g.levels)-1, func(l int) bool { return node < g.levels[l+1].first })
}

// Class returns the true class of a node.
func (g *Graph) Class(node uint32) int { return g.levels[g.level(uint64(node))].class(uint64(node)) }

// Prior returns the class that the classifier names for a node.
func (g *Graph) Prior(node uint32) int {
	return g.priors[g.Class(node)].roll(g.priorDraws.at(uint64(node)))
}

// Labelled reports whether the class of a node is known.
func (g *Graph) Labelled(node uint32) bool {
	return g.labelDraws.at(uint64(node))>>32 < threshold(g.spec.LabelShare)
}
