package shard

import (
	"cmp"
	"context"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
)

// Link is an edge as one of its nodes sees it.
type Link struct {
	Node, Neighbour uint32
	Type            Type
}

// sought is a link whose neighbour is known only by its place among the ends that
// the neighbour's tile has for the node's.
type sought struct {
	Link
	tile  uint32
	place int64
}

// slab is the most positions that are read at once.
const slab = 1 << 18

// Links returns all links of some nodes, which rise, in no order. It reads the ends of
// their own tiles, and of the other tiles only those that mirror theirs.
func (l *Layout) Links(ctx context.Context, nodes []uint32) ([]Link, error) {
	found := make([][]sought, l.space.Workers())
	err := l.EachTile(ctx, func(t *Tile) (err error) {
		if own := t.Among(nodes); len(own) > 0 {
			found[t.Worker], err = l.findEnds(found[t.Worker], t, own)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	byTile, total := make([][]sought, l.tiles()), 0
	for _, ends := range found {
		for _, end := range ends {
			byTile[end.tile] = append(byTile[end.tile], end)
		}
		total += len(ends)
	}
	err = parallel.Each(ctx, l.workers(), len(byTile), func(worker, tile int) error {
		if len(byTile[tile]) == 0 {
			return nil
		}
		t := l.tile(worker, tile)
		return t.window.within(func() error { return l.findNeighbours(t, byTile[tile]) })
	})
	links := make([]Link, 0, total)
	for _, ends := range byTile {
		for _, end := range ends {
			links = append(links, end.Link)
		}
	}
	return links, err
}

func (l *Layout) runsOf(t *Tile) (records []record, firstEnd, end int64) {
	starts := l.Starts[t.First>>l.TileBits:]
	return l.records(t.window, starts[0], starts[1]), starts[0].Ends, starts[1].Ends
}

func (l *Layout) withPositions(t *Tile, first, end int64, use func([]uint16)) error {
	return t.window.within(func() error {
		use(raw.As[uint16](t.window.read(l.data, l.positionsAt(first), (end-first)*positionSize)))
		return nil
	})
}

// findEnds appends the ends of some of a tile's nodes.
func (l *Layout) findEnds(found []sought, t *Tile, nodes []uint32) (_ []sought, err error) {
	wanted := new([1 << 16]bool)
	for _, node := range nodes {
		wanted[int(node)-t.First] = true
	}
	records, first, end := l.runsOf(t)
	run, block := first, first // where the first record begins, and the first for the same tile
	for ; first < end && err == nil; first += slab {
		err = l.withPositions(t, first, min(first+slab, end), func(positions []uint16) {
			for i := nextWanted(positions, wanted); i < len(positions); i += 1 + nextWanted(positions[i+1:], wanted) {
				at := first + int64(i)
				for ; run+int64(records[0].length) <= at; records = records[1:] {
					if run += int64(records[0].length); records[1].other != records[0].other {
						block = run
					}
				}
				r := records[0]
				found = append(found, sought{Link{Node: uint32(t.First) + uint32(positions[i]), Type: r.kind}, r.other, at - block + int64(r.twin)*int64(r.length)})
			}
		})
	}
	return found, err
}

//go:noinline
func nextWanted(positions []uint16, wanted *[1 << 16]bool) int {
	for i, position := range positions {
		if wanted[position] {
			return i
		}
	}
	return len(positions)
}

// findNeighbours completes the links that lead into a tile.
func (l *Layout) findNeighbours(t *Tile, ends []sought) (err error) {
	slices.SortFunc(ends, func(a, b sought) int {
		return cmp.Or(cmp.Compare(a.Node>>l.TileBits, b.Node>>l.TileBits), cmp.Compare(a.place, b.place))
	})
	records, block, _ := l.runsOf(t)
	for i := range ends {
		for ; records[0].other < ends[i].Node>>l.TileBits; records = records[1:] {
			block += int64(records[0].length)
		}
		ends[i].place += block
	}
	for len(ends) > 0 && err == nil {
		first, n := ends[0].place, 1
		for n < len(ends) && ends[n].place < first+slab {
			n++
		}
		err = l.withPositions(t, first, ends[n-1].place+1, func(positions []uint16) {
			for i := range ends[:n] {
				ends[i].Neighbour = uint32(t.First) + uint32(positions[ends[i].place-first])
			}
		})
		ends = ends[n:]
	}
	return err
}
