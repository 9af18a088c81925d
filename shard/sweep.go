package shard

import (
	"context"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
)

// Run is a stretch of ends of one type in the tile that is being swept.
type Run struct {
	Type Type
	At   []uint16 // the position of each end's node in the tile
	// Weights holds the weight of the arc from each node to its neighbour, 0 if
	// there is none. It is nil unless the layout is weighted.
	Weights []float32
}

// Kernel is one worker's share of a computation. Messages are packed from the
// low bit of each byte up, in the order of the run. A result must not depend
// on how ends are cut into runs, nor on the order of runs or tiles.
type Kernel interface {
	// Enter starts a tile.
	Enter(tile *Tile)
	// Receive takes the messages that came in along a run.
	Receive(run Run, in []byte)
	// Settle updates the nodes of a tile, after all its runs were received and
	// before any is sent.
	Settle(tile *Tile)
	// Send fills out with the messages that go along a run. in is what Receive
	// was given, or nil if the sweep does not receive.
	Send(run Run, in, out []byte)
}

// Steps says what a sweep does beside settling.
type Steps uint8

// The steps. The first sweep of a computation only sends, and the last only receives.
const (
	Receive Steps = 1 << iota
	Send
)

// Sweep passes once over the graph with a kernel for each worker. If it sends
// and succeeds, what it sent becomes current; if it fails, what was current
// still is. It calls advance, from any worker, with the ends that it has finished.
func (m *Messages) Sweep(ctx context.Context, steps Steps, kernels []Kernel, advance func(ends int64)) error {
	if steps&Send != 0 {
		if err := m.next.renew(); err != nil {
			return err
		}
	}
	err := parallel.Each(ctx, min(len(kernels), m.layout.workers()), len(m.order), func(worker, i int) error {
		s := &m.sweeper[worker]
		s.kernel, s.steps = kernels[worker], steps
		if ahead := i + len(kernels); ahead < len(m.order) {
			s.prefetch(m.order[ahead])
		}
		shard := m.shards[m.order[i]]
		defer advance(m.layout.Starts[shard.end].Ends - m.layout.Starts[shard.first].Ends)
		return s.window.within(func() error { return s.sweep(ctx, m.order[i]) })
	})
	if err == nil && steps&Send != 0 {
		m.current, m.next = m.next, m.current
	}
	return err
}

// sweeper is one worker of a sweep.
type sweeper struct {
	*Messages
	worker int
	window *window
	kernel Kernel
	steps  Steps

	// What is loaded: the ends not yet visited, and for each shard the piece
	// from it and the unfilled part of the piece for it.
	positions     []uint16
	weights       []float32
	inbox, outbox [][]byte
	cursor        []int64 // for each tile, where its next message is in its shard's inbox
	// Where the next load continues: in each shard's piece, and in the next buffer.
	from []int64
	to   int64

	visits []visit
}

// visit is a run with its messages.
type visit struct {
	Run
	in, out []byte
}

func newSweeper(m *Messages, worker int) sweeper {
	n := len(m.shards)
	return sweeper{
		Messages: m, worker: worker, window: m.layout.space.windows[worker],
		inbox: make([][]byte, n), outbox: make([][]byte, n), from: make([]int64, n), cursor: make([]int64, m.layout.tiles()),
	}
}

