package propagate

import (
	"context"
	"errors"
	"path/filepath"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// StoredGraph is where a graph comes from.
type StoredGraph struct {
	Snapshot *store.Snapshot
	CacheDir string // for its layout; empty for none
	Width    int    // sums that kernels keep for each node, as from Width
	Weighted bool   // whether kernels need the weights of arcs
}

// Shape returns the shape of the graph's layout.
func (s StoredGraph) Shape() shard.Shape {
	shape := shard.ShapeFor(s.Snapshot.IDs(), s.Snapshot.Counts().Edges, s.Width)
	shape.Weighted = s.Weighted
	return shape
}

// Disk estimates the bytes of disk that inference with messages of so many bits
// takes beyond what the cache already holds.
func (s StoredGraph) Disk(space *shard.Space, bits int) int64 {
	// Facts, degrees and flags; and rows of priors, evidence, beliefs and predictions.
	perNode := int64(28 + 4*(3*s.Width+2*max(s.Width, 2)))
	edges, shape := s.Snapshot.Counts().Edges, s.Shape()
	layout := shape.Bytes(edges)
	buffer := 2 * edges * int64(bits) / 8
	scratch := int64(shape.Nodes)*perNode + 2*buffer
	switch {
	case space.Fits(layout + scratch):
		if s.CacheDir == "" {
			return 0
		}
		scratch = 0
	case s.CacheDir != "":
		scratch += buffer // a checkpoint keeps a third
	}
	if s.CacheDir != "" {
		scratch += int64(shape.Nodes * 4 * (2 + 4*s.Width)) // the trace, and the kept run
	}
	return max(layout-s.cache().Size(), 0) + scratch
}

// CourseRounds returns the most rounds whose course is worth keeping, if so many bytes of disk
// are to spare. A course may be as large as the buffers of BP, and is written twice.
func (s StoredGraph) CourseRounds(spare int64) int {
	ids := int64(s.Snapshot.IDs())
	return int(min(tracedRounds, 4*s.Snapshot.Counts().Edges/ids, spare/(2*4*int64(s.Width)*ids)))
}

func (s StoredGraph) cache() shard.Cache {
	if s.CacheDir == "" {
		return shard.Cache{}
	}
	return shard.Cache{Dir: filepath.Join(s.CacheDir, "layout"), Key: s.Snapshot.EdgeDigest()}
}

// Open lays the graph out, or takes its layout from the cache.
func (s StoredGraph) Open(ctx context.Context, space *shard.Space) (*Graph, error) {
	layers := s.Snapshot.Layers()
	if len(layers) > shard.MaxLayers {
		return nil, fault.BadInput.Errorf("the store has %d edge types; the limit is %d", len(layers), shard.MaxLayers)
	}
	edges, err := s.Snapshot.Edges()
	if err != nil {
		return nil, err
	}
	layout, err := s.cache().Layout(ctx, space, storedEdges{edges}, s.Shape())
	if err != nil {
		return nil, err
	}
	return NewGraph(layout, layers), nil
}

type storedEdges struct{ *store.Edges }

func (e storedEdges) ReadPart(part int, batch *curve.Batch) error { return e.Read(part, batch) }

// StoredEvidence loads the labels and priors of a snapshot.
func StoredEvidence(ctx context.Context, g *Graph, s *store.Snapshot) (*Evidence, error) {
	type scratch struct {
		live           []bool
		labels, priors []store.Class
		sources        []store.Source
		hashes         []uint64
	}
	scratches := make([]scratch, g.Space().Workers())
	for i := range scratches {
		n := g.TileSize()
		scratches[i] = scratch{make([]bool, n), make([]store.Class, n), make([]store.Class, n), make([]store.Source, n), make([]uint64, n)}
	}
	return NewEvidence(ctx, g, s.Classes(), s.Counts().SoftPriors > 0, func(t *shard.Tile, facts []Fact, probabilities []float32) error {
		b, first := scratches[t.Worker], uint32(t.First)
		err := errors.Join(s.Live(first, b.live[:t.Len]), s.Labels(first, b.labels[:t.Len], b.sources[:t.Len]),
			s.Priors(first, b.priors[:t.Len], probabilities), s.Hashes(first, b.hashes[:t.Len]))
		for v := range facts {
			fact := Fact{Flags: Live | [...]Flags{store.Given: Given, store.Assumed: Assumed}[b.sources[v]], Draw: uint8(b.hashes[v])}
			fact.Label = uint8(max(b.labels[v], 0))
			switch prior := b.priors[v]; {
			case !b.live[v]:
				fact = Fact{}
			case prior == store.Soft:
				fact.Flags |= SoftPrior
			case prior != store.NoClass:
				fact.Flags, fact.Guess = fact.Flags|HardPrior, uint8(prior)
			}
			facts[v] = fact
		}
		return err
	})
}
