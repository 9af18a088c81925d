package store

import (
	"cmp"
	"slices"
)

// respelled returns an older list of classes in today's spellings. A class that is
// gone becomes "", so that no later class of its name takes over its rows.
func respelled(older, today []string, renamed map[string]string) []string {
	older = slices.Clone(older)
	for i, class := range older {
		older[i] = cmp.Or(renamed[class], class)
		if !slices.Contains(today, older[i]) {
			older[i] = ""
		}
	}
	return older
}

// recoder rewrites rows of classes or probabilities for a newer list of classes.
type recoder struct {
	to  []int // by old class; -1 if it is gone
	sum []float32
	row []byte
}

// newRecoder returns nil if there is nothing to rewrite.
func newRecoder(from, to []string) *recoder {
	if from == nil || slices.Equal(from, to) {
		return nil
	}
	r := &recoder{sum: make([]float32, len(to))}
	for _, class := range from {
		r.to = append(r.to, slices.Index(to, class))
	}
	return r
}

func (r *recoder) recode(row []byte) []byte {
	r.row = r.row[:0]
	if len(row) == 1 && r.to[row[0]] >= 0 {
		r.row = append(r.row, byte(r.to[row[0]]))
	} else if len(row) > 1 {
		clear(r.sum)
		for from, to := range r.to {
			if to >= 0 {
				r.sum[to] += floatAt(row, from)
			}
		}
		if slices.ContainsFunc(r.sum, func(p float32) bool { return p != 0 }) {
			r.row = appendFloats(r.row, r.sum...)
		}
	}
	return r.row
}
