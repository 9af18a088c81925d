package propagate

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/analysis"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// voteCode is the vote among many classes (section 4.3). A message names the
// sender's best class, and counts for the one class of the receiver that it
// speaks for most. So a node need only know its best two classes to leave any
// one vote out, and a round takes time in proportion to edges plus nodes times classes.
//
// In the paper's setting a node keeps to its prior unless another class leads it
// by the round's margin. Elsewhere its prior competes with its own evidence.
type voteCode struct {
	in       *inference
	schedule *schedule[analysis.Vote]
	// abstain is the symbol of a node that knows nothing. It takes a spare
	// symbol, and is only used where some nodes have no evidence.
	abstain int
	symbols int

	ballots [256]*[256]ballot // by type and symbol
	lead    float32           // what a prior is worth in the paper's setting; else 0
}

type ballot struct {
	class int32
	worth int32 // in bits, times vec.Unit
}

func newVoteCode(ctx context.Context, in *inference) (*voteCode, error) {
	c := &voteCode{in: in, abstain: -1, symbols: in.classes}
	if in.evidence.Blank > 0 && in.classes < 256 {
		c.abstain, c.symbols = in.classes, in.classes+1
	}
	m := *in.Model
	var err error
	if !in.plain() {
		m.Confusion, err = in.firstVotes(ctx)
	}
	c.schedule = newSchedule(in.analysed(&m).Votes())
	return c, err
}

// firstVotes returns the chance that a node of each class first names each
// class, if its own evidence is to be believed.
func (in *inference) firstVotes(ctx context.Context) (model.Matrix, error) {
	k := in.classes
	sums := make([][]int64, in.graph.Space().Workers())
	bias := in.ofChances(func(class int) float64 { return in.Model.Shares[class] })
	err := in.graph.EachTile(ctx, func(t *shard.Tile) error {
		own, p := in.own.Read(t), make([]float32, t.Len*in.width)
		in.probabilities(p, own, bias)
		if sums[t.Worker] == nil {
			sums[t.Worker] = make([]int64, k*k)
		}
		for v, fact := range in.Hidden.Apply(t, in.evidence.Facts.Read(t)) {
			if fact.Flags&(Labelled|Prior) != 0 {
				row := own[v*in.width:][:k]
				named := slices.Index(row, slices.Max(row))
				for class, chance := range p[v*in.width:][:k] {
					sums[t.Worker][class*k+named] += int64(chance * fixedOne)
				}
			}
		}
		return nil
	})
	total := make([]int64, k*k)
	for _, s := range sums {
		addTo(total, s)
	}
	confusion := make(model.Matrix, k)
	for class := range confusion {
		row := total[class*k:][:k]
		for _, sum := range row {
			confusion[class] = append(confusion[class], float64(sum+1)/float64(Total(row)+int64(k)))
		}
	}
	return confusion, err
}

func (c *voteCode) bits() int { return bits.Len(uint(c.symbols - 1)) }

func (c *voteCode) begin(round int) {
	in := c.in
	c.lead = 0
	for i, t := range in.graph.Types {
		switch {
		case round == 0:
			c.ballots[t] = new([256]ballot)
		case i > 0 && in.oneMatrix():
			c.ballots[t] = c.ballots[in.graph.Types[0]]
		default:
			c.ballots[t] = newBallots(in.matrices[i], c.schedule.at(round-1).Sent, in.Model.Shares)
		}
	}
	if !in.plain() {
		return
	}
	// The paper counts all votes alike.
	ballots, mean := c.ballots[in.graph.Types[0]][:in.classes], int64(0)
	for symbol, b := range ballots {
		if round > 0 && int(b.class) != symbol {
			return
		}
		mean += int64(b.worth) / int64(in.classes)
	}
	for symbol := range ballots {
		ballots[symbol].worth = int32(mean)
	}
	if c.lead = 1; round > 0 {
		c.lead = (float32(min(c.schedule.at(round-1).Lead, 1<<20)) - 0.5) * float32(max(mean, 1)) / vec.Unit
	}
}

// newBallots finds for each symbol the class of receiver that hears it most
// often, and by how many bits that class leads the others.
func newBallots(matrix, sent model.Matrix, shares []float64) *[256]ballot {
	ballots, heard := new([256]ballot), make([]float64, len(matrix))
	for symbol := range matrix {
		for a, row := range matrix {
			heard[a] = leastChance
			for b, chance := range row {
				heard[a] += float64(chance * sent[b][symbol])
			}
		}
		best, others := slices.Index(heard, slices.Max(heard)), 0.0
		for a, chance := range heard {
			if a != best {
				others += float64(chance * (shares[a] / (1 - shares[best])))
			}
		}
		ballots[symbol] = ballot{int32(best), int32(max(exact.Log2(heard[best]/others), 0) * vec.Unit)}
	}
	return ballots
}

