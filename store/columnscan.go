package store

import (
	"math"
	"slices"
)

// rowCursor walks through the rows of one set.
type rowCursor struct {
	rows
	at, chunk int
	marks     []uint64
	plain     []byte
}

var rowCursors pool[rowCursor]

// peek returns the cursor's next id, or end if it has none below that.
func (s *Snapshot) peek(c *rowCursor, from columnSet, first, end uint32) (id uint32, err error) {
	for c.at == len(c.ids) {
		if c.chunk == len(c.marks) || c.marks[c.chunk] >= uint64(end) {
			return end, nil
		}
		if c.plain, err = readExpanded(s.from, from.set, c.chunk, c.plain); err != nil {
			return 0, err
		}
		c.decode(c.plain, uint32(c.marks[c.chunk]))
		c.chunk++
		c.at, _ = slices.BinarySearch(c.ids, first)
	}
	return min(c.ids[c.at], end), nil
}

// scan visits the topmost row of each id from first up to end, withdrawn ones too.
func (s *Snapshot) scan(stack []columnSet, first, end uint32, visit func(id uint32, row []byte) error) (err error) {
	cursors, recoders := make([]*rowCursor, len(stack)), make([]*recoder, len(stack))
	for i, from := range stack {
		c := rowCursors.get()
		defer rowCursors.put(c)
		if c.marks, err = s.marksOf(from.set); err != nil {
			return err
		}
		c.reset()
		c.at, c.chunk = 0, chunkAt(c.marks, uint64(first))
		cursors[i], recoders[i] = c, newRecoder(from.Classes, s.contents.Classes)
	}
	for {
		// The cursor with the least id goes on until it meets another.
		best, least, limit := -1, end, end
		for i, c := range slices.Backward(cursors) {
			id, err := s.peek(c, stack[i], first, end)
			if err == nil && id == least && id < end {
				c.at++ // hidden by a row above
				id, err = s.peek(c, stack[i], first, end)
			}
			if err != nil {
				return err
			}
			if id < least {
				best, least, id = i, id, least
			}
			limit = min(limit, id)
		}
		if best < 0 {
			return nil
		}
		for c, recoder := cursors[best], recoders[best]; c.at < len(c.ids) && c.ids[c.at] < limit; c.at++ {
			row := c.row(c.at)
			if recoder != nil {
				row = recoder.recode(row)
			}
			if err := visit(c.ids[c.at], row); err != nil {
				return err
			}
		}
	}
}

// Has reports whether a column has been written.
func (s *Snapshot) Has(column Column) bool { return len(s.contents.Columns[column]) > 0 }

// Rows visits, in order, the rows of the n ids from first up. A row is valid
// during the call. It has today's classes, so ColumnWriter.Put can copy it to another id.
func (s *Snapshot) Rows(column Column, first uint32, n int, visit func(id uint32, row []byte) error) error {
	return s.scan(s.contents.Columns[column], first, uint32(min(int64(first)+int64(n), math.MaxUint32)), func(id uint32, row []byte) error {
		if len(row) == 0 {
			return nil
		}
		return visit(id, row)
	})
}

// fill calls set for each row of the n ids from first up, with its distance from first.
func (s *Snapshot) fill(column Column, first uint32, n int, set func(i int, row []byte)) error {
	return s.scan(s.contents.Columns[column], first, first+uint32(n), func(id uint32, row []byte) error {
		if len(row) > 0 {
			set(int(id-first), row)
		}
		return nil
	})
}
