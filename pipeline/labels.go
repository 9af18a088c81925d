package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"kith/eval"
	"kith/internal/table"
	"kith/propagate"
)

// labelTable is the table of labels. With topClasses set it has only each
// node's likeliest classes. --top ranks by the chance of the positive class, or
// if that is negative by the chance of the likeliest.
func labelTable(p *propagate.Predictions, topClasses, positive int) nodeTable {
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
	cells := func(worker int, ids []uint32) (func(*table.Block, int), error) {
		chances, err := p.P.Pick(nil, worker, ids)
		if err != nil {
			return nil, err
		}
		sources, err := p.Sources.Pick(nil, worker, ids)
		order := make([]int, k)
		return func(b *table.Block, i int) {
			row := chances[i*k:][:k]
			b.String(p.Classes[eval.Likeliest(row)])
			if topClasses == 0 {
				for _, chance := range row {
					b.Float(chance)
				}
			} else {
				for _, class := range byFallingChance(order, row)[:topClasses] {
					b.String(p.Classes[class])
					b.Float(row[class])
				}
			}
			b.String(sources[i].String())
		}, err
	}
	scores := func(ids []uint32) ([]float32, error) {
		chances, err := p.P.Pick(nil, 0, ids)
		if err != nil {
			return nil, err
		}
		for i := range ids {
			if row := chances[i*k:][:k]; positive < 0 {
				chances[i] = slices.Max(row)
			} else {
				chances[i] = row[positive]
			}
		}
		return chances[:len(ids)], nil
	}
	return nodeTable{append(columns, table.Column{Name: "source", Type: table.Text}), cells, scores}
}

func byFallingChance(order []int, chances []float32) []int {
	for class := range order {
		order[class] = class
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chances[b], chances[a]) })
	return order
}