func (c *voteCode) coder() coder {
	n := c.in.graph.TileSize()
	return &voteCoder{voteCode: c, rows: c.in.rows, sums: make([]int64, n*c.in.width), voters: new([vec.TileSize]voter)}
}

type voteCoder struct {
	*voteCode
	rows
	sums           []int64
	voters         *[vec.TileSize]voter
	incoming, sent [chunk]uint8
}

// voter is what a node needs to send its votes.
type voter struct {
	// margin is the worth of a vote for its best class without which it would
	// send its second instead.
	margin int32
	best   uint8
	second uint8
}

func (c *voteCoder) eachChunk(run shard.Run, in []byte, visit func(first int, at []uint16, symbols []uint8)) {
	for first := 0; first < len(run.At); first += chunk {
		at := run.At[first:min(first+chunk, len(run.At))]
		if in != nil {
			vec.Unpack(c.incoming[:], in[first/8*c.bits():], len(at), c.bits())
		}
		visit(first, at, c.incoming[:len(at)])
	}
}

func (c *voteCoder) Receive(run shard.Run, in []byte) {
	ballots, sums, width := c.ballots[run.Type], c.sums, c.width
	c.eachChunk(run, in, func(_ int, at []uint16, symbols []uint8) {
		countBallots(sums, width, at, symbols, ballots)
	})
}

func countBallots(sums []int64, width int, at []uint16, symbols []uint8, ballots *[256]ballot) {
	at, _ = at[:len(symbols)], ballots[0]
	for i, symbol := range symbols {
		b := &ballots[symbol]
		sums[int(at[i])*width+int(b.class)] += int64(b.worth)
	}
}

func (c *voteCoder) collect(_ *shard.Tile, heard []float32) { c.collectSums(heard, c.sums) }

func (c *voteCoder) load(tile settled) {
	// Scores that differ by less are tied; rounding must not decide between them.
	const tie = 1e-4
	in, t, heard, fields, weights := c.in, tile.Tile, tile.heard, tile.fields, tile.weights
	for v, fact := range in.Hidden.Apply(t, in.evidence.Facts.Read(t)) {
		scores := fields[v*c.width:][:c.classes]
		if c.lead > 0 && fact.Flags&(Labelled|HardPrior) == HardPrior {
			copy(scores, heard[v*c.width:])
			scores[fact.Guess] += c.lead
		}
		// Of classes that tie, the first from a place that the node's name chooses wins.
		start := int(fact.Draw) * c.classes >> 8
		best, second := bestTwo(scores, start)
		top, next := scores[best], scores[second]
		gap := top - next + tie
		if uint8(second-start) < uint8(best-start) {
			gap -= 2 * tie
		}
		if c.abstain >= 0 && fact.Flags&(Labelled|Prior) == 0 && next-slices.Min(scores) <= tie {
			if second = c.abstain; top-next <= tie {
				best = c.abstain
			}
			gap = top - next - tie
		}
		c.voters[uint16(v)] = voter{int32(min(gap/max(weights[v], 1e-9), 127) * vec.Unit), uint8(best), uint8(second)}
	}
}

// bestTwo returns the classes with the highest scores. It compares keys that
// order as the scores do and end in the turn of the class, and so has no branches.
func bestTwo(scores []float32, start int) (best, second int) {
	var top, next int64 = math.MinInt64, math.MinInt64
	for class, score := range scores {
		ordered := int32(math.Float32bits(score + 0)) // without a negative zero
		key := int64(ordered^(ordered>>31&math.MaxInt32))<<8 | int64(^uint8(class-start))
		top, next = max(top, key), max(next, min(top, key))
	}
	return int(^uint8(top) + uint8(start)), int(^uint8(next) + uint8(start))
}

func (c *voteCoder) vote(run shard.Run, at []uint16, symbols, sent []uint8) {
	ballots, voters := c.ballots[run.Type], c.voters
	at, sent, _, _ = at[:len(symbols)], sent[:len(symbols)], ballots[0], voters[0]
	for i, symbol := range symbols {
		v, b := voters[at[i]], ballots[symbol]
		choice, worth := v.best, b.worth
		if b.class != int32(v.best) {
			worth = 0
		}
		if worth > v.margin {
			choice = v.second
		}
		sent[i] = choice
	}
}

func (c *voteCoder) Send(run shard.Run, in, out []byte) {
	c.eachChunk(run, in, func(first int, at []uint16, symbols []uint8) {
		c.vote(run, at, symbols, c.sent[:])
		vec.Pack(out[first/8*c.bits():], c.sent[:len(at)], c.bits())
	})
}

func (c *voteCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	c.eachChunk(run, in, func(first int, at []uint16, symbols []uint8) { c.vote(run, at, symbols, classes[first:]) })
}
