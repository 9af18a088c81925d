package propagate

import (
	"math"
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
	links [256]rowLink // by the type that the sender sees
}

// rowLink is a matrix, in the cheapest form that it has.
type rowLink struct {
	// A matrix with one number on its diagonal and one off it takes time in
	// proportion to the classes, not to their square: gain*cavity + floor.
	gain, floor float32
	dense       []float32 // transposed; nil if the above serves
}

func newRowCode(in *inference) *rowCode {
	c := &rowCode{in: in}
	for i, t := range in.graph.Types {
		c.links[t.Mirror()] = newRowLink(in.matrices[i], in.width)
	}
	return c
}

func newRowLink(matrix model.Matrix, width int) rowLink {
	same, other, symmetric := matrix[0][0], matrix[0][1], true
	dense := make([]float32, width*width)
	for a, row := range matrix {
		for b, chance := range row {
			dense[b*width+a] = float32(chance)
			symmetric = symmetric && (a == b && chance == same || a != b && chance == other)
		}
	}
	if symmetric && same >= other { // a negative gain would lose precision
		return rowLink{gain: float32(same - other), floor: float32(max(other, leastChance))}
	}
	return rowLink{gain: 1, floor: leastChance, dense: dense}
}

func (c *rowCode) bits() int { return 32 * c.in.width }
func (*rowCode) begin(int)   {}

func (c *rowCode) coder() coder { return c.rowCoder() }

func (c *rowCode) rowCoder() *rowCoder {
	n := c.in.graph.TileSize()
	return &rowCoder{rowCode: c, rows: c.in.rows, sums: make([]int64, n*c.in.width), weights: make([]float32, n)}
}

type rowCoder struct {
	*rowCode
	rows
	sums            []int64
	fields, weights []float32
	cavities, mixed [chunk]float32
}

func (c *rowCoder) Receive(run shard.Run, in []byte) {
	vec.AddRows(c.sums, run.At, raw.As[float32](in), c.width)
}

func (c *rowCoder) collect(_ *shard.Tile, heard []float32) { c.collectSums(heard, c.sums) }

// collectSums moves fixed-point rows to floats. A hub's sums are huge and close
// together, so each row's largest is taken off first.
func (r rows) collectSums(heard []float32, sums []int64) {
	for at := 0; at < len(heard); at += r.width {
		row, top := sums[at:][:r.classes], int64(math.MinInt64)
		for _, sum := range row {
			top = max(top, sum)
		}
		for class, sum := range row {
			heard[at+class] = float32(sum-top) / vec.Unit
		}
		for class := r.classes; class < r.width; class++ {
			heard[at+class] = 0
		}
	}
	clear(sums[:len(heard)])
}

func (c *rowCoder) load(tile settled) {
	fields, weights := tile.fields, tile.weights
	c.fields = fields
	vec.Lower(fields, c.width)
	for v, weight := range weights {
		c.weights[v] = weight / vec.Unit
	}
}

func (c *rowCoder) Send(run shard.Run, in, out []byte) {
	link := &c.links[run.Type]
	for first, step := 0, chunk/c.width; first < len(run.At); first += step {
		at := run.At[first:min(first+step, len(run.At))]
		x := c.cavities[:len(at)*c.width]
		vec.Odds(x, floatsOrSilence(in, first*c.width, len(x)), at, c.width, c.fields, c.weights)
		vec.Normalise(x, c.width)
		if link.dense != nil {
			vec.Mix(c.mixed[:], x, c.width, link.dense)
			x = c.mixed[:len(x)]
		}
		vec.Log2(raw.As[float32](out)[first*c.width:], x, link.gain, link.floor)
	}
}

func (c *rowCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	for i := range run.At {
		x := c.cavities[:c.width]
		vec.Odds(x, floatsOrSilence(in, i*c.width, c.width), run.At[i:i+1], c.width, c.fields, c.weights)
		for class, share := range c.in.Model.Shares {
			x[class] *= float32(share)
		}
		classes[i] = uint8(slices.Index(x, slices.Max(x[:c.classes])))
	}
}
