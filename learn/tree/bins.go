package tree

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/learn/sample"
)

const (
	bins       = 64
	missingBin = bins - 1 // also holds the categories that have no bin
	// Binned rows are kept in tiles: the 64 bins of the first column, then of the next.
	tileRows = 64
	// binningRows is about the most rows that choose the bins.
	binningRows = 1 << 15
)

// column maps the values of one feature to bins. A number's bin is the count
// of cuts below it; a category's is its place in Cuts.
type column struct {
	Categorical bool      `json:"categorical,omitempty"`
	Cuts        []float32 `json:"cuts,omitempty"` // rising
}

// fill bins one column of a tile. Its values are stride apart.
func (c *column) fill(out []uint8, values []float32, stride int) {
	cuts := unreachable
	copy(cuts[:], c.Cuts)
	for row := range out {
		x := values[row*stride]
		bin := count(x > cuts[31]) << 5
		bin += count(x > cuts[(bin+15)%bins]) << 4
		bin += count(x > cuts[(bin+7)%bins]) << 3
		bin += count(x > cuts[(bin+3)%bins]) << 2
		bin += count(x > cuts[(bin+1)%bins]) << 1
		bin += count(x > cuts[bin%bins])
		if c.Categorical && (x != cuts[bin%bins] || int(bin) >= len(c.Cuts)) {
			bin = missingBin
		}
		out[row] = uint8(bin | count(x != x)*missingBin)
	}
}

var unreachable = [bins]float32(slices.Repeat([]float32{float32(math.Inf(1))}, bins))

// count compiles to a flag, where a branch would be mispredicted half the time.
func count(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// level is a distinct value and the rows that have it.
type level struct {
	value float32
	rows  int
}

func newColumn(values []float32, categorical bool) column {
	slices.Sort(values)
	var levels []level
	for _, x := range values {
		if len(levels) == 0 || x != levels[len(levels)-1].value {
			levels = append(levels, level{value: x + 0}) // -0 is 0
		}
		levels[len(levels)-1].rows++
	}
	if !categorical {
		return column{Cuts: cutsOf(levels)}
	}
	slices.SortStableFunc(levels, func(a, b level) int { return cmp.Compare(b.rows, a.rows) })
	c := column{Categorical: true}
	for _, l := range levels[:min(len(levels), missingBin)] {
		c.Cuts = append(c.Cuts, l.value)
	}
	slices.Sort(c.Cuts)
	return c
}

// cutsOf cuts by rank, more finely towards both ends, where rare classes lie.
func cutsOf(levels []level) (cuts []float32) {
	cutAfter := func(i int) {
		lo, hi := levels[i].value, levels[i+1].value
		cut := float32(lo/2) + float32(hi/2)
		if cut < lo || cut >= hi {
			cut = lo
		}
		if len(cuts) == 0 || cut > cuts[len(cuts)-1] {
			cuts = append(cuts, cut)
		}
	}
	if len(levels) <= missingBin {
		for i := range len(levels) - 1 {
			cutAfter(i)
		}
		return cuts
	}
	// A common value, such as zero, counts for little more than a bin or two,
	// or it would swallow most of the cuts.
	most, total := math.MaxInt, 0
	for range 4 {
		total = 0
		for i := range levels {
			levels[i].rows = min(levels[i].rows, most)
			total += levels[i].rows
		}
		most = total/24 + 1
	}
	const n = missingBin
	i, below := 0, levels[0].rows
	for t := 1; t < n; t++ {
		rank := total * t * t * (3*n - 2*t) / (n * n * n)
		for i+2 < len(levels) && 2*below+levels[i+1].rows <= 2*rank {
			i++
			below += levels[i].rows
		}
		cutAfter(i)
	}
	return cuts
}

// binned is a training set in bins.
type binned struct {
	sample.Set
	columns []column
	usable  []int // the columns that can split rows
	tiles   []uint8
}

func bin(ctx context.Context, set sample.Set, threads int) (*binned, error) {
	if err := set.Check(); err != nil {
		return nil, err
	}
	b := &binned{Set: set, columns: make([]column, set.Width)}
	var chosen []int
	for row := range set.Rows {
		if sample.Hash(set.Key(row), 0)%uint64(set.Rows) < binningRows {
			chosen = append(chosen, row)
		}
	}
	present := make([]int, set.Width)
	err := parallel.Each(ctx, threads, set.Width, func(_, i int) error {
		values := make([]float32, 0, len(chosen))
		for _, row := range chosen {
			if x := set.Values[row*set.Width+i]; x == x {
				values = append(values, min(max(x, -math.MaxFloat32), math.MaxFloat32))
			}
		}
		b.columns[i], present[i] = newColumn(values, set.IsCategorical(i)), len(values)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, c := range b.columns {
		if len(c.Cuts) > 0 || present[i] > 0 && present[i] < len(chosen) {
			b.usable = append(b.usable, i)
		}
	}
	b.tiles = make([]uint8, (set.Rows+tileRows-1)/tileRows*tileRows*set.Width)
	return b, b.eachTile(ctx, threads, func(tile []uint8, lo, hi int) {
		for _, i := range b.usable {
			b.columns[i].fill(tile[i*tileRows:][:hi-lo], set.Values[lo*set.Width+i:], set.Width)
		}
	})
}

// eachTile calls do with every tile and the range of its rows.
func (b *binned) eachTile(ctx context.Context, threads int, do func(tile []uint8, lo, hi int)) error {
	const span = 64 * tileRows
	return parallel.Each(ctx, threads, (b.Rows+span-1)/span, func(_, i int) error {
		for lo := i * span; lo < min((i+1)*span, b.Rows); lo += tileRows {
			do(b.tiles[lo*b.Width:][:tileRows*b.Width], lo, min(lo+tileRows, b.Rows))
		}
		return nil
	})
}

// item returns a row for the grower, as yet without its gradient.
func (b *binned) item(row int, weight float64) item {
	return item{row: uint32(row), at: uint32(row/tileRows*tileRows*b.Width + row%tileRows), mass: oneRow + fixed(weight)}
}
