package learn

import (
	"context"
	"slices"
	"strings"

	"kith.example/kith.git/learn/sample"
)

// Most signals have a column for each class, and mean much the same for all of
// them. With many classes and few labels it pays to learn that meaning once: a
// row of a node and a class holds that class's columns, each also less the best of
// the other classes, and one model of two classes says whether the node is of it.

// pairing says how the columns of a node make those of a node and a class.
type pairing struct {
	Classes int `json:"classes"`
	Width   int `json:"dense_columns"`
	// Groups has the first column of each run that goes by class, and Plain the other columns.
	Groups []int `json:"groups"`
	Plain  []int `json:"plain"`
}

func pairingOf(columns, classes []string) *pairing {
	p := &pairing{Classes: len(classes), Width: len(columns)}
	for i := 0; i < len(columns); i++ {
		prefix, _ := strings.CutSuffix(columns[i], classes[0])
		if !isStored(prefix) && slices.Equal(columns[i:min(i+len(classes), len(columns))], prefixed(prefix, classes)) {
			p.Groups, i = append(p.Groups, i), i+len(classes)-1
		} else if !isStored(columns[i]) {
			p.Plain = append(p.Plain, i)
		}
	}
	return p
}

// only returns the pairing of the groups whose names start in one of some ways.
func (p *pairing) only(columns []string, prefixes ...string) *pairing {
	part := &pairing{Classes: p.Classes, Width: p.Width}
	for _, first := range p.Groups {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(columns[first], prefix) }) {
			part.Groups = append(part.Groups, first)
		}
	}
	return part
}

// width is that of a pair: two columns for each group, the plain ones, and the class.
func (p *pairing) width() int { return 2*len(p.Groups) + len(p.Plain) + 1 }

// fits reports whether a saved pairing stays within its columns.
func (p *pairing) fits() bool {
	outside := func(span int) func(int) bool { return func(i int) bool { return i < 0 || i > p.Width-span } }
	return p.Classes > 2 && !slices.ContainsFunc(p.Groups, outside(p.Classes)) && !slices.ContainsFunc(p.Plain, outside(1))
}

// add appends the pair of a node's row and a class.
func (p *pairing) add(pairs *sample.Matrix, row []float32, class int) {
	for _, first := range p.Groups {
		group, rival := row[first:][:p.Classes], (class+1)%p.Classes
		for other, x := range group {
			if other != class && x > group[rival] {
				rival = other
			}
		}
		pairs.Values = append(pairs.Values, group[class], group[class]-group[rival])
	}
	for _, column := range p.Plain {
		pairs.Values = append(pairs.Values, row[column])
	}
	pairs.Values, pairs.Rows = append(pairs.Values, float32(class)), pairs.Rows+1
}

// source returns the column of a node that a column of its pair with a class comes from, or -1.
func (p *pairing) source(column, class int) int {
	switch plain := column - 2*len(p.Groups); {
	case plain < 0:
		return p.Groups[column/2] + class
	case plain < len(p.Plain):
		return p.Plain[plain]
	}
	return -1
}

// symmetricLearner trains a learner on pairs.
type symmetricLearner struct {
	*pairing
	inner sample.Learner
}

// Fit takes each node with its own class, and with all others or a weighted sample of them.
func (l symmetricLearner) Fit(ctx context.Context, set sample.Set, threads int) (sample.Fitted, error) {
	const mostPairs = 1 << 14
	pairs := sample.Set{Matrix: sample.Matrix{Width: l.width()}, Classes: 2, Categorical: make([]bool, l.width())}
	pairs.Categorical[l.width()-1] = true
	kept := min(max(mostPairs/float64(set.Rows), 2)/float64(l.Classes-1), 1)
	for row, truth := range set.Truth {
		for class := range l.Classes {
			own, weight := class == int(truth), set.Weights[row]
			if !own {
				if weight /= float32(kept); chance(set.Keys[row], uint64(class)) >= kept {
					continue
				}
			}
			l.add(&pairs.Matrix, set.Row(row), class)
			pairs.Truth, pairs.Weights, pairs.Keys = append(pairs.Truth, int32(count(own))), append(pairs.Weights, weight), append(pairs.Keys, set.Keys[row])
		}
	}
	fitted, err := l.inner.Fit(ctx, pairs, threads)
	return sample.Fitted{Model: symmetricModel{l.pairing, fitted.Model}}, err
}

// symmetricModel gives each class its pair's share of the chances.
type symmetricModel struct {
	*pairing
	inner sample.Model
}

func (s symmetricModel) Shape() (width, classes int) { return s.Width, s.Classes }

func (s symmetricModel) Predict(m sample.Matrix, p []float32) {
	pairs, each := sample.Matrix{Width: s.width()}, make([]float32, 2*m.Rows)
	for class := range s.Classes {
		pairs.Rows, pairs.Values = 0, pairs.Values[:0]
		for row := range m.Rows {
			s.add(&pairs, m.Row(row), class)
		}
		s.inner.Predict(pairs, each)
		for row := range m.Rows {
			p[row*s.Classes+class] = each[2*row+1] + leastChance
		}
	}
	for row := range slices.Chunk(p[:m.Rows*s.Classes], s.Classes) {
		all := float32(total(row))
		for class := range row {
			row[class] /= all
		}
	}
}

// Explain splits the score of each row's own pair, before the classes share out the chances.
func (s symmetricModel) Explain(m sample.Matrix, classes []int32) sample.Explanation {
	pairs := sample.Matrix{Width: s.width()}
	for row, class := range classes {
		s.add(&pairs, m.Row(row), int(class))
	}
	inner := s.inner.Explain(pairs, slices.Repeat([]int32{1}, m.Rows))
	e := sample.NewExplanation(m, inner.LogOdds)
	for row, class := range classes {
		for column, share := range inner.Row(row)[:pairs.Width-1] {
			e.Row(row)[s.source(column, int(class))] += share
		}
	}
	return e
}

// Importance credits a group to its first column.
func (s symmetricModel) Importance() []sample.Share {
	shares := map[int]float64{}
	for _, share := range s.inner.Importance() {
		if column := s.source(share.Column, 0); column >= 0 {
			shares[column] += share.Value
		}
	}
	return sample.Fractions(shares)
}
