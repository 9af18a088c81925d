package pipeline

import (
	"context"
	"iter"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

// nodeTable is an output with a row for each node.
type nodeTable struct {
	columns []table.Column // that follow "node"
	// cells loads what some nodes' rows need, and returns what writes the i-th.
	cells func(worker int, ids []uint32) (write func(b *table.Block, i int), err error)
	// scores returns what --top ranks some nodes by.
	scores func(ids []uint32) ([]float32, error)
	// only, if set, picks the nodes that have a row, in the order of the output.
	only func(context.Context, *keeper) error
}

// nodeRows is some nodes in the order of the output.
type nodeRows struct {
	ids   []uint32
	names name.List
}

func (r *nodeRows) add(from *nodeRows, i int) {
	r.ids = append(r.ids, from.ids[i])
	r.names.AddFrom(&from.names, i)
}

func (r *nodeRows) reset() {
	r.ids = r.ids[:0]
	r.names.Reset()
}

// nodeStream yields rows that last until the next, and ends at its first error.
type nodeStream = iter.Seq2[*nodeRows, error]

func liveNodes(s *store.Snapshot) nodeStream {
	return func(yield func(*nodeRows, error) bool) {
		scanner := s.LiveNames()
		for scanner.Scan() {
			if !yield(&nodeRows{scanner.IDs, scanner.Names}, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// write writes the rows that a selection keeps, and returns how many. The caller
// commits or discards the table. Heap is the part of the budget that is still free.
func (t nodeTable) write(ctx context.Context, b budget.Budget, heap int64, s *store.Snapshot, o OutputOptions) (_ *table.Writer, rows int64, err error) {
	stage := progress.Start(ctx, "write "+o.Path, s.Counts().Nodes)
	defer stage.End()
	o.Reading.Names = ingest.RulesOf(s, o.Reading.Names)
	nodes := o.selectNodes(ctx, b, heap/2, liveNodes(s), t)
	w, err := table.Create(o.Path, append([]table.Column{{Name: "node", Type: table.Text}}, t.columns...), table.WithHeader)
	if err != nil {
		return nil, 0, err
	}
	defer func() {
		if err != nil {
			w.Discard()
		}
	}()

	// Where blocks end shows in compressed bytes, so it depends on the rows alone.
	const blockCells, blockText = 1 << 16, 1 << 20
	blocks, full, blockRows := make([]nodeRows, 8*b.Threads), 0, blockCells/(1+len(t.columns))+1
	flush := func(n int) error {
		full = 0
		return w.WriteBlocks(ctx, b.Threads, n, func(worker, i int, out *table.Block) error {
			block := &blocks[i]
			defer block.reset()
			write, err := t.cells(worker, block.ids)
			for row := 0; err == nil && row < len(block.ids); row++ {
				out.Name(&block.names, row)
				write(out, row)
			}
			stage.Add(int64(len(block.ids)))
			return err
		})
	}
	for batch, err := range nodes {
		if err != nil {
			return nil, 0, err
		}
		rows += int64(len(batch.ids))
		for i := range batch.ids {
			block := &blocks[full]
			if block.add(batch, i); len(block.ids) < blockRows && len(block.names.Text) < blockText {
				continue
			}
			if full++; full == len(blocks) {
				if err := flush(full); err != nil {
					return nil, 0, err
				}
			}
		}
	}
	if len(blocks[full].ids) > 0 {
		full++
	}
	return w, rows, flush(full)
}
