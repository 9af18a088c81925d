package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

const (
	// ownPrefix starts the name of each column that comes from --features.
	ownPrefix = "feature "
	// sparseColumns stands for all numbered columns of --features together.
	sparseColumns = "sparse features"
	// chunkNodes is the span of ids whose features the store decodes at once.
	chunkNodes = 8192
)

// block is some named columns with a number for every node. NaN is a missing value.
type block struct {
	names []string
	shard.Column[float32]
}

// newBlock makes a block whose rows come from fill, on all workers.
func (t *Task) newBlock(ctx context.Context, names []string, fill func(tile *shard.Tile, rows []float32) error) (block, error) {
	column, err := shard.NewColumn[float32](t.Graph.Layout, len(names))
	if err != nil {
		return block{}, err
	}
	return block{names, column}, t.Graph.EachTile(ctx, func(tile *shard.Tile) error { return fill(tile, column.Write(tile)) })
}

func closeBlocks(blocks ...block) (err error) {
	for _, b := range blocks {
		err = errors.Join(err, b.Close())
	}
	return err
}

// table is what a classifier may read of every node: blocks, and the stored
// features. Columns go by name, so that a model fits another crawl's table.
type table struct {
	snapshot *store.Snapshot
	blocks   []block
	borrowed int // the first so many blocks outlast the table
}

func (t *table) close() error { return closeBlocks(t.blocks[t.borrowed:]...) }

// ownColumns names the stored features, in an order that updates do not affect.
func ownColumns(schema store.Schema) (names []string) {
	for _, feature := range schema.Dense {
		names = append(names, ownPrefix+feature.Name)
	}
	slices.Sort(names)
	if schema.Sparse > 0 {
		names = append(names, sparseColumns)
	}
	return names
}

// names lists the columns of the blocks.
func (t *table) names() (names []string) {
	for _, b := range t.blocks {
		names = append(names, b.names...)
	}
	return names
}

// categorical marks the columns that hold codes of categories.
func (t *table) categorical(columns []string) []bool {
	marks := make([]bool, len(columns))
	for _, feature := range t.snapshot.Schema().Dense {
		if i := slices.Index(columns, ownPrefix+feature.Name); i >= 0 {
			marks[i] = len(feature.Categories) > 0
		}
	}
	return marks
}

// rows reads some columns of some nodes. A column that the table lacks is missing
// throughout. That of sparseColumns is 1 for a node that has a row of them.
func (t *table) rows(worker int, columns []string, ids []uint32) (sample.Matrix, error) {
	m := sample.Matrix{Rows: len(ids), Width: len(columns), Values: slices.Repeat([]float32{sample.Missing()}, len(ids)*len(columns))}
	places := make(map[string]int, len(columns))
	for i, column := range columns {
		places[column] = i
	}
	var picked []float32
	for _, b := range t.blocks {
		picked = picked[:0]
		for from, column := range b.names {
			to, wanted := places[column]
			if wanted && len(picked) == 0 {
				var err error
				if picked, err = b.Pick(picked, worker, ids); err != nil {
					return m, err
				}
			}
			for row := 0; wanted && row < m.Rows; row++ {
				m.Values[row*m.Width+to] = picked[row*len(b.names)+from]
			}
		}
	}
	return m, t.readOwn(&m, places, ids)
}

func (t *table) readOwn(m *sample.Matrix, places map[string]int, ids []uint32) error {
	type copied struct {
		from, to   int
		categories []string
	}
	var dense []copied
	for from, feature := range t.snapshot.Schema().Dense {
		if to, wanted := places[ownPrefix+feature.Name]; wanted {
			dense = append(dense, copied{from, to, feature.Categories})
		}
	}
	sparse, wantSparse := places[sparseColumns]
	if wantSparse {
		m.Sparse = make([][]sample.Entry, m.Rows)
	} else if dense == nil {
		return nil
	}
	return t.eachStored(ids, func(row int, stored store.FeatureRow) {
		values := m.Row(row)
		for _, c := range dense {
			x := stored.Dense[c.from]
			if c.categories != nil && present(x) {
				// A category's index depends on the store's history; a hash of its name does not.
				x = float32(name.Hash([]byte(c.categories[int(x)])) >> 40)
			}
			values[c.to] = x
		}
		if wantSparse && (len(stored.Index) > 0 || len(stored.Dense) == 0) {
			values[sparse], m.Sparse[row] = 1, make([]sample.Entry, len(stored.Index))
			for i, index := range stored.Index {
				m.Sparse[row][i] = sample.Entry{Column: uint32(m.Width) + index, Value: stored.Values[i]}
			}
		}
	})
}

// eachStored visits those of the nodes that have features, with their places in ids.
func (t *table) eachStored(ids []uint32, visit func(row int, stored store.FeatureRow)) error {
	order := make([]int, len(ids))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ids[a], ids[b]) })
	for len(order) > 0 {
		first, n := ids[order[0]], 1
		for n < len(order) && ids[order[n]]/chunkNodes == first/chunkNodes {
			n++
		}
		wanted := order[:n]
		err := t.snapshot.Features(first, int(ids[order[n-1]]-first)+1, func(id uint32, stored store.FeatureRow) error {
			for ; len(wanted) > 0 && ids[wanted[0]] <= id; wanted = wanted[1:] {
				if ids[wanted[0]] == id {
					visit(wanted[0], stored)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		order = order[n:]
	}
	return nil
}

// eachBatch visits the rows of a tile a few at a time, from position first on.
func (t *table) eachBatch(ctx context.Context, tile *shard.Tile, columns []string, visit func(first int, m sample.Matrix)) error {
	const batchCells = 1 << 18
	ids := make([]uint32, min(max(batchCells/(1+len(columns))&^511, 512), chunkNodes))
	for first := 0; first < tile.Len; first += len(ids) {
		batch := ids[:min(len(ids), tile.Len-first)]
		for i := range batch {
			batch[i] = uint32(tile.First + first + i)
		}
		m, err := t.rows(tile.Worker, columns, batch)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		visit(first, m)
	}
	return nil
}

func present(x float32) bool { return x == x }

// narrowed returns some columns of a matrix.
func narrowed(m sample.Matrix, columns, wanted []string) sample.Matrix {
	if slices.Equal(columns, wanted) {
		return m
	}
	part := sample.Matrix{Rows: m.Rows, Width: len(wanted), Values: make([]float32, m.Rows*len(wanted))}
	for to, column := range wanted {
		from := slices.Index(columns, column)
		for row := range m.Rows {
			part.Values[row*part.Width+to] = m.Values[row*m.Width+from]
		}
	}
	if slices.Contains(wanted, sparseColumns) {
		for _, entries := range m.Sparse {
			entries = slices.Clone(entries)
			for i := range entries {
				entries[i].Column -= uint32(m.Width - part.Width)
			}
			part.Sparse = append(part.Sparse, entries)
		}
	}
	return part
}
