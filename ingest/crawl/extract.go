package crawl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/ingest/crawl/warc"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/safefile"
)

const (
	// workerMemory is what the worst page within the limits takes, with its share of the reading.
	workerMemory = 64 << 20
	// A batch ends at so many bytes or records. Its rows are compressed at frameSize bytes.
	batchSize, batchRecords, frameSize = 512 << 10, 1024, 512 << 10
	batchesPerWorker                   = 3
	maxOpenArchives                    = 16 // each takes up to three files
	// gcPercent suits the tokenizer, which makes much garbage beside a small heap.
	// The budget's limit still holds.
	gcPercent = 800
)

// Options are those of Extract.
type Options struct {
	page.Settings
	Dir        string  // where the parts go
	MaxDamaged float64 // the share of an archive that may be damaged
}

// Totals says what Extract did. The counts cover the parts that it skipped too.
type Totals struct {
	Archives int `json:"archives"`
	Skipped  int `json:"skipped"` // since their parts were finished
	Counts
}

// extraction is one call of Extract. For each open archive, one goroutine cuts
// the records into batches and another writes their rows in order. All archives
// share the workers that parse, so a single archive keeps every core busy.
type extraction struct {
	Options
	budget  budget.Budget
	recipe  recipe
	stage   *progress.Stage
	encoder *zstd.Encoder
	free    chan *batch
	work    chan *batch
}

// batch is consecutive records of an archive, and then their rows.
type batch struct {
	ctx     context.Context
	records []warc.Record
	blocks  []byte
	frames  []byte
	counts  Counts
	parsed  chan struct{}
}

// Extract writes a part for each archive that has none yet, or a stale one. An
// archive that is bad input fails the call once the others are done.
func Extract(ctx context.Context, b budget.Budget, sources []string, o Options) (Totals, error) {
	paths, err := expand(sources)
	if err != nil {
		return Totals{}, err
	}
	if info, err := os.Stat(o.Dir); err == nil && !info.IsDir() {
		return Totals{}, fault.Usage.Errorf("--out %s is not a folder", o.Dir)
	}
	if err := os.MkdirAll(o.Dir, 0o777); err != nil {
		return Totals{}, err
	}
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	b.Enforce(b.Memory / 8) // garbage fills the heap to its limit, and a large page overshoots that
	workers := max(1, min(b.Threads, int(b.Working()/workerMemory)))
	e := &extraction{Options: o, budget: b, recipe: recipeOf(o.Settings), free: make(chan *batch, batchesPerWorker*workers)}
	e.work = make(chan *batch, cap(e.free))
	e.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(frameSize), zstd.WithEncoderConcurrency(workers))
	if err != nil {
		return Totals{}, err
	}
	for range cap(e.free) {
		e.free <- &batch{parsed: make(chan struct{}, 1)}
	}
	var parsing sync.WaitGroup
	for range workers {
		parsing.Go(e.parse)
	}
	defer parsing.Wait()
	defer close(e.work)
	return e.all(ctx, paths, min(workers, maxOpenArchives))
}

func (e *extraction) all(ctx context.Context, paths []string, atOnce int) (Totals, error) {
	var size int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	e.stage = progress.Start(ctx, "extract", size)
	defer e.stage.End()
	var counting sync.Mutex
	totals, refusals := Totals{Archives: len(paths)}, make([]error, len(paths))
	err := parallel.Each(ctx, atOnce, len(paths), func(_, i int) error {
		counts, skipped, err := e.one(ctx, paths[i])
		if fault.KindOf(err) == fault.BadInput {
			refusals[i] = err
			return nil
		}
		counting.Lock()
		defer counting.Unlock()
		if totals.add(counts); skipped {
			totals.Skipped++
		}
		return err
	})
	if err != nil {
		return totals, err
	}
	return totals, errors.Join(refusals...)
}

