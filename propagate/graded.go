package propagate

import (
	"math"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// gradedCode quantizes the messages of many classes. For each class it packs a
// grade: how far that class falls behind the message's best. Grade g of G stands
// for (g/G)^2 times the most that the link's matrix lets a class fall behind, so
// the faint messages of a first round are not lost.
type gradedCode struct {
	*rowCode
	size   int
	scales [256]*gradeScale // by the type that the receiver sees
}

type gradeScale struct {
	levels vec.Levels
	// perUnit turns the distance behind the best into the square of a grade.
	perUnit float32
}

func newGradedCode(in *inference) *gradedCode {
	c := &gradedCode{rowCode: newRowCode(in), size: int(in.Code)}
	top := float64(int(1)<<c.size - 1)
	for i, t := range in.graph.Types {
		step, values := widestGap(in.matrices[i])*vec.Unit/(top*top), make([]float32, 1<<c.size)
		for grade := range values {
			values[grade] = float32(-math.Trunc(step * float64(grade*grade)))
		}
		c.scales[t] = &gradeScale{perUnit: float32(1 / step)}
		c.scales[t].levels.Set(values)
	}
	return c
}

// widestGap returns the most bits by which a message can favour one class over another.
func widestGap(matrix model.Matrix) float64 {
	// Beyond mostBits a message is as good as certain, and grades are better spent below.
	const leastBits, mostBits = 1e-3, 12
	ratio := 1.0
	for b := range matrix {
		low, high := 1.0, 0.0
		for _, row := range matrix {
			low, high = min(low, row[b]), max(high, row[b])
		}
		ratio = max(ratio, high/max(low, leastChance))
	}
	return min(max(exact.Log2(ratio), leastBits), mostBits)
}

func (c *gradedCode) bits() int { return c.size * c.in.width }

func (c *gradedCode) coder() coder { return &gradedCoder{rowCoder: c.rowCoder(), code: c} }

// gradedCoder turns grades into rows and then works as BP does.
type gradedCoder struct {
	*rowCoder
	code              *gradedCode
	decoded, outgoing [chunk]float32
	grades            [chunk]uint8
}

// eachChunk visits the ends of a run in pieces, with their messages as BP has them.
func (c *gradedCoder) eachChunk(run shard.Run, in []byte, visit func(first int, piece shard.Run, rows []byte)) {
	step := chunk / c.width &^ 1 // so that every piece starts on a byte
	for first := 0; first < len(run.At); first += step {
		piece, rows := shard.Run{Type: run.Type, At: run.At[first:min(first+step, len(run.At))]}, []byte(nil)
		if in != nil {
			n := len(piece.At) * c.width
			c.code.scales[run.Type].levels.Decode(c.decoded[:], in[first*c.code.bits()/8:], n)
			rows = raw.Bytes(c.decoded[:n])
		}
		visit(first, piece, rows)
	}
}

func (c *gradedCoder) Receive(run shard.Run, in []byte) {
	c.eachChunk(run, in, func(_ int, piece shard.Run, rows []byte) { c.rowCoder.Receive(piece, rows) })
}

func (c *gradedCoder) Send(run shard.Run, in, out []byte) {
	perUnit, top := c.code.scales[run.Type.Mirror()].perUnit, int32(1)<<c.code.size-1
	c.eachChunk(run, in, func(first int, piece shard.Run, rows []byte) {
		outgoing := c.outgoing[:len(piece.At)*c.width]
		c.rowCoder.Send(piece, rows, raw.Bytes(outgoing))
		vec.Lower(outgoing, c.width)
		for i, x := range outgoing {
			c.grades[i] = uint8(min(int32(float32(math.Sqrt(float64(-x*perUnit)))+0.5), top))
		}
		vec.Pack(out[first*c.code.bits()/8:], c.grades[:len(outgoing)], c.code.size)
	})
}

func (c *gradedCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	c.eachChunk(run, in, func(first int, piece shard.Run, rows []byte) { c.rowCoder.likeliest(piece, rows, classes[first:]) })
}
