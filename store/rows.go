package store

import (
	"iter"
	"slices"
)

// rows is a decoded chunk of a column, or a stretch of one.
type rows struct {
	ids   []uint32
	start int   // where the first row begins in data
	ends  []int // and where each ends
	data  []byte
}

func (r *rows) reset() { r.ids, r.ends, r.data = r.ids[:0], r.ends[:0], r.data[:0] }

func (r *rows) add(id uint32, row []byte) {
	r.data = append(r.data, row...)
	r.ids, r.ends = append(r.ids, id), append(r.ends, len(r.data))
}

// stretch returns the rows from one place up to another.
func (r *rows) stretch(from, to int) rows {
	s := rows{ids: r.ids[from:to], ends: r.ends[from:to], data: r.data}
	if from > 0 {
		s.start = r.ends[from-1]
	}
	return s
}

// all yields each id with its row, which is empty if it was withdrawn.
func (r rows) all() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		start, ids := r.start, r.ids[:len(r.ends)]
		for i, end := range r.ends {
			if !yield(ids[i], r.data[start:end]) {
				return
			}
			start = end
		}
	}
}

func (r *rows) decode(plain varints, first uint32) {
	n, gapBytes, lengthBytes := int(plain.next()), plain.next(), plain.next()
	gaps, lengths := plain[:gapBytes], plain[gapBytes:gapBytes+lengthBytes]
	r.data = append(r.data[:0], plain[gapBytes+lengthBytes:]...)
	r.ids, r.ends = slices.Grow(r.ids[:0], n)[:n], slices.Grow(r.ends[:0], n)[:n]
	r.ids[0] = first
	sumUp(r.ids[1:], first, 1, gaps)
	sumUp(r.ends, 0, len(r.data)/n, lengths)
}

// sumUp fills totals from start with some steps, or with the usual one if there are none.
func sumUp[T uint32 | int](totals []T, start, usual T, steps varints) {
	if len(steps) == 0 {
		for i := range totals {
			start += usual
			totals[i] = start
		}
		return
	}
	for i := range totals {
		start += T(steps.next())
		totals[i] = start
	}
}
