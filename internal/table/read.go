package table

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/progress"
)

// Parser reads the rows of one file.
type Parser struct {
	// Parse is called for each block, from several workers at once. It marks bad
	// rows with Reject; an error that it returns ends the reading. If it is nil,
	// the file has no rows.
	Parse func(worker int, rows *Rows) error
	// Next, if set, makes the blocks of a binary format in place of lines, in the
	// memory of buffer. Calls never overlap, and an empty block is the end.
	Next func(buffer []byte) ([]byte, error)
	// End, if set, checks the file once all its rows are parsed and counted.
	End func() error
}

// Reader reads sets of files, one set at a time.
type Reader struct {
	budget budget.Budget
	log    rejectLog
}

// NewReader returns a Reader that passes over up to skip bad rows in all.
func NewReader(b budget.Budget, skip int64) *Reader {
	return &Reader{budget: b, log: rejectLog{allowed: skip}}
}

// maxOpen keeps the files that are read at once well within a limit of 64.
const maxOpen = 16

// share is what one file and its decompressor may use.
type share struct {
	budget  budget.Budget
	window  int64
	helpers int
	long    longBuffers
}

// place orders errors: the one that a single reader would meet first is reported.
type place struct {
	file int
	line int64
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.line, q.line))
}

// stream is a file that is being read. Workers cut blocks from it in turn, and
// parse them at once.
type stream struct {
	sync.Mutex
	in      *Input
	parser  Parser
	drained bool
	workers int // guarded by the reading's lock
}

// reading is one call of Read. Each worker has a file to itself while there are
// enough, so parts are decompressed in parallel. After that, workers share files.
type reading struct {
	*Reader
	ctx     context.Context
	stage   *progress.Stage
	paths   []string
	start   func(*Input) (Parser, error)
	reports []Report
	long    longBuffers

	mu       sync.Mutex
	opened   int
	open     []*stream
	failure  error
	failedAt place
	firstBad error // the first bad row, which fails the reading if there are too many
	badAt    place
}

// Read reads files. It calls start once for each, from any worker, to look at
// its beginning and choose a Parser. The stage names the work in progress reports.
func (r *Reader) Read(ctx context.Context, stage string, paths []string, start func(*Input) (Parser, error)) ([]Report, error) {
	var size int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	g := &reading{Reader: r, ctx: ctx, stage: progress.Start(ctx, stage, size), paths: paths, start: start, reports: make([]Report, len(paths)), long: newLongBuffers(r.budget)}
	defer g.stage.End()
	defer r.log.endSet()
	err := parallel.Each(ctx, r.budget.Threads, r.budget.Threads, func(worker, _ int) error {
		rows := Rows{allowed: r.log.allowed}
		var buffer []byte
		for s := g.join(); s != nil; s = g.join() {
			for more := true; more; {
				buffer, more = g.block(s, worker, buffer, &rows)
			}
			g.leave(s)
		}
		return nil
	})
	if err = cmp.Or(err, ctx.Err(), g.failure); err != nil {
		return nil, err
	}
	return g.reports, nil
}

// join returns a file to work on, or nil if no file needs another worker.
func (g *reading) join() *stream {
	g.mu.Lock()
	var s *stream
	switch {
	case g.opened < len(g.paths) && len(g.open) < maxOpen && g.failure == nil && g.ctx.Err() == nil:
		s = g.newStream()
	case len(g.open) > 0:
		s = slices.MinFunc(g.open, func(a, b *stream) int { return a.workers - b.workers })
		s.workers++
	}
	g.mu.Unlock()
	return s
}

func (g *reading) newStream() *stream {
	streams := min(g.budget.Threads, len(g.paths), maxOpen)
	in := &Input{Path: g.paths[g.opened], Index: g.opened, share: share{
		budget: g.budget, long: g.long, window: min(max(g.budget.Memory/4/int64(streams), 8<<20), 2<<30), helpers: min(max(g.budget.Threads/streams/2, 1), 4),
	}}
	if in.File, in.meter.stage = in.Path, g.stage; in.Path == Stdin {
		in.File = "standard input"
	}
	s := &stream{in: in, workers: 1}
	g.opened++
	g.open = append(g.open, s)
	return s
}

// leave is called once s is drained. The last worker to leave closes the file.
func (g *reading) leave(s *stream) {
	g.mu.Lock()
	g.open = slices.DeleteFunc(g.open, func(o *stream) bool { return o == s })
	s.workers--
	last := s.workers == 0
	g.mu.Unlock()
	if !last {
		return
	}
	s.in.close()
	if end := (place{s.in.Index, s.in.line + 1}); s.parser.End != nil && g.wanted(end) {
		g.fail(end, s.parser.End())
	}
	g.reports[s.in.Index] = s.in.Report
}

// wanted reports whether work at a place could change the outcome.
func (g *reading) wanted(at place) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ctx.Err() == nil && (g.failure == nil || at.compare(g.failedAt) < 0)
}

func (g *reading) fail(at place, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failLocked(at, err)
}

func (g *reading) failLocked(at place, err error) {
	if err != nil && (g.failure == nil || at.compare(g.failedAt) < 0) {
		g.failure, g.failedAt = err, at
	}
}

// cut returns the next block of a file and its place, or nothing at the end. If
// long is not nil, the block lies in that buffer, which has to be put back.
func (g *reading) cut(s *stream, buffer []byte) (data, long []byte, at place) {
	s.Lock()
	defer s.Unlock()
	in := s.in
	var err error
	if in.line == 0 && !s.drained {
		if err = in.open(); err == nil {
			s.parser, err = g.start(in)
		}
	}
	switch at = (place{in.Index, in.line}); {
	case err != nil || s.drained || s.parser.Parse == nil || !g.wanted(at):
	case s.parser.Next != nil:
		data, err = s.parser.Next(buffer[:0])
		_, _ = in.hash.Write(data)
	default:
		data, err = in.next(buffer)
		long = in.takeLong()
	}
	g.fail(at, err)
	s.drained = len(data) == 0
	return data, long, at
}

// block parses one block, and returns its memory for the next.
func (g *reading) block(s *stream, worker int, buffer []byte, rows *Rows) (reuse []byte, more bool) {
	data, long, at := g.cut(s, buffer)
	defer g.long.put(long)
	if len(data) == 0 {
		return buffer, false
	}
	rows.reset(data, at.line, s.in.Dialect)
	rows.rejects.file = s.in.File
	g.fail(at, s.parser.Parse(worker, rows))
	if reuse = data; long != nil {
		reuse, rows.Row = buffer, Row{}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	s.in.Rows += rows.count
	s.in.Comments += rows.comments
	if bad := &rows.rejects; bad.count > 0 {
		s.in.Skipped += bad.count
		if at.line = bad.line; g.firstBad == nil || at.compare(g.badAt) < 0 {
			g.firstBad, g.badAt = s.in.Errorf(bad.line, "%w", bad.cause), at
		}
		g.failLocked(at, g.log.add(g.budget, at, bad))
		g.failLocked(g.badAt, g.log.check(g.firstBad))
	}
	return reuse, true
}
