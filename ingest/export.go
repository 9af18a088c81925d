package ingest

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

// Export writes the links of a store to a table of two columns, in the output
// order of their sources and then of their targets.
func Export(ctx context.Context, b budget.Budget, s *store.Snapshot, w *table.Writer) error {
	stage := progress.Start(ctx, "exporting", s.LayerCounts(store.Links).Arcs)
	defer stage.End()
	// Each thread reads a part of the edges or fills a block of the output.
	e := &exporter{ctx: ctx, budget: b, third: (b.Working() - int64(b.Threads)*4*blockBytes) / 3, from: s, w: w, stage: stage}
	fits, err := e.loadNames()
	if err != nil {
		return err
	}
	if fits {
		return e.lookUp()
	}
	return e.join()
}

// blockBytes is the most text in a block of the output.
const blockBytes = 3 << 20

type exporter struct {
	ctx    context.Context
	budget budget.Budget
	third  int64 // of the memory
	from   *store.Snapshot
	w      *table.Writer
	stage  *progress.Stage

	blockRows int       // follows from the names, so that the bytes do not depend on the budget
	names     name.List // in output order, if they fit
	ranks     []uint32  // by id, its place in names
}

// loadNames reads the names, and keeps them if they fit.
func (e *exporter) loadNames() (fits bool, err error) {
	// An id takes 12 bytes. The text gets half of the rest, since it is copied as it grows.
	spare, longest := (e.third-12*int64(e.from.IDs()))/2, 20
	if fits = spare > 0; fits {
		e.ranks, e.names.Refs = budget.Alloc[uint32](e.from.IDs()), budget.Alloc[name.Ref](e.from.IDs())[:0]
	}
	scanner := e.from.LiveNames()
	for scanner.Scan() && e.ctx.Err() == nil {
		if spare -= int64(len(scanner.Names.Text)); spare < 0 {
			fits, e.ranks, e.names = false, nil, name.List{}
		}
		for i, ref := range scanner.Names.Refs {
			if !ref.IsNumber() {
				longest = max(longest, len(scanner.Names.Bytes(ref)))
			}
			if fits {
				e.ranks[scanner.IDs[i]] = uint32(e.names.Len())
				e.names.AddFrom(&scanner.Names, i)
			}
		}
	}
	e.blockRows = max(blockBytes/(2*longest+2), 16)
	return fits, cmp.Or(scanner.Err(), e.ctx.Err())
}

// lookUp exports with the names in memory.
func (e *exporter) lookUp() error {
	arcs := extsort.NewNumbers[uint64](e.ctx, e.budget, 3*e.third/2)
	defer arcs.Close()
	err := sortArcs(e.ctx, e.budget.Threads, e.from, arcs, func(src, dst uint32) uint64 { return joinIDs(e.ranks[src], e.ranks[dst]) })
	if err != nil {
		return err
	}
	var pending []uint64
	write := func(blocks int) error {
		err := e.w.WriteBlocks(e.ctx, e.budget.Threads, blocks, func(_, i int, b *table.Block) error {
			e.fill(b, pending[i*e.blockRows:min((i+1)*e.blockRows, len(pending))])
			return nil
		})
		pending = slices.Delete(pending, 0, min(blocks*e.blockRows, len(pending)))
		return err
	}
	err = arcs.Each(func(piece []uint64) error {
		if pending = append(pending, piece...); len(pending) < 2*e.budget.Threads*e.blockRows {
			return nil
		}
		return write(len(pending) / e.blockRows)
	})
	if err != nil {
		return err
	}
	return write((len(pending) + e.blockRows - 1) / e.blockRows)
}

func (e *exporter) fill(b *table.Block, arcs []uint64) {
	var refs [lookups]name.Ref
	targets := name.List{Refs: refs[:], Text: e.names.Text}
	for some := range slices.Chunk(arcs, lookups) {
		// A loop of its own lets the cache misses overlap.
		for i, arc := range some {
			refs[i] = e.names.Refs[uint32(arc)]
		}
		for i, arc := range some {
			b.Name(&e.names, int(arc>>32))
			b.Name(&targets, i)
		}
	}
	e.stage.Add(int64(len(arcs)))
}

// keysByID reads the keys of the names of ids that rise.
type keysByID struct {
	from  *store.Snapshot
	first uint32
	names name.List
}

func (k *keysByID) append(dst []byte, id uint32) (key []byte, err error) {
	if int(id-k.first) >= k.names.Len() {
		k.first = id / span * span
		if err := k.from.Names(k.first, span, &k.names); err != nil {
			return nil, err
		}
	}
	return k.names.AppendKey(dst, int(id-k.first)), nil
}

// join exports by sorting the arcs to meet the names of their targets, and then
// those of their sources.
func (e *exporter) join() error {
	byTarget, bySource := extsort.NewNumbers[uint64](e.ctx, e.budget, e.third), extsort.NewRecords(e.ctx, e.budget, 3*e.third/2)
	defer byTarget.Close()
	defer bySource.Close()
	if err := sortArcs(e.ctx, e.budget.Threads, e.from, byTarget, func(src, dst uint32) uint64 { return joinIDs(dst, src) }); err != nil {
		return err
	}
	targets, key := keysByID{from: e.from}, []byte{}
	err := byTarget.Each(func(arcs []uint64) (err error) {
		for i := 0; i < len(arcs) && err == nil; i++ {
			if key, err = targets.append(binary.BigEndian.AppendUint32(key[:0], uint32(arcs[i])), uint32(arcs[i]>>32)); err == nil {
				err = bySource.Add(0, key, nil)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	out := &arcPrinter{exporter: e, block: e.w.NewBlock()}
	if err := e.joinSources(bySource, out.print); err != nil {
		return err
	}
	return out.flush()
}

// joinSources visits the keys of both ends of each arc, in order.
func (e *exporter) joinSources(bySource *extsort.Records, visit func(src, dst []byte) error) error {
	byNames := extsort.NewRecords(e.ctx, e.budget, 3*e.third/2)
	defer byNames.Close()
	sources, key, length := keysByID{from: e.from}, []byte{}, make([]byte, 2)
	err := bySource.Each(func(record, _ []byte) (err error) {
		if key, err = sources.append(key[:0], binary.BigEndian.Uint32(record)); err != nil {
			return err
		}
		if e.from.InOrder() {
			return visit(key, record[4:])
		}
		// The zero puts a source before those whose names start with its name.
		binary.BigEndian.PutUint16(length, uint16(len(key)))
		key = append(append(key, 0), record[4:]...)
		return byNames.Add(0, key, length)
	})
	if err != nil {
		return err
	}
	return byNames.Each(func(ends, length []byte) error {
		n := binary.BigEndian.Uint16(length)
		return visit(ends[:n], ends[n+1:])
	})
}

type arcPrinter struct {
	*exporter
	block *table.Block
	rows  int
	ends  name.List
}

func (p *arcPrinter) print(src, dst []byte) error {
	p.ends.Reset()
	p.ends.AddKey(src)
	p.ends.AddKey(dst)
	p.block.Name(&p.ends, 0)
	p.block.Name(&p.ends, 1)
	if p.rows++; p.rows < p.blockRows {
		return nil
	}
	return p.flush()
}

func (p *arcPrinter) flush() error {
	if p.rows == 0 {
		return nil
	}
	p.stage.Add(int64(p.rows))
	p.rows = 0
	return p.w.Append(p.block)
}
