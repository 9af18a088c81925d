package propagate

import (
	"context"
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

// ballot is what a vote counts for: a class, and a worth in bits times vec.Unit.
// It orders as a voter does, so that one subtraction compares the two.
type ballot uint64

func newBallot(class int, worth int64) ballot { return ballot(class)<<40 | ballot(worth)<<8 | 0xff }

func (b ballot) class() int   { return int(b >> 40) }
func (b ballot) worth() int64 { return int64(uint32(b >> 8)) }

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
		AddTo(total, s)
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
		if round > 0 && b.class() != symbol {
			return
		}
		mean += b.worth() / int64(in.classes)
	}
	for symbol := range ballots {
		ballots[symbol] = newBallot(ballots[symbol].class(), mean)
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
		ballots[symbol] = newBallot(best, int64(max(exact.Log2(heard[best]/others), 0)*vec.Unit))
	}
	return ballots
}
