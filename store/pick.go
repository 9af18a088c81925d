package store

import (
	"kith.example/kith.git/internal/name"
)

// Pick visits the rows of some ids, which rise. It decodes only the chunks that hold them.
func (s *Snapshot) Pick(column Column, ids []uint32, visit func(i int, row []byte)) error {
	for i := 0; i < len(ids); {
		end := stretch(ids, i)
		if err := s.Rows(column, ids[i], int(ids[end-1]-ids[i])+1, func(id uint32, row []byte) error {
			for ; i < end && ids[i] <= id; i++ {
				if ids[i] == id {
					visit(i, row)
				}
			}
			return nil
		}); err != nil {
			return err
		}
		i = end
	}
	return nil
}

// PickFloats is Pick for a column of numbers. It leaves the values of a node without a row alone.
func (s *Snapshot) PickFloats(column Column, ids []uint32, values []float32) error {
	width := len(values) / max(len(ids), 1)
	return s.Pick(column, ids, func(i int, row []byte) { readFloats(values[i*width:][:width], row) })
}

// PickNames is Pick for names. That of the i-th id is in a list that is valid during the call.
func (s *Snapshot) PickNames(ids []uint32, visit func(i int, names *name.List, at int)) (err error) {
	for i := 0; i < len(ids) && err == nil; {
		end, first := stretch(ids, i), ids[i]
		err = s.eachName(first, int(ids[end-1]-first)+1, func(names *name.List) {
			for ; i < end && int(ids[i]-first) < names.Len(); i++ {
				visit(i, names, int(ids[i]-first))
			}
			first += uint32(names.Len())
		})
		i = end
	}
	return err
}

// stretch returns the end of the ids, from start on, that are worth reading in one
// scan: no gap between them could hold a whole chunk.
func stretch(ids []uint32, start int) int {
	end := start + 1
	for end < len(ids) && ids[end]-ids[end-1] < chunkRows {
		end++
	}
	return end
}
