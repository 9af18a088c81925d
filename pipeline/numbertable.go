package pipeline

import (
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/shard"
)

// numberTable is a table of some columns side by side, with a title for each
// lane. --top ranks by the first lane of one of them.
func numberTable(titles []string, columns []shard.Column[float32], ranked int) nodeTable {
	var t nodeTable
	for _, title := range titles {
		t.columns = append(t.columns, table.Column{Name: title, Type: table.Float})
	}
	t.cells = func(worker int, ids []uint32) (_ func(*table.Block, int), err error) {
		values := make([][]float32, len(columns))
		for i := 0; i < len(columns) && err == nil; i++ {
			values[i], err = columns[i].Pick(nil, worker, ids)
		}
		return func(b *table.Block, row int) {
			for i, c := range columns {
				for _, x := range values[i][row*c.Width():][:c.Width()] {
					b.Float(x)
				}
			}
		}, err
	}
	t.scores = func(ids []uint32) ([]float32, error) {
		values, err := columns[ranked].Pick(nil, 0, ids)
		if err != nil {
			return nil, err
		}
		for i := range ids {
			values[i] = values[i*columns[ranked].Width()]
		}
		return values[:len(ids)], nil
	}
	return t
}
