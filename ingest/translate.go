package ingest

import (
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
)

// translator translates arcs that come in curve order. That order stays between
// two tiles for long, so two tiles of the table are all that it needs.
type translator struct {
	slots    *slots
	first    uint64  // the slot of provisional id 0
	size     int     // of the table
	numbers  *bitmap // if not nil, a provisional id is a number's rank in it
	tileBits int
	tiles    [2]tile // for the lower and the higher end
}

// tile holds the ids of some provisional ones.
type tile struct {
	first uint32
	ids   []uint32
}

// newTranslator returns a translator that holds at most memory bytes.
func (s *slots) newTranslator(first uint64, size int, numbers *bitmap, memory int64) (*translator, error) {
	t := &translator{slots: s, first: first, size: size, numbers: numbers, tileBits: 31}
	if 4*int64(size) <= memory {
		t.tiles[0].ids = budget.Alloc[uint32](size)
		t.tiles[1] = t.tiles[0]
		return t, s.load(t.tiles[0].ids, first)
	}
	for 8<<t.tileBits > memory && t.tileBits > curve.CellBits {
		t.tileBits--
	}
	return t, nil
}

// whole reports whether the whole table is in memory, so that arcs may come in any order.
func (t *translator) whole() bool { return len(t.tiles[0].ids) == t.size }

func (t *translator) provisional(n uint32) uint32 {
	if t.numbers == nil {
		return n
	}
	return t.numbers.rank(n)
}

// translate returns an arc whose tiles are loaded, between the ids of its ends.
func (t *translator) translate(key uint64) uint64 {
	lo, hi := curve.Key(key).Ends()
	lo, hi = t.tiles[0].ids[t.provisional(lo)-t.tiles[0].first], t.tiles[1].ids[t.provisional(hi)-t.tiles[1].first]
	src, dst := lo, hi
	if key&1 == 0 {
		src, dst = hi, lo
	}
	// The two lowest bits of an undirected listing are equal, and it stays undirected.
	return uint64(curve.Arc(src, dst)) ^ ^(key^key<<1)&undirectedBit
}

// translateAll translates sorted arcs in place.
func (t *translator) translateAll(keys []uint64) error {
	block := ^uint64(0)
	for i, key := range keys {
		if next := curve.Key(key).Block(t.tileBits); next != block && !t.whole() {
			lo, hi := curve.Key(key).Ends()
			if err := t.loadTile(&t.tiles[0], lo); err != nil {
				return err
			}
			if err := t.loadTile(&t.tiles[1], hi); err != nil {
				return err
			}
			block = next
		}
		keys[i] = t.translate(key)
	}
	return nil
}

func (t *translator) loadTile(into *tile, n uint32) error {
	first, end := n>>t.tileBits<<t.tileBits, uint32(t.size)
	if t.numbers == nil {
		end = min(end, first+1<<t.tileBits)
	} else {
		first, end = t.numbers.below(first, end), t.numbers.below(first+1<<t.tileBits, end)
	}
	if len(into.ids) > 0 && into.first == first {
		return nil
	}
	if into.ids == nil {
		into.ids = budget.Alloc[uint32](1 << t.tileBits)
	}
	into.first, into.ids = first, into.ids[:end-first]
	return t.slots.load(into.ids, t.first+uint64(first))
}
