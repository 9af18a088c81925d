package extsort

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"kith.example/kith.git/internal/bitpack"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
)

// Numbers sorts items by their 64-bit keys. Add them all, and then read them
// once, with Each or a Cursor.
type Numbers[T Item] struct{ sorter[T, uint64] }

// NewNumbers returns a sorter that holds at most memory bytes, and takes them
// only as it needs them. It uses the budget's threads and temporary folder.
func NewNumbers[T Item](ctx context.Context, b budget.Budget, memory int64) *Numbers[T] {
	s := new(Numbers[T])
	s.init(ctx, b, memory, codec[T, uint64]{s.encode, s.load})
	return s
}

// Add copies items in. Workers, numbered below the budget's Threads, may call
// it at the same time.
func (s *Numbers[T]) Add(worker int, items ...T) error {
	l := &s.lanes[worker]
	for len(items) > 0 {
		if len(l.items) == cap(l.items) {
			if err := s.turn(l, s.pageSize); err != nil {
				return err
			}
		}
		n := min(len(items), cap(l.items)-len(l.items))
		l.items, items = append(l.items, items[:n]...), items[n:]
	}
	return nil
}

// Each calls visit with one sorted piece after another, while other workers
// sort the next, and then closes the sorter. Equal keys may span pieces. Visit
// may change a piece but not keep it.
func (s *Numbers[T]) Each(visit func(piece []T) error) error { return s.each(visit) }

// Rewrite has workers change the items in place. None may have spilled.
func (s *Numbers[T]) Rewrite(change func(items []T)) error {
	for i := range s.lanes {
		s.retire(&s.lanes[i])
	}
	return parallel.Each(s.ctx, s.workers, len(s.full), func(_, i int) error {
		change(s.full[i].items)
		return nil
	})
}

// Cursor reads the items one at a time. Closing it closes the sorter.
func (s *Numbers[T]) Cursor() *Cursor[T] { return newCursor(s.each, s.Close) }

// A block of numbers is a count, the first key, and then groups of 32 items:
// the gaps between their keys, and for pairs their values. Each of these is one
// byte of width followed by 32 numbers of that many bits.
const groupLen = 32

type group = [groupLen]uint64

func (s *Numbers[T]) encode(worker int, items []T) block[uint64] {
	// Blocks of even size leave no short one at the end of a piece.
	blocks := (len(items)*raw.Size[T]() + s.blockCost - 1) / s.blockCost
	items = items[:(len(items)+blocks-1)/blocks]
	l, previous := &s.lanes[worker], keyOf(items[0])
	data := binary.LittleEndian.AppendUint32(l.block[:0], uint32(len(items)))
	data = binary.LittleEndian.AppendUint64(data, previous)
	for chunk := range slices.Chunk(items, groupLen) {
		var g group
		for i, item := range chunk {
			g[i], previous = keyOf(item)-previous, keyOf(item)
		}
		data = pack(data, &g)
		if raw.Size[T]() > 8 {
			for i, both := 0, raw.As[uint64](chunk); i < len(chunk); i++ {
				g[i] = both[2*i+1]
			}
			data = pack(data, &g)
		}
	}
	data = append(data, make([]byte, bitpack.Padding)...)
	l.block = data
	return block[uint64]{first: keyOf(items[0]), cost: int32(len(items) * raw.Size[T]()), left: int32(len(items))}
}

func (s *Numbers[T]) load(worker, left int, bound *uint64) (int, error) {
	l := &s.lanes[worker]
	n, key, data := int(binary.LittleEndian.Uint32(l.block)), binary.LittleEndian.Uint64(l.block[4:]), l.block[12:]
	l.piece = slices.Grow(l.piece[:0], n+groupLen)[:n+groupLen]
	stride := raw.Size[T]() / 8
	var g group
	for at := 0; at < n; at += groupLen {
		out := raw.As[uint64](l.piece[at : at+groupLen])
		data = unpack(data, &g)
		for i, gap := range &g {
			key += gap
			out[i*stride] = key
		}
		if stride > 1 {
			data = unpack(data, &g)
			for i, value := range &g {
				out[2*i+1] = value
			}
		}
	}
	items := l.piece[n-left : n]
	if bound != nil {
		items = items[:sort.Search(left, func(i int) bool { return keyOf(items[i]) > *bound })]
	}
	return left - len(items), s.Add(worker, items...)
}

// pack appends a group. Numbers that are too wide to pack are stored whole, with the width 64.
func pack(dst []byte, g *group) []byte {
	var all uint64
	for _, x := range g {
		all |= x
	}
	width := uint(bits.Len64(all))
	if width > bitpack.MaxWidth {
		dst = append(dst, 64)
		for _, x := range g {
			dst = binary.LittleEndian.AppendUint64(dst, x)
		}
		return dst
	}
	size := bitpack.Size(groupLen, width)
	dst = slices.Grow(append(dst, byte(width)), size+bitpack.Padding)
	bitpack.Put(dst[len(dst):cap(dst)], g[:], width)
	return dst[:len(dst)+size]
}

func unpack(src []byte, g *group) (rest []byte) {
	width, src := uint(src[0]), src[1:]
	mask := uint64(1)<<width - 1
	var bit uint
	for i := range g {
		g[i] = bitpack.Get(src, bit, mask)
		bit += width
	}
	return src[bit>>3:]
}
