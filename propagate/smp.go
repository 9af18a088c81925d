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
	zeros   []byte
}

func newBitCoder(c *levelCode) *bitCoder {
	return &bitCoder{
		levelCode: c, tallies: make([]vec.Tally, len(c.groups)), choices: make([][vec.TileSize]vec.Choice, len(c.groups)),
		zeros: make([]byte, vec.TileSize/8),
	}
}

func (c *bitCoder) Receive(run shard.Run, in []byte) { c.tallies[c.group[run.Type]].Count(run.At, in) }

func (c *bitCoder) collect(t *shard.Tile, heard []float32) {
	if len(c.groups) == 1 {
		tally, zero, one := &c.tallies[0], int64(c.values[0][0]), int64(c.values[0][1])
		for v, degree := range c.in.degrees.Total.Read(t)[:len(heard)] {
			heard[v] = float32(worth(tally, v, degree, zero, one)) / vec.Unit
		}
		return
	}
	degrees := c.in.degrees.ByType(t)
	for v := range heard {
		var sum int64
		for group, plane := range degrees {
			sum += worth(&c.tallies[group], v, plane[v], int64(c.values[group][0]), int64(c.values[group][1]))
		}
		heard[v] = float32(sum) / vec.Unit
	}
}

// worth adds up the values of the bits that a node has received.
func worth(tally *vec.Tally, v int, degree uint32, zero, one int64) int64 {
	return zero*int64(degree) + (one-zero)*tally.Take(uint16(v), degree)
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
