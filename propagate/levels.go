package propagate

import (
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/analysis"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// levelCode packs the messages of two classes into a few bits (sections 2.4 and
// 2.5). A node sends how many of the round's cuts its cavity exceeds, and the
// receiver looks up what that is worth.
type levelCode struct {
	in       *inference
	schedule *schedule[analysis.Levels]
	// Types that have the same matrix are one group, with one table of values.
	group  [256]int
	groups []int // a type's index for each

	values [][]float32 // by group and symbol, times vec.Unit
	tables []vec.Levels
	cuts   analysis.Cuts
	split  int
}

func newLevelCode(ctx context.Context, in *inference) (*levelCode, error) {
	c := &levelCode{in: in}
	for i, t := range in.graph.Types {
		if !in.oneMatrix() || i == 0 {
			c.groups = append(c.groups, i)
		}
		c.group[t] = len(c.groups) - 1
	}
	c.tables = make([]vec.Levels, len(c.groups))
	if beta, gamma, ok := in.Model.Symmetry(); ok && in.plain() && in.Code == SMP {
		c.schedule = newSchedule(paperLevels(float64(in.graph.Ends())/float64(in.evidence.Nodes), beta, gamma))
		return c, nil
	}
	graph := in.analysed(in.Model)
	var err error
	graph.Evidence, err = in.histogram(ctx)
	c.schedule = newSchedule(graph.Schedule(int(in.Code)))
	return c, err
}

func (in *inference) oneMatrix() bool {
	return !slices.ContainsFunc(in.matrices, func(m model.Matrix) bool { return &m[0] != &in.matrices[0][0] })
}

// plain reports whether the run has the paper's setting: an untuned model with
// one matrix, and a classifier that names a class for every node.
func (in *inference) plain() bool {
	e := in.evidence
	return in.Model.Tuning == nil && len(in.matrices) > 0 && in.oneMatrix() && e.Blank == 0 && e.SoftPriors == 0 && Total(e.Hard) > 0
}

// paperLevels restates the paper's thresholds as levels. A vote is nudged where
// Delta is so near a whole number that rounding could decide a tie.
func paperLevels(degree, beta, gamma float64) iter.Seq[analysis.Levels] {
	const margin = 1e-3
	return func(yield func(analysis.Levels) bool) {
		for t := range analysis.Symmetric(degree, beta, gamma) {
			vote, own, lead := math.Abs(t.Vote), math.Abs(t.Own), float64(t.Lead)
			if t.Lead != analysis.Never && own > 0 {
				vote = min(max(vote, own/(lead-margin)), own/(lead-1+margin))
			}
			vote = math.Copysign(vote, t.Vote)
			if !yield(analysis.Levels{Cuts: analysis.Cuts{Step: 1, Count: 1}, Values: [][]float64{{-vote, vote}}, Split: 1}) {
				return
			}
		}
	}
}

// analysed describes the graph to the recursions.
func (in *inference) analysed(m *model.Model) analysis.Graph {
	graph := analysis.Graph{Model: m}
	for _, t := range in.graph.Types {
		graph.Links = append(graph.Links, analysis.Links{Type: in.graph.TypeName(t), Mean: float64(in.graph.EndsOfType[t]) / float64(in.evidence.Nodes)})
	}
	return graph
}

// histogram sorts the nodes' own evidence into bins. How many nodes of each
// class a bin holds follows from its evidence and the shares.
func (in *inference) histogram(ctx context.Context) ([]analysis.Evidence, error) {
	const perBit, middle = 8, analysis.Certain * 8
	var (
		counts, sums [2*middle + 1]int64
		mu           sync.Mutex
	)
	err := in.graph.EachTile(ctx, func(t *shard.Tile) error {
		var tileCounts, tileSums [len(counts)]int64
		facts := in.evidence.Facts.Read(t)
		for v, own := range in.own.Read(t) {
			if facts[v].Flags&Live != 0 {
				own = min(max(own, -analysis.Certain), analysis.Certain)
				bin := int(float32(own*perBit) + (middle + 0.5))
				tileCounts[bin]++
				tileSums[bin] += int64(own * fixedOne)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		AddTo(counts[:], tileCounts[:])
		AddTo(sums[:], tileSums[:])
		return nil
	})
	var bins []analysis.Evidence
	for bin, count := range counts {
		if count > 0 {
			field := float64(sums[bin]) / fixedOne / float64(count)
			odds := exact.Exp2(field) * in.Model.Shares[1] / in.Model.Shares[0]
			bins = append(bins, analysis.Evidence{Field: field, Weight: [2]float64{float64(count) / (1 + odds), float64(count) * odds / (1 + odds)}})
		}
	}
	return bins, err
}

func (c *levelCode) bits() int { return int(c.in.Code) }

func (c *levelCode) begin(round int) {
	next := c.schedule.at(round)
	c.cuts, c.split, c.values = next.Cuts, next.Split, nil
	for group, i := range c.groups {
		values := make([]float32, 1<<c.bits())
		if round > 0 {
			for symbol, value := range c.schedule.at(round - 1).Values[i] {
				values[symbol] = float32(math.Trunc(value * vec.Unit))
			}
		}
		c.values = append(c.values, values)
		c.tables[group].Set(values)
	}
}

func (c *levelCode) coder() coder {
	if c.in.Code == SMP {
		return newBitCoder(c)
	}
	return &levelCoder{levelCode: c, pairNodes: newPairNodes(c.in)}
}

// levelCoder turns symbols into their values and then works as BP does.
type levelCoder struct {
	*levelCode
	*pairNodes
	decoded [chunk]float32
	symbols [chunk]uint8
}

// eachChunk visits the ends of a run with the values of their messages.
func (c *levelCoder) eachChunk(run shard.Run, in []byte, visit func(first int, at []uint16, values []float32)) {
	for first := 0; first < len(run.At); first += chunk {
		at, values := run.At[first:min(first+chunk, len(run.At))], silence[:]
		if in != nil {
			values = c.decoded[:]
			c.tables[c.group[run.Type]].Decode(values, in[first/8*c.bits():], len(at))
		}
		visit(first, at, values)
	}
}

func (c *levelCoder) Receive(run shard.Run, in []byte) {
	c.eachChunk(run, in, func(_ int, at []uint16, values []float32) { vec.Accumulate(&c.sums, at, values) })
}

func (c *levelCoder) Send(run shard.Run, in, out []byte) {
	cuts := vec.Cuts{Origin: float32(c.cuts.Origin), PerBit: float32(1 / c.cuts.Step), Count: float32(c.cuts.Count)}
	c.eachChunk(run, in, func(first int, at []uint16, values []float32) {
		vec.Quantize(c.symbols[:], values, at, &c.senders, &cuts)
		vec.Pack(out[first/8*c.bits():], c.symbols[:len(at)], c.bits())
	})
}

func (c *levelCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	c.eachChunk(run, in, func(first int, at []uint16, values []float32) {
		for i := range at {
			classes[first+i] = c.likelier(at[i], values[i])
		}
	})
}

// schedule gives the items of an endless sequence by their index.
type schedule[T any] struct {
	sequence iter.Seq[T]
	items    []T
}

func newSchedule[T any](sequence iter.Seq[T]) *schedule[T] { return &schedule[T]{sequence: sequence} }

func (s *schedule[T]) at(i int) T {
	if i >= len(s.items) {
		s.items = s.items[:0]
		for item := range s.sequence {
			if s.items = append(s.items, item); len(s.items) > max(2*i, 8) {
				break
			}
		}
	}
	return s.items[i]
}
