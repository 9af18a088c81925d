package propagate

import (
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// bitCoder is simple message passing (section 2.4): a levelCode of one bit.
// Receiving is counting ones. What a node sends along an edge depends only on
// the bit that came in, so it decides both cases once for all its edges.
type bitCoder struct {
	*levelCode
	tallies []vec.Tally                // by group
	choices [][vec.TileSize]vec.Choice // by group
	sums    []int64
	zeros   []byte
}

func newBitCoder(c *levelCode) *bitCoder {
	return &bitCoder{
		levelCode: c, tallies: make([]vec.Tally, len(c.groups)), choices: make([][vec.TileSize]vec.Choice, len(c.groups)),
		sums: make([]int64, c.in.graph.TileSize()), zeros: make([]byte, vec.TileSize/8),
	}
}

func (c *bitCoder) Receive(run shard.Run, in []byte) { c.tallies[c.group[run.Type]].Count(run.At, in) }

func (c *bitCoder) collect(t *shard.Tile, heard []float32) {
	degrees, sums := [][]uint32{c.in.degrees.Total.Read(t)}, c.sums[:len(heard)]
	if len(c.groups) != 1 {
		degrees = c.in.degrees.ByType(t)
	}
	for group, plane := range degrees {
		tally, zero, one := &c.tallies[group], int64(c.values[group][0]), int64(c.values[group][1])
		for v, degree := range plane[:len(sums)] {
			sums[v] += zero*int64(degree) + (one-zero)*tally.Take(uint16(v), degree)
		}
	}
	takeSums(heard, sums)
}

func (c *bitCoder) load(tile settled) {
	fields, weights := tile.fields, tile.weights
	cut := float32(c.cuts.Origin)
	weights = weights[:len(fields)]
	for group, values := range c.values {
		choices, zero, one := &c.choices[group], values[0]/vec.Unit, values[1]/vec.Unit
		for v, field := range fields {
			choices[uint16(v)] = oneIf(field-float32(weights[v]*zero) > cut)*vec.OneAfterZero |
				oneIf(field-float32(weights[v]*one) > cut)*vec.OneAfterOne
		}
	}
}

// oneIf compiles to no branch, which half of all nodes would mispredict.
func oneIf(condition bool) vec.Choice {
	if condition {
		return 1
	}
	return 0
}

func (c *bitCoder) Send(run shard.Run, in, out []byte) {
	if in == nil {
		in = c.zeros
	}
	vec.Choose(out, in, run.At, &c.choices[c.group[run.Type]])
}

func (c *bitCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	sent := make([]byte, (len(classes)+7)/8)
	c.Send(run, in, sent)
	for i := range classes {
		if classes[i] = 0; int(sent[i/8]>>(i%8)&1) >= c.split {
			classes[i] = 1
		}
	}
}