func (s *sweeper) sweep(ctx context.Context, index int) error {
	shard, starts := s.shards[index], s.layout.Starts
	records := s.layout.records(s.window, starts[shard.first], starts[shard.end])
	if shard.oversized {
		return s.sweepOversized(ctx, index, records)
	}
	s.rewind(index)
	s.load(records, starts[shard.first].Ends, s.steps, s.window.writePages)
	for tile := shard.first; tile < shard.end; tile++ {
		n := starts[tile+1].Runs - starts[tile].Runs
		s.locate(records[:n], s.steps)
		records = records[n:]
		err := s.window.within(func() error {
			t := s.layout.tile(s.worker, tile)
			s.kernel.Enter(t)
			s.receive()
			s.kernel.Settle(t)
			s.send()
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sweepOversized streams the runs of one tile through the window twice.
func (s *sweeper) sweepOversized(ctx context.Context, index int, records []record) error {
	tile := s.shards[index].first
	stream := func(steps Steps, step func()) error {
		s.rewind(index)
		end := s.layout.Starts[tile].Ends
		for rest := records; len(rest) > 0; {
			var batch span
			for int(batch.Runs) < len(rest) && (rest[batch.Runs].twin < 0 || s.footprint(batch) < s.window.capacity()/2) {
				batch = batch.plus(span{1, int64(rest[batch.Runs].length)})
			}
			err := s.window.within(func() error {
				s.load(rest[:batch.Runs], end, steps, s.window.write)
				s.locate(rest[:batch.Runs], steps)
				step()
				return ctx.Err()
			})
			if err != nil {
				return err
			}
			rest, end = rest[batch.Runs:], end+batch.Ends
		}
		return nil
	}
	t := s.layout.tile(s.worker, tile)
	s.kernel.Enter(t)
	if s.steps&Receive != 0 {
		if err := stream(Receive, s.receive); err != nil {
			return err
		}
	}
	if s.kernel.Settle(t); s.steps&Send == 0 {
		return nil
	}
	return stream(s.steps, s.send)
}

func (s *sweeper) pieceRows(index, n int) []int64 {
	return raw.As[int64](s.window.read(s.pieces, s.row(index), s.row(n)))
}

// rewind goes to the first run of a shard.
func (s *sweeper) rewind(index int) {
	copy(s.from, s.pieceRows(index, 1))
	s.to = s.shards[index].offset
}

// load brings in what the next runs of the shard need, and sets the cursors.
func (s *sweeper) load(records []record, firstEnd int64, steps Steps, write func(*array, int64, int64) []byte) {
	defer s.window.await()
	clear(s.cursor)
	var ends, total int64
	for _, r := range records {
		size := s.runSize(r)
		s.cursor[r.other] += size
		ends, total = ends+int64(r.length), total+size
	}
	var out []byte
	if steps&Send != 0 {
		out = write(s.next, s.to, total)
		s.to += total
	}
	l := s.layout
	s.positions = raw.As[uint16](s.window.fetch(l.data, l.positionsAt(firstEnd), ends*positionSize))
	if l.Weighted {
		s.weights = raw.As[float32](s.window.fetch(l.data, l.weightsAt(firstEnd), ends*weightSize))
	}
	for t, other := range s.shards {
		var size int64
		for tile := other.first; tile < other.end; tile++ {
			s.cursor[tile], size = size, size+s.cursor[tile]
		}
		if steps&Receive != 0 {
			s.inbox[t] = s.window.fetch(s.current, s.from[t], size)
			s.from[t] += size
		}
		if steps&Send != 0 {
			s.outbox[t], out = out[:size], out[size:]
		}
	}
}

// locate lists the next runs with their messages.
func (s *sweeper) locate(records []record, steps Steps) {
	s.visits = resize(s.visits, len(records))
	for i, r := range records {
		size, v, shard := s.runSize(r), &s.visits[i], s.shardOf[r.other]
		v.Type, v.in, v.out = r.kind, nil, nil
		v.At, s.positions = s.positions[:r.length], s.positions[r.length:]
		if s.layout.Weighted {
			v.Weights, s.weights = s.weights[:r.length], s.weights[r.length:]
		}
		if steps&Receive != 0 {
			v.in = s.inbox[shard][s.cursor[r.other]+int64(r.twin)*size:][:size]
			s.cursor[r.other] += size
		}
		if steps&Send != 0 {
			v.out, s.outbox[shard] = s.outbox[shard][:size], s.outbox[shard][size:]
		}
	}
}

// The messages of successive runs lie apart, so the processor cannot guess where
// the next ones are. It is told the start of those that come a few runs later.
const runsAhead, bytesAhead = 2, 2048

func expect(messages []byte) { vec.Prefetch(messages[:min(len(messages), bytesAhead)]) }

func (s *sweeper) receive() {
	if s.steps&Receive == 0 {
		return
	}
	for i := range s.visits {
		if later := i + runsAhead; later < len(s.visits) {
			expect(s.visits[later].in)
		}
		s.kernel.Receive(s.visits[i].Run, s.visits[i].in)
	}
}

func (s *sweeper) send() {
	if s.steps&Send == 0 {
		return
	}
	for i := range s.visits {
		if later := i + runsAhead; later < len(s.visits) {
			expect(s.visits[later].in)
			expect(s.visits[later].out)
		}
		s.kernel.Send(s.visits[i].Run, s.visits[i].in, s.visits[i].out)
	}
}

// prefetch has the disk read a shard while this worker computes another.
func (s *sweeper) prefetch(index int) {
	shard, l := s.shards[index], s.layout
	if shard.oversized {
		return
	}
	first, end := l.Starts[shard.first], l.Starts[shard.end]
	l.data.prefetch(l.positionsAt(first.Ends), (end.Ends-first.Ends)*positionSize)
	if s.current.mapped == nil && s.steps&Receive != 0 {
		_ = s.window.within(func() error { // an error stays with the window
			rows := s.pieceRows(index, 2)
			for t, offset := range rows[:len(s.shards)] {
				s.current.prefetch(offset, rows[len(s.shards)+t]-offset)
			}
			return nil
		})
	}
}

func (a *array) prefetch(offset, n int64) {
	if a.mapped == nil && !a.bypasses(n) {
		prefetch(a.file, offset, n)
	}
}
