package vec

import (
	"slices"
	"unsafe"
)

// The functions here work on rows of one number for each class. The width of a
// row is a multiple of Lanes.

// Lanes is the step in which rows grow.
const Lanes = 4

// AddRows adds each message, a row, to the sums of the node at its position.
// Messages lie within ±127 * Unit.
func AddRows(sums []int64, at []uint16, in []float32, width int) {
	in = in[:len(at)*width]
	if useAVX2 && len(at) > 0 {
		addRowsAVX2(&sums[0], &at[0], &in[0], len(at), width)
		return
	}
	for i, position := range at {
		sum := sums[int(position)*width:][:width]
		for c, message := range in[i*width:][:width] {
			sum[c] += int64(message)
		}
	}
}

// TakeRows moves rows of sums to dst, in bits, and leaves zeros. A hub's sums are
// huge and close together, so each row's largest is taken off first.
func TakeRows(dst []float32, sums []int64, width int) {
	sums = sums[:len(dst)]
	if useAVX2 && len(dst) >= width {
		takeRowsAVX2(&dst[0], &sums[0], len(dst)/width, width)
		return
	}
	for at := 0; at < len(dst); at += width {
		row := sums[at:][:width]
		top := float64(slices.Max(row))
		for c, sum := range row {
			dst[at+c] = float32(float64(sum)-top) / Unit
		}
	}
	clear(sums)
}

// RowLink turns a sender's probabilities x into the chances of its message:
// Gain*x + Floor, after x is mixed by Matrix unless that is nil.
type RowLink struct {
	Gain, Floor float32
	Matrix      []float32
}

// RowSenders holds a row of fields and a weight for each node, as a Sender does for two classes.
type RowSenders struct {
	Width           int
	Fields, Weights []float32
}

// RelayRows is Relay for many classes. Scratch has room for the messages.
func RelayRows(out, in []float32, at []uint16, senders *RowSenders, link *RowLink, scratch []float32) {
	width := senders.Width
	out, in = out[:len(at)*width], in[:len(at)*width]
	if vectors := len(out) / 8; useAVX2 && width <= 8 && vectors > 0 {
		rowChancesAVX2(&scratch[:8*vectors][0], &in[0], &at[0], vectors, width, &senders.Fields[0], &senders.Weights[0], unsafe.SliceData(link.Matrix))
		Log2(out, scratch[:8*vectors], link.Gain, link.Floor)
		if out, in, at = out[8*vectors:], in[8*vectors:], at[8*vectors/width:]; len(at) == 0 {
			return
		}
	}
	x := scratch[:len(out)]
	Odds(x, in, at, width, senders.Fields, senders.Weights)
	if Normalise(x, width); link.Matrix != nil {
		Mix(out, x, width, link.Matrix)
		x = out
	}
	Log2(out, x, link.Gain, link.Floor)
}

// Odds sets each row of dst to 2 to the power of its node's field less its weighted message.
func Odds(dst, in []float32, at []uint16, width int, fields, weights []float32) {
	dst, in = dst[:len(at)*width], in[:len(at)*width]
	if useAVX2 && len(at) > 0 {
		oddsAVX2(&dst[0], &in[0], &at[0], len(at), width, &fields[0], &weights[0])
		return
	}
	for i, position := range at {
		row, message, weight := dst[i*width:][:width], in[i*width:][:width], weights[position]
		for c, field := range fields[int(position)*width:][:width] {
			p, q := exp2Ratio(field - float32(weight*message[c]))
			row[c] = p / q
		}
	}
}

// Normalise scales each row so that it sums to one.
func Normalise(x []float32, width int) {
	if useAVX2 && len(x) >= width {
		normaliseAVX2(&x[0], len(x)/width, width)
		return
	}
	for ; len(x) >= width; x = x[width:] {
		var a, b, c, d float32
		for i := 0; i < width; i += Lanes {
			a, b, c, d = a+x[i], b+x[i+1], c+x[i+2], d+x[i+3]
		}
		total := (a + c) + (b + d)
		for i := range x[:width] {
			x[i] /= total
		}
	}
}

// Lower shifts each row so that its largest number is zero.
func Lower(x []float32, width int) {
	if useAVX2 && len(x) >= width {
		lowerAVX2(&x[0], len(x)/width, width)
		return
	}
	for ; len(x) >= width; x = x[width:] {
		top := slices.Max(x[:width])
		for i := range x[:width] {
			x[i] -= top
		}
	}
}

// Mix multiplies each row by a square matrix: dst[a] is the sum over b of
// x[b] * matrix[b*width+a]. dst and x must not overlap.
func Mix(dst, x []float32, width int, matrix []float32) {
	dst, matrix = dst[:len(x)], matrix[:width*width]
	if useAVX2 && len(x) >= width {
		mixAVX2(&dst[0], &x[0], len(x)/width, width, &matrix[0])
		return
	}
	for ; len(x) >= width; dst, x = dst[width:], x[width:] {
		row := dst[:width]
		clear(row)
		for b, share := range x[:width] {
			for a, entry := range matrix[b*width:][:width] {
				row[a] += float32(share * entry)
			}
		}
	}
}
