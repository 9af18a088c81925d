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
	recoder   *recoder // nil if the set has today's classes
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
		if c.recoder != nil {
			var recoded rows
			for id, row := range c.all() {
				recoded.add(id, c.recoder.recode(row))
			}
			c.rows = recoded
		}
		c.chunk++
		c.at, _ = slices.BinarySearch(c.ids, first)
	}
	return min(c.ids[c.at], end), nil
}

// scan visits the topmost row of each id from first up to end, withdrawn ones too, a stretch at a time.
func (s *Snapshot) scan(stack []columnSet, first, end uint32, visit func(rows) error) (err error) {
	cursors := make([]*rowCursor, len(stack))
	for i, from := range stack {
		c := rowCursors.get()
		defer rowCursors.put(c)
		if c.marks, err = s.marksOf(from.set); err != nil {
			return err
		}
		c.reset()
		c.at, c.chunk = 0, chunkAt(c.marks, uint64(first))
		cursors[i], c.recoder = c, newRecoder(from.Classes, s.contents.Classes)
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
		c := cursors[best]
		n, _ := slices.BinarySearch(c.ids[c.at:min(len(c.ids), c.at+int(limit-least))], limit)
		if err := visit(c.stretch(c.at, c.at+n)); err != nil {
			return err
		}
		c.at += n
	}
}

// Has reports whether a column has been written.
func (s *Snapshot) Has(column Column) bool { return len(s.contents.Columns[column]) > 0 }

// Rows visits, in order, the rows of the n ids from first up. A row is valid
// during the call. It has today's classes, so ColumnWriter.Put can copy it to another id.
func (s *Snapshot) Rows(column Column, first uint32, n int, visit func(id uint32, row []byte) error) error {
	return s.scan(s.contents.Columns[column], first, uint32(min(int64(first)+int64(n), math.MaxUint32)), func(r rows) error {
		for id, row := range r.all() {
			if len(row) == 0 {
				continue
			}
			if err := visit(id, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// fill passes set the rows of the n ids from first up, withdrawn ones too.
func (s *Snapshot) fill(column Column, first uint32, n int, set func(rows)) error {
	return s.scan(s.contents.Columns[column], first, first+uint32(n), func(r rows) error {
		set(r)
		return nil
	})
}