func (e *extraction) one(ctx context.Context, path string) (_ Counts, skipped bool, _ error) {
	a, err := openArchive(ctx, e.budget, path)
	if err != nil {
		return Counts{}, false, err
	}
	defer a.file.Close()
	target := filepath.Join(e.Dir, a.part)
	if old, err := readFooter(target); err == nil && old == (footer{e.recipe, old.Counts, a.size, a.checksum}) {
		e.stage.Add(a.size)
		return old.Counts, true, a.judge(old.Counts, e.MaxDamaged)
	}
	part, err := safefile.Create(target)
	if err != nil {
		return Counts{}, false, err
	}
	defer part.Discard()
	counts, err := e.convert(ctx, a, part)
	if err != nil {
		return counts, false, err
	}
	if err := a.judge(counts, e.MaxDamaged); err != nil {
		return counts, false, err
	}
	if counts.Damaged > 0 {
		progress.Notef(ctx, "%s: skipped %d of %d records as damaged", a.name, counts.Damaged, counts.Records)
	}
	if counts.Pages+counts.Redirects+counts.Revisits+counts.Gone == 0 {
		progress.Notef(ctx, "%s: none of its %d records is a web page", a.name, counts.Records)
	}
	if _, err := part.Write((&footer{e.recipe, counts, a.size, a.checksum}).frame()); err != nil {
		return counts, false, err
	}
	return counts, false, part.Commit()
}

// convert writes the table of an archive.
func (e *extraction) convert(ctx context.Context, a *archive, part io.Writer) (counts Counts, err error) {
	if _, err := part.Write(e.encoder.EncodeAll([]byte(partHeader), nil)); err != nil {
		return counts, err
	}
	group, ctx := errgroup.WithContext(ctx)
	reader, inOrder := warc.NewReader(ctx, a.file, a.size), make(chan *batch, cap(e.free))
	group.Go(func() error {
		defer close(inOrder)
		for done := int64(0); ; done = reader.Offset() {
			b := <-e.free
			err := b.fill(ctx, reader)
			e.stage.Add(reader.Offset() - done)
			e.work <- b
			inOrder <- b
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return fmt.Errorf("cannot read %s: %w", a.name, err)
			}
		}
	})
	for b := range inOrder { // to the end, since other archives need the batches
		<-b.parsed
		counts.add(b.counts)
		if _, err := part.Write(b.frames); err != nil {
			group.Go(func() error { return err })
		}
		e.free <- b
	}
	stopped := ctx.Err() // workers then leave records out
	if err := cmp.Or(group.Wait(), stopped); err != nil {
		return counts, err
	}
	damage := reader.Damage()
	counts.add(Counts{Records: damage.Records, Damaged: damage.Records, LostBytes: damage.Bytes})
	return counts, nil
}

func (b *batch) fill(ctx context.Context, reader *warc.Reader) error {
	*b = batch{ctx: ctx, records: b.records[:0], blocks: b.blocks[:0], frames: b.frames[:0], parsed: b.parsed}
	for size := 0; size < batchSize && len(b.records) < batchRecords; {
		record, err := reader.Next()
		if err != nil {
			return err
		}
		if b.counts.Records++; !page.Wanted(&record) {
			continue
		}
		if len(record.Block) > cap(b.blocks)-len(b.blocks) { // earlier records keep the old memory
			b.blocks = make([]byte, 0, max(2*batchSize, len(record.Block)))
		}
		b.blocks = append(b.blocks, record.Block...)
		record.Block = b.blocks[len(b.blocks)-len(record.Block):]
		b.records = append(b.records, record)
		size += record.Size()
	}
	return nil
}

// parse is a worker.
func (e *extraction) parse() {
	parser := page.NewParser(e.Settings)
	var rows []byte
	for b := range e.work {
		for i := 0; i < len(b.records) && b.ctx.Err() == nil; i++ {
			p, err := parser.Parse(&b.records[i])
			if b.counts.count(p, err); err == nil {
				rows = appendRow(rows, p)
			}
			if len(rows) >= frameSize || len(rows) > 0 && i == len(b.records)-1 {
				b.frames, rows = e.encoder.EncodeAll(rows, b.frames), rows[:0]
			}
		}
		rows = rows[:0]
		clear(b.records)
		b.parsed <- struct{}{}
	}
}

func (c *Counts) count(p *page.Page, err error) {
	switch {
	case errors.Is(err, page.ErrDamaged):
		c.Damaged++
	case errors.Is(err, page.ErrTooLarge), err == nil && p.Cut:
		c.Cut++
	}
	if err != nil {
		return
	}
	switch p.Kind {
	case page.HTML, page.WAT:
		c.Pages++
	case page.Redirect:
		c.Redirects++
	case page.Revisit:
		c.Revisits++
	case page.Gone:
		c.Gone++
	}
	for _, list := range [][]byte{p.Links, p.Relative} {
		c.Links += int64(bytes.Count(list, []byte(" ")) + min(len(list), 1))
	}
}
