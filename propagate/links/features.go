package links

import (
	"cmp"
	"context"
	"errors"
	"math"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// Features describes nodes by their links. Only the columns of TrustRank and
// anti-TrustRank use labels. A ratio to zero is missing: NaN.
type Features struct {
	Arcs     // weights count in the ranks, and add two columns to the degrees
	Graph    *propagate.Graph
	Evidence *propagate.Evidence
	Hashes   Hashes

	Damping, Tolerance float64 // of the ranks
	Rounds             int     // of the ranks at most, or zero
	Passes             int     // of Supporters
	// Relative has each rank average one instead of summing to one, so that it
	// means the same in a graph of another size.
	Relative bool
	// Bad is the class that anti-TrustRank starts from; TrustRank starts from all
	// other labels. Neither is computed if it is negative.
	Bad int
}

// NewFeatures returns the features that use no label, at the usual settings.
func NewFeatures(g *propagate.Graph, e *propagate.Evidence, hashes Hashes) *Features {
	return &Features{Graph: g, Evidence: e, Hashes: hashes, Damping: DefaultDamping, Tolerance: DefaultTolerance, Passes: DefaultPasses, Bad: -1}
}

// Family is some features that are computed together.
type Family struct {
	Name    string
	Columns []string
	// Compute returns a row of the Columns for each node. The caller closes it.
	Compute func(context.Context) (shard.Column[float32], error)
}

// Families returns degrees, neighbours, ranks, reverse-ranks and supporters.
func (f *Features) Families() []Family {
	return []Family{f.degrees(), f.neighbours(), f.ranks(), f.reverseRanks(), f.supporters()}
}

// FamilyNames returns the names of the families.
func FamilyNames() (names []string) {
	for _, family := range new(Features).Families() {
		names = append(names, family.Name)
	}
	return names
}

func ratio(a, b float32) float32 {
	if b == 0 {
		return finite(math.NaN())
	}
	return finite(float64(a) / float64(b))
}

// rowMaker appends the row of the node at a position in its tile.
type rowMaker func(row []float32, v int) []float32

// derive makes a column row by row.
func derive(ctx context.Context, g *propagate.Graph, width int, enter func(*shard.Tile) rowMaker) (shard.Column[float32], error) {
	c, err := shard.NewColumn[float32](g.Layout, width)
	if err != nil {
		return c, err
	}
	return c, g.EachTile(ctx, func(t *shard.Tile) error {
		rows, appendRow := c.Write(t), enter(t)
		for v := range t.Len {
			appendRow(rows[v*width:][:0:width], v)
		}
		return nil
	})
}

func (f *Features) degrees() Family {
	family := Family{Name: "degrees", Columns: []string{"in_degree", "out_degree", "mutual_degree", "reciprocity"}}
	weighted := f.Weighted && f.Graph.Weighted
	if weighted {
		family.Columns = append(family.Columns, "in_weight", "out_weight")
	}
	family.Compute = func(ctx context.Context) (c shard.Column[float32], err error) {
		counts, err := Arcs{Only: f.Only}.strengths(ctx, f.Graph)
		if err != nil {
			return c, err
		}
		weights := counts
		if weighted {
			if weights, err = f.strengths(ctx, f.Graph); err != nil {
				return c, err
			}
		}
		c, err = derive(ctx, f.Graph, len(family.Columns), func(t *shard.Tile) rowMaker {
			n, w := counts.Read(t), weights.Read(t)
			return func(row []float32, v int) []float32 {
				out, mutual := n[v].on(Forwards, true), n[v][shard.Mutual]
				if row = append(row, n[v].on(Backwards, false), out, mutual, ratio(mutual, out)); weighted {
					row = append(row, w[v].on(Backwards, false), w[v].on(Forwards, true))
				}
				return row
			}
		})
		return c, errors.Join(err, counts.Close(), weights.Close())
	}
	return family
}

func (f *Features) neighbours() Family {
	columns := []string{"mean_in_degree_of_in", "mean_out_degree_of_in", "mean_in_degree_of_out", "mean_out_degree_of_out", "assortativity"}
	return Family{"neighbours", columns, func(ctx context.Context) (c shard.Column[float32], err error) {
		hop := Hop{Arcs{Only: f.Only}, []Side{Backwards, Forwards, BothWays}}
		counts, err := hop.strengths(ctx, f.Graph)
		if err != nil {
			return c, err
		}
		own, err := derive(ctx, f.Graph, 2, func(t *shard.Tile) rowMaker {
			n := counts.Read(t)
			return func(row []float32, v int) []float32 {
				return append(row, n[v].on(Backwards, false), n[v].on(Forwards, true))
			}
		})
		if err = cmp.Or(err, counts.Close()); err != nil {
			return c, err
		}
		means, err := hop.Means(ctx, f.Graph, own)
		if err != nil {
			return c, err
		}
		c, err = derive(ctx, f.Graph, len(columns), func(t *shard.Tile) rowMaker {
			n, m := raw.As[[2]float32](own.Read(t)), raw.As[[6]float32](means.Read(t))
			return func(row []float32, v int) []float32 {
				return append(append(row, m[v][:4]...), ratio(n[v][0]+n[v][1], m[v][4]+m[v][5]))
			}
		})
		return c, errors.Join(err, own.Close(), means.Close())
	}}
}

func (f *Features) supporters() Family {
	columns := []string{"supporters_1", "supporters_2", "supporters_3", "supporters_4", "supporters_2_per_1", "supporters_3_per_2", "supporters_4_per_3"}
	return Family{"supporters", columns, func(ctx context.Context) (c shard.Column[float32], err error) {
		counts, err := Supporters{f.Arcs, f.Hashes, f.Passes}.Count(ctx, f.Graph)
		if err != nil {
			return c, err
		}
		c, err = derive(ctx, f.Graph, len(columns), func(t *shard.Tile) rowMaker {
			n := raw.As[[Distances]float32](counts.Read(t))
			return func(row []float32, v int) []float32 {
				row = append(row, n[v][:]...)
				for d := 1; d < Distances; d++ {
					row = append(row, ratio(n[v][d], n[v][d-1]))
				}
				return row
			}
		})
		return c, errors.Join(err, counts.Close())
	}}
}
