package links

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// The usual settings of a rank.
const (
	DefaultDamping   = 0.85
	DefaultTolerance = 1e-7
)

// Seeds says whether a walk restarts at a node.
type Seeds func(propagate.Fact) bool

// Everywhere is the seeds of PageRank.
func Everywhere(fact propagate.Fact) bool { return fact.Flags&propagate.Live != 0 }

// Distrusted is the seeds of anti-TrustRank: the labels of the bad class.
func Distrusted(bad int) Seeds {
	return func(fact propagate.Fact) bool { return fact.Flags&propagate.Labelled != 0 && int(fact.Label) == bad }
}

// Trusted is the seeds of TrustRank: the labels of all classes but the bad one.
func Trusted(bad int) Seeds {
	return func(fact propagate.Fact) bool { return fact.Flags&propagate.Labelled != 0 && int(fact.Label) != bad }
}

// Restarts returns a lane for each kind of seed, which is one at those and zero elsewhere.
func Restarts(ctx context.Context, g *propagate.Graph, e *propagate.Evidence, lanes ...Seeds) (shard.Column[float32], error) {
	return derive(ctx, g, len(lanes), func(t *shard.Tile) rowMaker {
		facts := e.Facts.Read(t)
		return func(row []float32, v int) []float32 {
			for _, seeds := range lanes {
				var x float32
				if seeds(facts[v]) {
					x = 1
				}
				row = append(row, x)
			}
			return row
		}
	})
}

// seedFolds is the number of parts that seeds are dealt into: as many as can
// share a sweep with PageRank.
const seedFolds = Lanes - 1

func foldOf(fact propagate.Fact) int { return int(fact.Draw) % seedFolds }

func (f *Features) ranks() Family {
	return f.rankFamily("ranks", Walk{Along: Forwards, Truncate: []int{1, 2, 3, 4}}, "pagerank", "trustrank", Trusted(f.Bad))
}

func (f *Features) reverseRanks() Family {
	return f.rankFamily("reverse-ranks", Walk{Along: Backwards}, "reverse_pagerank", "antitrustrank", Distrusted(f.Bad))
}

// rankFamily has a rank that restarts everywhere, and perhaps one that restarts
// at seeds. A seed's own rank would give its label away, so each seeded lane
// leaves out one fold, and that fold's labelled nodes read it.
func (f *Features) rankFamily(name string, w Walk, plain, seeded string, seeds Seeds) Family {
	w.Arcs, w.Damping, w.Tolerance, w.Rounds = f.Arcs, f.Damping, f.Tolerance, f.Rounds
	family, lanes := Family{Name: name, Columns: rankColumns(plain, w.Truncate)}, []Seeds{Everywhere}
	if f.Bad >= 0 {
		family.Columns = append(slices.Concat(family.Columns, rankColumns(seeded, w.Truncate)), seeded+"_per_"+plain)
		for fold := range seedFolds {
			lanes = append(lanes, func(fact propagate.Fact) bool { return foldOf(fact) != fold && seeds(fact) })
		}
	}
	family.Compute = func(ctx context.Context) (c shard.Column[float32], err error) {
		restart, err := Restarts(ctx, f.Graph, f.Evidence, lanes...)
		if err != nil {
			return c, err
		}
		scores, err := w.Run(ctx, f.Graph, restart)
		if err != nil {
			return c, err
		}
		c, err = derive(ctx, f.Graph, len(family.Columns), func(t *shard.Tile) rowMaker { return f.rankRows(t, scores) })
		return c, errors.Join(err, restart.Close(), scores.Close())
	}
	return family
}

func rankColumns(rank string, truncate []int) []string {
	columns := []string{rank}
	for _, t := range truncate {
		columns = append(columns, fmt.Sprintf("truncated_%s_%d", rank, t), fmt.Sprintf("truncated_%s_%d_per_%[1]s", rank, t))
	}
	return columns
}

func (f *Features) rankRows(t *shard.Tile, scores *Scores) rowMaker {
	facts, width, forms := f.Evidence.Facts.Read(t), scores.Width(), [][]float32{scores.Read(t)}
	for _, c := range scores.Truncated {
		forms = append(forms, c.Read(t))
	}
	scale := float32(1)
	if f.Relative {
		scale = float32(f.Evidence.Nodes)
	}
	// A node without a label blends the lanes into the walk from all seeds.
	var blends [seedFolds + 1][Lanes]float32
	var total float64
	for _, length := range scores.Lengths[1:] {
		total += length
	}
	for fold, length := range scores.Lengths[1:] {
		blends[fold][1+fold] = 1
		if total > 0 {
			blends[seedFolds][1+fold] = float32(length / total)
		}
	}
	appendRank := func(row []float32, v int, blend *[Lanes]float32) (_ []float32, whole float32) {
		for i, form := range forms {
			var x float32
			for lane, score := range form[v*width:][:width] {
				x += float32(blend[lane] * score)
			}
			if x *= scale; i == 0 {
				row, whole = append(row, x), x
			} else {
				row = append(row, x, ratio(x, whole))
			}
		}
		return row, whole
	}
	return func(row []float32, v int) []float32 {
		row, plain := appendRank(row, v, &[Lanes]float32{1})
		if width == 1 {
			return row
		}
		blend := &blends[seedFolds]
		if facts[v].Flags&propagate.Labelled != 0 {
			blend = &blends[foldOf(facts[v])]
		}
		row, seeded := appendRank(row, v, blend)
		return append(row, ratio(seeded, plain))
	}
}
