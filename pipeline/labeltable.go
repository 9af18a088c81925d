package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// keepChanged keeps the nodes that are new or have another label.
func keepChanged(ctx context.Context, before, after *history.Labelling, k *keeper) error {
	var key []byte
	tally := history.NewTally(before.Classes, after.Classes)
	return history.Join(ctx, before, after, func(j *history.Joined) error {
		for i, label := range j.After.Labels {
			if label != history.Missing && tally.Add(j.Before.Labels[i], label) {
				key = j.Names.AppendKey(key[:0], i)
				k.keep(j.After.IDs[i], key)
			}
		}
		return nil
	})
}

// labelTable is the table of labels. With topClasses set it has only each
// node's likeliest classes.
func labelTable(p *history.Labelling, topClasses, positive int) nodeTable {
	k := len(p.Classes)
	topClasses = min(topClasses, k)
	columns := []table.Column{{Name: "label", Type: table.Text}}
	for class, name := range p.Classes {
		switch {
		case topClasses == 0:
			columns = append(columns, table.Column{Name: "p_" + name, Type: table.Float})
		case class < topClasses:
			columns = append(columns, table.Column{Name: fmt.Sprint("class_", class+1), Type: table.Text},
				table.Column{Name: fmt.Sprint("probability_", class+1), Type: table.Float})
		}
	}
	labels, sources := make([]table.Word, 1+k), make([]table.Word, 1+propagate.NoEvidence)
	for i := range labels {
		labels[i] = table.NewWord(history.ClassName(p.Classes, store.NoClass+store.Class(i)))
	}
	for source := range sources {
		sources[source] = table.NewWord(propagate.Source(source).String())
	}
	cells := func(worker int, ids []uint32) (func(*table.Block, int), error) {
		var rows history.Rows
		err := p.Pick(&rows, worker, ids)
		order := make([]int, k)
		return func(b *table.Block, i int) {
			row := rows.P[i*k:][:k]
			b.Word(&labels[rows.Labels[i]-store.NoClass])
			if topClasses == 0 {
				for _, chance := range row {
					b.Float(chance)
				}
			} else {
				for _, class := range byFallingChance(order, row)[:topClasses] {
					b.Word(&labels[1+class])
					b.Float(row[class])
				}
			}
			b.Word(&sources[rows.Sources[i]])
		}, err
	}
	scores := func(ids []uint32) ([]float32, error) {
		chances, err := p.P.Pick(nil, 0, ids)
		if err != nil {
			return nil, err
		}
		for i := range ids {
			chances[i] = suspicion(chances[i*k:][:k], positive)
		}
		return chances[:len(ids)], nil
	}
	return nodeTable{columns: append(columns, table.Column{Name: "source", Type: table.Text}), cells: cells, scores: scores}
}

func byFallingChance(order []int, chances []float32) []int {
	for class := range order {
		order[class] = class
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chances[b], chances[a]) })
	return order
}

// suspicion is what --top ranks a node by: the chance of the positive class or,
// where there is none, that of the likeliest.
func suspicion(p []float32, positive int) float32 {
	if positive < 0 {
		return slices.Max(p)
	}
	return p[positive]
}
