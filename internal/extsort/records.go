package extsort

import (
	"context"
	"encoding/binary"
	"slices"

	"kith.example/kith.git/internal/budget"
)

// Records sorts keys of any length, each with a value, in the bytewise order of
// the keys. Add them all, and then read them once, with Each or a Cursor.
//
// A page holds pairs from its start and records from its end. A pair has seven
// bytes of the key and the record's place; a record has the two lengths as
// varints, the key and the value.
type Records struct{ sorter[Pair, string] }

const (
	pairSize  = 16
	digestLen = 7
	// ahead is how many records are fetched from memory at the same time.
	ahead = 64
)

// NewRecords returns a sorter that holds at most memory bytes, and takes them
// only as it needs them. It uses the budget's threads and temporary folder.
func NewRecords(ctx context.Context, b budget.Budget, memory int64) *Records {
	s := new(Records)
	s.init(ctx, b, memory, codec[Pair, string]{s.encode, s.load})
	s.deepen = func(items []Pair, depth int) {
		for i := range items {
			key, _ := s.record(items[i])
			items[i].Key = digest(key[depth*digestLen:])
		}
	}
	return s
}

// digest returns the first seven bytes of a key and then its length, up to 8.
func digest(key []byte) uint64 {
	if len(key) > digestLen {
		return binary.BigEndian.Uint64(key)&^255 | (digestLen + 1)
	}
	var word [8]byte
	copy(word[:], key)
	return binary.BigEndian.Uint64(word[:]) | uint64(len(key))
}

// continues reports whether a key is longer than its digest.
func continues(digest uint64) bool { return digest&255 > digestLen }

// Add copies a record in. Workers, numbered below the budget's Threads, may
// call it at the same time.
func (s *Records) Add(worker int, key, value []byte) error {
	l := &s.lanes[worker]
	var buffer [2 * binary.MaxVarintLen64]byte
	head := binary.AppendUvarint(binary.AppendUvarint(buffer[:0], uint64(len(key))), uint64(len(value)))
	size := len(head) + len(key) + len(value)
	if (len(l.items)+1)*pairSize+size > l.tail {
		if err := s.turn(l, max(s.pageSize, pairSize+size)); err != nil {
			return err
		}
	}
	l.tail -= size
	record := l.page[l.tail:]
	copy(record, head)
	copy(record[len(head):], key)
	copy(record[len(head)+len(key):], value)
	l.items = append(l.items, Pair{digest(key), uint64(l.number)<<32 | uint64(l.tail)})
	return nil
}

func (s *Records) record(p Pair) (key, value []byte) {
	keyLen, valueLen, rest := twoLengths(s.pages[p.Value>>32][uint32(p.Value):])
	return rest[:keyLen:keyLen], rest[keyLen : keyLen+valueLen : keyLen+valueLen]
}

func twoLengths(data []byte) (a, b int, rest []byte) {
	if data[0]|data[1] < 0x80 {
		return int(data[0]), int(data[1]), data[2:]
	}
	first, n := binary.Uvarint(data)
	second, m := binary.Uvarint(data[n:])
	return int(first), int(second), data[n+m:]
}

// fetch touches some records in a tight loop, so that their cache misses overlap.
//
//go:noinline
func (s *Records) fetch(items []Pair) (sum byte) { //nolint:unparam // without a result the loads would be dropped
	for _, p := range items[:min(len(items), ahead)] {
		sum += s.pages[p.Value>>32][uint32(p.Value)]
	}
	return sum
}

// Each calls visit with one record after another, while other workers sort the
// next, and then closes the sorter. Visit may not keep the slices.
func (s *Records) Each(visit func(key, value []byte) error) error {
	return s.each(func(piece []Pair) error {
		for chunk := range slices.Chunk(piece, ahead) {
			s.fetch(chunk)
			for _, p := range chunk {
				if err := visit(s.record(p)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Cursor reads the records one at a time. Closing it closes the sorter.
func (s *Records) Cursor() *RecordCursor {
	return &RecordCursor{pairs: newCursor(s.each, s.Close), records: s}
}

// encode writes a block of records: a count, and then for each record three varints
// (the bytes that its key shares with the one before, the bytes that follow, and the
// length of the value), the rest of the key and the value.
func (s *Records) encode(worker int, items []Pair) block[string] {
	l := &s.lanes[worker]
	first, _ := s.record(items[0])
	b := block[string]{first: string(first)}
	data := binary.LittleEndian.AppendUint32(l.block[:0], 0) // the count, once it is known
	var previous []byte
	for i, p := range items {
		if i%ahead == 0 {
			s.fetch(items[i:])
		}
		key, value := s.record(p)
		cost := pairSize + 4 + len(key) + len(value)
		if i > 0 && int(b.cost)+cost > s.blockCost {
			break
		}
		shared := 0
		for limit := min(len(key), len(previous)); shared < limit && key[shared] == previous[shared]; {
			shared++
		}
		data = binary.AppendUvarint(data, uint64(shared))
		data = binary.AppendUvarint(data, uint64(len(key)-shared))
		data = binary.AppendUvarint(data, uint64(len(value)))
		data = append(append(data, key[shared:]...), value...)
		previous = key
		b.cost += int32(cost)
		b.left++
	}
	binary.LittleEndian.PutUint32(data, uint32(b.left))
	l.block = data
	return b
}

func (s *Records) load(worker, left int, bound *string) (int, error) {
	l := &s.lanes[worker]
	data := l.block[4:]
	for n := int(binary.LittleEndian.Uint32(l.block)); n > 0; n-- {
		shared, size := binary.Uvarint(data)
		fresh, valueLen, rest := twoLengths(data[size:])
		l.plain = append(l.plain[:shared], rest[:fresh]...)
		data = rest[fresh+valueLen:]
		if n > left {
			continue
		}
		if bound != nil && string(l.plain) > *bound {
			return n, nil
		}
		if err := s.Add(worker, l.plain, rest[fresh:fresh+valueLen]); err != nil {
			return n, err
		}
	}
	return 0, nil
}
