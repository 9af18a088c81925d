package propagate

import (
	"slices"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// voter is what a node needs to send its votes. It is the least ballot for its best
// class without which it would send its second instead, and ends in that second.
type voter ballot

func newVoter(best, second int, margin int64) voter {
	if margin < 0 {
		best, margin = second, 0
	}
	return voter(newBallot(best, margin+1)&^0xff) | voter(second)
}

func (v voter) best() uint8   { return uint8(v >> 40) }
func (v voter) second() uint8 { return uint8(v) }
func (v voter) margin() int64 { return ballot(v).worth() - 1 }

// answer returns the vote for a neighbour whose own vote was b.
func (v voter) answer(b ballot) uint8 {
	choice := v >> 40
	if b-ballot(v) < 1<<39 {
		choice = v
	}
	return uint8(choice)
}

// voteCoder is one worker's share of a voteCode.
type voteCoder struct {
	*voteCode
	rows
	sums           []int64
	starts         []uint8
	leaders        []vec.Leaders
	voters         *[vec.TileSize]voter
	incoming, sent [chunk]uint8
}

func (c *voteCode) coder() coder {
	n := c.in.graph.TileSize()
	return &voteCoder{
		voteCode: c, rows: c.in.rows, sums: make([]int64, n*c.in.width),
		starts: make([]uint8, n), leaders: make([]vec.Leaders, n), voters: new([vec.TileSize]voter),
	}
}

// chunk returns the ends of a run from first on, as many as fit, and their votes.
func (c *voteCoder) chunk(run shard.Run, in []byte, first int) (at []uint16, symbols []uint8) {
	at = run.At[first:min(first+chunk, len(run.At))]
	if in != nil {
		vec.Unpack(c.incoming[:], in[first/8*c.bits():], len(at), c.bits())
	}
	return at, c.incoming[:len(at)]
}

func (c *voteCoder) Receive(run shard.Run, in []byte) {
	for first := 0; first < len(run.At); first += chunk {
		at, symbols := c.chunk(run, in, first)
		countBallots(c.sums, c.width, at, symbols, c.ballots[run.Type])
	}
}

//go:noinline
func countBallots(sums []int64, width int, at []uint16, symbols []uint8, ballots *[256]ballot) {
	at, _ = at[:len(symbols)], ballots[0]
	for i, symbol := range symbols {
		b := ballots[symbol]
		sums[int(at[i])*width+b.class()] += b.worth()
	}
}

func (c *voteCoder) collect(_ *shard.Tile, heard []float32) { vec.TakeRows(heard, c.sums, c.width) }

func (c *voteCoder) load(tile settled) {
	// Scores that differ by less are tied; rounding must not decide between them.
	const tie = 1e-4
	facts, scores, width := c.in.Hidden.Apply(tile.Tile, c.in.evidence.Facts.Read(tile.Tile)), tile.fields, c.width
	starts, leaders, weights := c.starts[:len(facts)], c.leaders[:len(facts)], tile.weights[:len(facts)]
	if c.lead > 0 {
		scores = c.withLeads(tile, facts)
	}
	// Of classes that tie, the first from a place that the node's name chooses wins.
	for v, fact := range facts {
		starts[v] = uint8(int(fact.Draw) * c.classes >> 8)
	}
	vec.BestTwo(leaders, scores, width, starts)
	for v, l := range leaders {
		best, second := l.Best(starts[v]), l.Second(starts[v])
		gap := l.Gap() + [2]float32{tie, -tie}[oneIf(l.SecondIsEarlier())&1]
		if c.abstain >= 0 && facts[v].Flags&(Labelled|Prior) == 0 {
			if row := scores[v*width:][:c.classes]; row[second]-slices.Min(row) <= tie {
				if second, gap = c.abstain, l.Gap()-tie; gap <= 0 {
					best = c.abstain
				}
			}
		}
		if gap /= weights[v]; !(gap < 127) {
			gap = 127
		}
		c.voters[uint16(v)] = newVoter(best, second, int64(gap*vec.Unit))
	}
}

// withLeads returns the scores of the paper's setting, where a prior is worth a lead in votes.
func (c *voteCoder) withLeads(tile settled, facts []Fact) []float32 {
	scores, width := tile.fields, c.width
	copy(scores, tile.heard)
	for v, fact := range facts {
		if fact.Flags&(Labelled|HardPrior) == HardPrior {
			scores[v*width+int(fact.Guess)] += c.lead
		} else {
			vec.Sum(scores[v*width:][:width], tile.heard[v*width:], tile.own[v*width:])
		}
		for class := c.classes; class < width; class++ {
			scores[v*width+class] = -2 * certain
		}
	}
	return scores
}

//go:noinline
func answerBallots(sent []uint8, at []uint16, symbols []uint8, ballots *[256]ballot, voters *[vec.TileSize]voter) {
	at, sent, _, _ = at[:len(symbols)], sent[:len(symbols)], ballots[0], voters[0]
	for i, symbol := range symbols {
		sent[i] = voters[at[i]].answer(ballots[symbol])
	}
}

func (c *voteCoder) Send(run shard.Run, in, out []byte) {
	for first := 0; first < len(run.At); first += chunk {
		at, symbols := c.chunk(run, in, first)
		answerBallots(c.sent[:], at, symbols, c.ballots[run.Type], c.voters)
		vec.Pack(out[first/8*c.bits():], c.sent[:len(at)], c.bits())
	}
}

func (c *voteCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	for first := 0; first < len(run.At); first += chunk {
		at, symbols := c.chunk(run, in, first)
		answerBallots(classes[first:], at, symbols, c.ballots[run.Type], c.voters)
	}
}
