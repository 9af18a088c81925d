package ingest

import (
	"cmp"
	"math"
	"slices"

	"kith.example/kith.git/store"
)

const (
	// sampledCells bounds the cells that are searched for the answer.
	sampledCells = 2 << 20
	// leastRarer is the fewest labels outside the commonest class that rule out chance.
	leastRarer = 10
	// A column gives the answer away if it errs at most once for this many labels
	// outside the commonest class.
	rarerPerError = 50
	// mostCodes is how many values a column may have, beyond the classes, to pass for a code of them.
	mostCodes = 16
)

// labelledValue is a cell of a node that has a checked label.
type labelledValue struct {
	value float32
	class store.Class
}

// leaveOutAnswers removes the feature columns that tell the checked labels, since a
// model that leans on one looks perfect and knows nothing about other nodes.
func (j *job) leaveOutAnswers() error {
	if !j.features.widened && j.replaced&byLabels == 0 || len(j.features.schema.Dense) == 0 {
		return nil
	}
	now, err := j.tx.Snapshot()
	if err != nil {
		return err
	}
	sample, err := j.sampleLabelled(now)
	if err != nil {
		return err
	}
	schema, choices := now.Schema(), noteOf[columnChoices](now, columnsNote)
	kept, places := store.Schema{Sparse: schema.Sparse}, []int{}
	for i, column := range schema.Dense {
		wanted := slices.Contains(choices.Kept, column.Name) || slices.Contains(j.options.Reading.KeepColumns, column.Name)
		if wanted || !tellsClass(sample[i], len(now.Classes()), len(column.Categories) > 0) {
			kept.Dense, places = append(kept.Dense, column), append(places, i)
			continue
		}
		choices.LeftOut = append(choices.LeftOut, column.Name)
		j.summary.LeftOut = append(j.summary.LeftOut, column.Name)
	}
	if len(places) == len(schema.Dense) {
		return nil
	}
	setNote(j.tx, columnsNote, choices)
	j.tx.SetSchema(kept)
	w, dense := j.tx.WriteColumn(store.Features), make([]float32, len(places))
	err = now.Features(0, now.IDs(), func(id uint32, row store.FeatureRow) error {
		for i, place := range places {
			dense[i] = row.Dense[place]
		}
		row.Dense = dense
		w.Features(id, row)
		return j.tx.Err()
	})
	if err != nil {
		return err
	}
	return w.Close()
}

// sampleLabelled returns, by column, the cells of labelled nodes drawn by their names.
func (j *job) sampleLabelled(s *store.Snapshot) ([][]labelledValue, error) {
	sample := make([][]labelledValue, len(s.Schema().Dense))
	labels := sum(s.Counts().Given)
	if labels == 0 {
		return sample, nil
	}
	limit := uint64(math.MaxUint64)
	if wanted := int64(sampledCells / len(sample)); wanted < labels {
		limit = limit / uint64(labels) * uint64(wanted)
	}
	classes, hashes := make([]store.Class, span), make([]uint64, span)
	return sample, j.eachSpan(s, 1, func(_ int, first uint32, n int) error {
		if err := readClasses(s, store.GivenLabels, first, classes[:n]); err != nil || slices.Max(classes[:n]) == store.NoClass {
			return err
		}
		if err := s.Hashes(first, hashes[:n]); err != nil {
			return err
		}
		return s.Features(first, n, func(id uint32, row store.FeatureRow) error {
			if class := classes[id-first]; class != store.NoClass && hashes[id-first] <= limit {
				for i, value := range row.Dense {
					if isNumber(value) {
						sample[i] = append(sample[i], labelledValue{value, class})
					}
				}
			}
			return nil
		})
	})
}

// tellsClass reports whether a column is a code for the class, or a score that
// one threshold turns into one of two classes.
func tellsClass(cells []labelledValue, classes int, categorical bool) bool {
	slices.SortFunc(cells, func(a, b labelledValue) int { return cmp.Compare(a.value, b.value) })
	total, below, here := make([]int, classes), make([]int, classes), make([]int, classes)
	for _, c := range cells {
		total[c.class]++
	}
	if len(cells) == 0 || len(cells)-slices.Max(total) < leastRarer {
		return false
	}
	// Read as a code, each value stands for its commonest class. Read as a score, the
	// values up to a cut stand for one class and the rest for the other.
	values, codeErrors, cutErrors, from := 0, 0, len(cells), 0
	for i, c := range cells {
		below[c.class]++
		if here[c.class]++; i+1 < len(cells) && cells[i+1].value == c.value {
			continue
		}
		values, codeErrors, from = values+1, codeErrors+i+1-from-slices.Max(here), i+1
		clear(here)
		if classes == 2 && !categorical {
			cutErrors = min(cutErrors, below[0]+total[1]-below[1], below[1]+total[0]-below[0])
		}
	}
	if values <= classes+mostCodes && 5*values <= len(cells) {
		cutErrors = min(cutErrors, codeErrors)
	}
	return cutErrors*rarerPerError <= len(cells)-slices.Max(total)
}
