package propagate

import (
	"slices"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// believer is the kernel of inference. It does the work on nodes, and leaves
// that on messages to its coder.
type believer struct {
	coder
	in           *inference
	tile         *shard.Tile
	fields, ones []float32
	tapped       []uint8
	gauge
}

func newBeliever(in *inference) *believer {
	n := in.graph.TileSize()
	return &believer{coder: in.code.coder(), in: in, fields: make([]float32, n*in.width), ones: slices.Repeat([]float32{1}, n), gauge: newGauge(in)}
}

func (b *believer) Recycle(nodes int) {
	if r, is := b.coder.(recycler); is {
		r.Recycle(nodes)
	}
}

func (b *believer) Enter(t *shard.Tile) { b.tile = t }

func (b *believer) Settle(t *shard.Tile) {
	in, width := b.in, b.in.width
	own, heard, weights := in.own.Read(t), in.hearing.Write(t), b.ones[:t.Len]
	if in.round == 0 {
		clear(heard)
	} else {
		b.collect(t, heard)
	}
	if in.offsets != nil {
		subtractOffsets(heard, in.degrees.ByType(t), in.offsets)
	}
	if in.tempered() {
		weights = in.weights.Read(t)
		scaleRows(heard, weights, width)
	}
	if in.notes.DampedFrom > 0 {
		for i, before := range in.heard.Read(t) {
			heard[i] = (heard[i] + before) / 2
		}
	}
	if in.Tolerance > 0 || in.tuning.Recentre {
		b.measure(t, own, heard)
	}
	fields := b.fields[:len(own)]
	vec.Sum(fields, own, heard)
	tile := settled{t, weights, own, heard, fields}
	b.load(tile)
	in.Trace.note(b, tile)
}

func (b *believer) Send(run shard.Run, in, out []byte) {
	b.coder.Send(run, in, out)
	if tap := b.in.Tap; tap != nil {
		b.tapped = slices.Grow(b.tapped[:0], len(run.At))[:len(run.At)]
		b.likeliest(run, in, b.tapped)
		tap(b.in.round, b.tile, run.At, b.tapped)
	}
}

// subtractOffsets takes the offset of each of a node's links from its row.
func subtractOffsets(heard []float32, degrees [][]uint32, offsets [][]float32) {
	for i, offset := range offsets {
		vec.SubtractRows(heard, degrees[i], offset)
	}
}

func scaleRows(x, factors []float32, width int) {
	for class := range width {
		for v, factor := range factors {
			x[v*width+class] *= factor
		}
	}
}

// chunk is the number of floats that a coder works on at once, so that its
// steps meet in the first-level cache.
const chunk = 1024

// silence stands for the messages before the first round.
var silence [chunk]float32

// floatsOrSilence returns n of the floats from first up, or zeros if there are none.
func floatsOrSilence(in []byte, first, n int) []float32 {
	if in == nil {
		return silence[:n]
	}
	return raw.As[float32](in)[first:][:n]
}
