package ingest

import (
	"kith.example/kith.git/internal/extsort"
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
