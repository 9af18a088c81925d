package ingest

import (
	"slices"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
)

// slots is the table from provisional ids to ids. It is filled in any order,
// sorted into a file, and then read a stretch at a time.
type slots struct {
	size   uint64
	filled *extsort.Numbers[extsort.Pair]
	spool
}

// reserve returns the first of n new slots.
func (s *slots) reserve(n int) uint64 {
	s.size += uint64(n)
	return s.size - uint64(n)
}

func (s *slots) fill(slot uint64, id uint32) error {
	return s.filled.Add(0, extsort.Pair{Key: slot, Value: uint64(id)})
}

// seal writes the table up to the last slot that was filled.
func (s *slots) seal() error {
	var ids []uint32
	var next uint64
	flush := func() (err error) {
		if len(ids) > 0 {
			_, err = s.append(raw.Bytes(ids))
			ids = ids[:0]
		}
		return err
	}
	err := s.filled.Each(func(pairs []extsort.Pair) error {
		for _, p := range pairs {
			for ; next <= p.Key; next++ {
				if ids = append(ids, uint32(p.Value)); len(ids) == 1<<18 {
					if err := flush(); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// load reads the ids of the slots from first on.
func (s *slots) load(ids []uint32, first uint64) error {
	written := max(s.end/4-int64(first), 0)
	return s.read(raw.Bytes(ids[:min(int64(len(ids)), written)]), 4*int64(first))
}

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

// spooledArcs is some arcs of a graph, between ids.
type spooledArcs struct {
	ends    []uint32
	keys    []uint64
	weights []curve.Weight // empty if all are One
}

// eachSpooled has workers visit the arcs of a graph's epochs, once.
func (j *job) eachSpooled(g *graph, visit func(worker int, arcs *spooledArcs) error) error {
	var table []uint32
	buffers := make([]spooledArcs, j.budget.Threads)
	for _, e := range g.epochs {
		if cap(table) < e.names {
			table = budget.Alloc[uint32](e.names + e.names/8)
		}
		if err := j.slots.load(table[:e.names], e.slot); err != nil {
			return err
		}
		err := parallel.Each(j.ctx, len(buffers), len(e.blocks), func(worker, i int) error {
			a := &buffers[worker]
			if err := a.load(&j.spool, e.blocks[i], table); err != nil {
				return err
			}
			return visit(worker, a)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *spooledArcs) load(from *spool, b arcBlock, table []uint32) error {
	n := int(b.arcs)
	a.ends, a.weights = slices.Grow(a.ends[:0], 2*n)[:2*n], a.weights[:0]
	if b.weighted {
		a.weights = slices.Grow(a.weights, n)[:n]
	}
	if err := from.read(raw.Bytes(a.ends), b.offset); err != nil {
		return err
	}
	if err := from.read(raw.Bytes(a.weights), b.offset+8*int64(n)); err != nil {
		return err
	}
	extsort.Punch(from.file, b.offset, b.offset+8*int64(n+len(a.weights)))
	for i, provisional := range a.ends {
		a.ends[i] = table[provisional]
	}
	a.keys = arcKeys(a.keys, a.ends, b.undirected)
	return nil
}
