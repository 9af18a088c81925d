package links

import (
	"context"
	"math"
	"slices"
	"sync"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// Lanes is the number of lanes that share a sweep. More would multiply the
// buffers and push a tile's sums out of the cache.
const Lanes = vec.Lanes

// Bits is the size of the largest message of this package.
const Bits = 32 * Lanes

// group is some lanes of a column that share a sweep.
type group struct{ first, lanes int }

// sharing returns how many of a column's lanes share a sweep. Once the messages
// outgrow the cache, a sweep costs what its bytes do, so sharing saves nothing and
// only multiplies the buffers. A very wide column still shares, since every group
// rewrites all of its result.
func sharing(g *propagate.Graph, width int) int {
	const cachedEnds, wide = 1 << 23, 16
	if g.Ends() > cachedEnds && width <= wide {
		return 1
	}
	return Lanes
}

func groupsOf(width, most int) (groups []group) {
	for first := 0; first < width; first += most {
		groups = append(groups, group{first, min(most, width-first)})
	}
	return groups
}

// stride returns the numbers in a message.
func (g group) stride() int {
	if g.lanes > 2 {
		return Lanes
	}
	return g.lanes
}

func (g group) bits() int { return 32 * g.stride() }

// carrier is the part of a kernel that takes each node's row to its neighbours
// on one side, and adds up what arrives. It touches no other ends.
type carrier struct {
	Arcs
	to       Side
	reversed bool // a mutual edge weighs what its arc from the receiver does
	stride   int
	table    []float32 // a row to send for each node of the tile
	// sums holds a row for each node, by the direction in which the node sees
	// the senders. Directions may share one slice.
	sums    [directions][]int64
	weighed []float32
	memory  *tables
	home    *sync.Pool
}

// spares holds the carriers of ended loops, by stride and then by their number of
// planes of sums. The kernels index tiles of the largest size, so on a small graph
// new tables would cost more than the sweeps that use them.
var spares [Lanes + 1][directions + 1]sync.Pool

// tables are the memory of a carrier.
type tables struct {
	rows   []float32
	planes []int64
}

// newCarrier keeps the sums of each direction apart, or pools them.
func newCarrier(arcs Arcs, to Side, g group, apart bool) carrier {
	var plane [directions]int
	for d := shard.Direction(1); d < directions; d++ {
		if plane[d] = plane[d-1]; apart && to.mirror().has(d) {
			plane[d]++
		}
	}
	size, planes := vec.TileSize*g.stride(), plane[directions-1]+1
	c := carrier{Arcs: arcs, to: to, stride: g.stride(), home: &spares[g.stride()][planes]}
	if c.memory, _ = c.home.Get().(*tables); c.memory == nil {
		c.memory = &tables{make([]float32, size), make([]int64, planes*size)}
	}
	c.table = c.memory.rows
	for d := range c.sums {
		c.sums[d] = c.memory.planes[plane[d]*size:][:size]
	}
	return c
}

// Recycle leaves the tables, blank again, to the next loop.
func (c *carrier) Recycle(nodes int) {
	clear(c.table[:nodes*c.stride])
	for _, sums := range c.sums {
		clear(sums[:nodes*c.stride])
	}
	c.home.Put(c.memory)
}

// weighs reports whether the end that sends along a link of this type applies
// its weight. Otherwise the arc points at the sender, and only the receiver has it.
func (c *carrier) weighs(sender shard.Type) bool {
	return sender.Direction() != shard.In && !c.reversed
}

func (*carrier) Enter(*shard.Tile) {}

func (c *carrier) Send(run shard.Run, _, out []byte) {
	if !c.to.has(run.Type.Direction()) || !c.uses(run.Type) {
		return
	}
	switch c.stride {
	case 1:
		vec.Gather(raw.As[float32](out), run.At, tileOf[float32](c.table))
	case 2:
		vec.Gather(raw.As[[2]float32](out), run.At, tileOf[[2]float32](c.table))
	default:
		vec.Gather(raw.As[[Lanes]float32](out), run.At, tileOf[[Lanes]float32](c.table))
	}
	if c.Weighted && run.Weights != nil && c.weighs(run.Type) {
		c.weigh(raw.As[float32](out), raw.As[float32](out), run.Weights)
	}
}

func (c *carrier) Receive(run shard.Run, in []byte) {
	if !c.to.has(run.Type.Mirror().Direction()) || !c.uses(run.Type) {
		return
	}
	messages, sums := raw.As[float32](in), c.sums[run.Type.Direction()]
	if c.Weighted && run.Weights != nil && !c.weighs(run.Type.Mirror()) {
		c.weighed = slices.Grow(c.weighed[:0], len(messages))[:len(messages)]
		c.weigh(c.weighed, messages, run.Weights)
		messages = c.weighed
	}
	switch c.stride {
	case 1:
		vec.Accumulate(tileOf[int64](sums), run.At, messages)
	case 2:
		vec.AccumulatePairs(tileOf[[2]int64](sums), run.At, raw.As[[2]float32](messages))
	default:
		vec.AccumulateRows(tileOf[[Lanes]int64](sums), run.At, raw.As[[Lanes]float32](messages))
	}
}

func (c *carrier) weigh(dst, messages, weights []float32) {
	for lane := range c.stride {
		for i, weight := range weights {
			dst[i*c.stride+lane] = messages[i*c.stride+lane] * weight
		}
	}
}

func tileOf[Row, T any](numbers []T) *[vec.TileSize]Row {
	return (*[vec.TileSize]Row)(raw.As[Row](numbers))
}

// rounds is most of a Process that runs all its rounds and has no checkpoint.
type rounds struct{ round int }

func (r *rounds) Begin(round int) error {
	r.round = round
	return nil
}

func (*rounds) End(int) (bool, error)             { return false, nil }
func (*rounds) State() (*struct{}, []shard.State) { return nil, nil }

// extent describes the values of a lane.
type extent struct {
	largest float64 // in magnitude
	nonzero int64
	gaps    bool // some are missing
}

// missing reports whether a value is NaN or infinite.
func missing(x float32) bool { return x-x != 0 }

func measure(ctx context.Context, g *propagate.Graph, values shard.Column[float32]) ([]extent, error) {
	var mu sync.Mutex
	extents := make([]extent, values.Width())
	return extents, g.EachTile(ctx, func(t *shard.Tile) error {
		rows := values.Read(t)
		for lane := range extents {
			var e extent
			for i := lane; i < len(rows); i += len(extents) {
				if x := rows[i]; missing(x) {
					e.gaps = true
				} else if x != 0 {
					e.largest, e.nonzero = max(e.largest, math.Abs(float64(x))), e.nonzero+1
				}
			}
			mu.Lock()
			all := &extents[lane]
			*all = extent{max(all.largest, e.largest), all.nonzero + e.nonzero, all.gaps || e.gaps}
			mu.Unlock()
		}
		return nil
	})
}

// unitFor returns the power of two by which numbers whose sum is at most bound
// are multiplied before they are cut to integers.
func unitFor(bound float64) float64 {
	_, exponent := math.Frexp(bound)
	return math.Ldexp(1, 61-exponent)
}

// rewrite returns the rows of a tile to change some of their lanes.
func rewrite[T any](c shard.Column[T], t *shard.Tile) []T {
	before, after := c.Read(t), c.Write(t)
	if len(before) > 0 && &before[0] != &after[0] {
		copy(after, before)
	}
	return after
}
