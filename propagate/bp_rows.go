package propagate

import (
	"slices"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// rowCode is belief propagation for many classes (section 4.2). A message is a
// row of float32: the logarithm of its chance under each class of the receiver.
type rowCode struct {
	in    *inference
	links [256]vec.RowLink // by the type that the sender sees
}

func newRowCode(in *inference) *rowCode {
	c := &rowCode{in: in}
	for i, t := range in.graph.Types {
		c.links[t.Mirror()] = newRowLink(in.matrices[i], in.width)
	}
	return c
}

// newRowLink returns a matrix in its cheapest form. One with a single number on its
// diagonal and another off it takes time in proportion to the classes, not to their square.
func newRowLink(matrix model.Matrix, width int) vec.RowLink {
	same, other, symmetric := matrix[0][0], matrix[0][1], true
	dense := make([]float32, width*width)
	for a, row := range matrix {
		for b, chance := range row {
			dense[b*width+a] = float32(chance)
			symmetric = symmetric && (a == b && chance == same || a != b && chance == other)
		}
	}
	if symmetric && same >= other { // a negative gain would lose precision
		return vec.RowLink{Gain: float32(same - other), Floor: float32(max(other, leastChance))}
	}
	return vec.RowLink{Gain: 1, Floor: leastChance, Matrix: dense}
}

func (c *rowCode) bits() int { return 32 * c.in.width }
func (*rowCode) begin(int)   {}

func (c *rowCode) coder() coder { return c.rowCoder() }

func (c *rowCode) rowCoder() *rowCoder {
	n := c.in.graph.TileSize()
	return &rowCoder{rowCode: c, rows: c.in.rows, sums: make([]int64, n*c.in.width), senders: vec.RowSenders{Width: c.in.width, Weights: make([]float32, n)}}
}

type rowCoder struct {
	*rowCode
	rows
	sums     []int64
	senders  vec.RowSenders
	cavities [chunk]float32
}

func (c *rowCoder) Receive(run shard.Run, in []byte) {
	vec.AddRows(c.sums, run.At, raw.As[float32](in), c.width)
}

func (c *rowCoder) collect(_ *shard.Tile, heard []float32) { vec.TakeRows(heard, c.sums, c.width) }

func (c *rowCoder) load(tile settled) {
	c.senders.Fields = tile.fields
	vec.Lower(tile.fields, c.width)
	for v, weight := range tile.weights {
		c.senders.Weights[v] = weight / vec.Unit
	}
}

func (c *rowCoder) Send(run shard.Run, in, out []byte) {
	for first, step := 0, chunk/c.width; first < len(run.At); first += step {
		at := run.At[first:min(first+step, len(run.At))]
		heard := floatsOrSilence(in, first*c.width, len(at)*c.width)
		vec.RelayRows(raw.As[float32](out)[first*c.width:], heard, at, &c.senders, &c.links[run.Type], c.cavities[:])
	}
}

func (c *rowCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	for i := range run.At {
		x := c.cavities[:c.width]
		vec.Odds(x, floatsOrSilence(in, i*c.width, c.width), run.At[i:i+1], c.width, c.senders.Fields, c.senders.Weights)
		for class, share := range c.in.Model.Shares {
			x[class] *= float32(share)
		}
		classes[i] = uint8(slices.Index(x, slices.Max(x[:c.classes])))
	}
}
