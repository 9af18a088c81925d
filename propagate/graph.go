package propagate

import (
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/shard"
)

// Graph is a layout with what all computations on it share. They run one at a time.
type Graph struct {
	*shard.Layout
	// Types lists the types of link that occur.
	Types  []shard.Type
	index  [256]int // of each type in Types
	layers []string

	messages *shard.Messages
	degrees  *Degrees
}

// NewGraph wraps a layout, whose layers have these names. Layer 0 needs none.
func NewGraph(layout *shard.Layout, layers []string) *Graph {
	g := &Graph{Layout: layout, Types: layout.Types(), layers: layers}
	for i, t := range g.Types {
		g.index[t] = i
	}
	return g
}

// TypeIndex returns the place of a type in Types.
func (g *Graph) TypeIndex(t shard.Type) int { return g.index[t] }

// TypeName returns what a model calls a type, such as "out" or "covisit:mutual:heavy".
func (g *Graph) TypeName(t shard.Type) string { return TypeName(g.layers, t) }

// TypeName is Graph.TypeName for a graph whose layers have these names.
func TypeName(layers []string, t shard.Type) string {
	name := t.Direction().String()
	if t.Layer() > 0 {
		name = layers[t.Layer()] + ":" + name
	}
	if t.Band() != shard.Light {
		name += ":" + t.Band().String()
	}
	return name
}

// TileSize returns the most nodes that a tile has.
func (g *Graph) TileSize() int { return 1 << g.TileBits }

// Close frees the graph. Closing its space does that too.
func (g *Graph) Close() error {
	err := errors.Join(g.DropMessages(), g.Layout.Close())
	if g.degrees != nil {
		err = errors.Join(err, g.degrees.Total.Close(), g.degrees.byType.Close())
	}
	return err
}

// buffers returns buffers for messages of so many bits. They are kept for the
// next computation, which is likely to want the same.
func (g *Graph) buffers(ctx context.Context, bits int) (*shard.Messages, error) {
	if g.messages != nil && g.messages.Bits() == bits {
		return g.messages, nil
	}
	if err := g.DropMessages(); err != nil {
		return nil, err
	}
	var err error
	g.messages, err = g.NewMessages(ctx, bits)
	return g.messages, err
}

// DropMessages frees the buffers that were kept for another computation.
func (g *Graph) DropMessages() error {
	if g.messages == nil {
		return nil
	}
	defer func() { g.messages = nil }()
	return g.messages.Close()
}

// Degrees counts each node's neighbours. A mutual link is one neighbour.
type Degrees struct {
	Total  shard.Column[uint32]
	byType shard.Column[uint32] // each tile holds one plane after another
}

// ByType returns the degrees of a tile's nodes for each of Graph.Types.
func (d *Degrees) ByType(t *shard.Tile) [][]uint32 {
	return slices.Collect(slices.Chunk(d.byType.Read(t), t.Len))
}

// Degrees returns the degrees, which the graph counts once and keeps.
func (g *Graph) Degrees(ctx context.Context) (*Degrees, error) {
	if g.degrees != nil {
		return g.degrees, nil
	}
	var (
		d    Degrees
		errs [2]error
	)
	d.Total, errs[0] = shard.NewColumn[uint32](g.Layout, 1)
	d.byType, errs[1] = shard.NewColumn[uint32](g.Layout, len(g.Types))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	err := g.Exchange(ctx, "count degrees", 0, func() shard.Kernel {
		return &degreeCounter{g, d, make([]uint32, len(g.Types)*g.TileSize())}
	})
	if err != nil {
		return nil, err
	}
	g.degrees = &d
	return &d, nil
}

type degreeCounter struct {
	*Graph
	Degrees
	counts []uint32 // a plane for each type
}

func (*degreeCounter) Enter(*shard.Tile) {}

func (c *degreeCounter) Receive(run shard.Run, _ []byte) {
	counts := c.counts[c.index[run.Type]*c.TileSize():]
	for _, at := range run.At {
		counts[at]++
	}
}

func (c *degreeCounter) Settle(t *shard.Tile) {
	total, byType := c.Total.Write(t), c.byType.Write(t)
	clear(total)
	for i := range c.Types {
		plane := c.counts[i*c.TileSize():][:len(total)]
		copy(byType[i*t.Len:], plane)
		for v, count := range plane {
			total[v] += count
		}
	}
	clear(c.counts)
}

func (*degreeCounter) Send(shard.Run, []byte, []byte) {}
