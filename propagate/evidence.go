package propagate

import (
	"context"
	"errors"
	"sync"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/shard"
)

// Flags says what is known of a node.
type Flags uint8

// The flags. A node has at most one kind of label and one kind of prior.
const (
	Live      Flags = 1 << iota // some input names it
	Given                       // it has a checked label
	Assumed                     // it has a label from a list
	HardPrior                   // a classifier named its class
	SoftPrior                   // a classifier gave its probabilities

	Labelled = Given | Assumed
	Prior    = HardPrior | SoftPrior
)

// Fact is what the inputs say of one node, but for the numbers of a soft prior.
type Fact struct {
	Flags Flags
	Label uint8 // if Labelled
	Guess uint8 // if HardPrior
	Draw  uint8 // from a hash of its name, to settle ties
}

// Evidence is what the inputs say of all nodes.
type Evidence struct {
	Classes []string
	Facts   shard.Column[Fact]
	// Soft has a probability for each node and class, if any node has a SoftPrior.
	Soft shard.Column[float32]
	Census
}

// Census counts the nodes that live. Its slices go by class.
type Census struct {
	Nodes, Blank         int64 // all, and those with neither label nor prior
	Given, Assumed, Hard []int64
	SoftPriors           int64
	softSums             []int64 // in units of 1/fixedOne
}

// fixedOne is a probability of one, where probabilities are summed as integers.
const fixedOne = 1 << 24

// NewEvidence collects evidence from fill, which is called for each tile, on
// all workers. Its probabilities are nil unless soft is set.
func NewEvidence(ctx context.Context, g *Graph, classes []string, soft bool, fill func(t *shard.Tile, facts []Fact, probabilities []float32) error) (*Evidence, error) {
	stage := progress.Start(ctx, "load labels and priors", int64(g.Nodes))
	defer stage.End()
	k, width := len(classes), 0
	if soft {
		width = k
	}
	var (
		e    = &Evidence{Classes: classes, Census: newCensus(k)}
		errs [2]error
		mu   sync.Mutex
	)
	e.Facts, errs[0] = shard.NewColumn[Fact](g.Layout, 1)
	e.Soft, errs[1] = shard.NewColumn[float32](g.Layout, width)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return e, g.EachTile(ctx, func(t *shard.Tile) error {
		defer stage.Add(int64(t.Len))
		facts, probabilities, census := e.Facts.Write(t), []float32(nil), newCensus(k)
		if soft {
			probabilities = e.Soft.Write(t)
		}
		if err := fill(t, facts, probabilities); err != nil {
			return err
		}
		for v, fact := range facts {
			census.count(fact, probabilities[v*width:][:width])
		}
		mu.Lock()
		defer mu.Unlock()
		e.add(census)
		return nil
	})
}

// Close frees the columns. Closing their space does that too.
func (e *Evidence) Close() error { return errors.Join(e.Facts.Close(), e.Soft.Close()) }

func newCensus(k int) Census {
	return Census{Given: make([]int64, k), Assumed: make([]int64, k), Hard: make([]int64, k), softSums: make([]int64, k)}
}

func (c *Census) count(fact Fact, probabilities []float32) {
	if fact.Flags&Live == 0 {
		return
	}
	c.Nodes++
	switch {
	case fact.Flags&Given != 0:
		c.Given[fact.Label]++
	case fact.Flags&Assumed != 0:
		c.Assumed[fact.Label]++
	case fact.Flags&Prior == 0:
		c.Blank++
	}
	switch {
	case fact.Flags&HardPrior != 0:
		c.Hard[fact.Guess]++
	case fact.Flags&SoftPrior != 0:
		c.SoftPriors++
		for class, p := range probabilities {
			c.softSums[class] += int64(p * fixedOne)
		}
	}
}

func (c *Census) add(other Census) {
	c.Nodes, c.Blank, c.SoftPriors = c.Nodes+other.Nodes, c.Blank+other.Blank, c.SoftPriors+other.SoftPriors
	AddTo(c.Given, other.Given)
	AddTo(c.Assumed, other.Assumed)
	AddTo(c.Hard, other.Hard)
	AddTo(c.softSums, other.softSums)
}

// SoftTotals returns the sum of the soft priors' probabilities for each class.
func (c *Census) SoftTotals() []float64 {
	totals := make([]float64, len(c.softSums))
	for class, sum := range c.softSums {
		totals[class] = float64(sum) / fixedOne
	}
	return totals
}

// Total adds up counts by class.
func Total(counts []int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}

// AddTo adds some counts to others.
func AddTo(sums, more []int64) {
	for i, x := range more {
		sums[i] += x
	}
}
