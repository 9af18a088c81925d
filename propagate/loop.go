package propagate

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"time"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// Process is a computation in rounds. Round 0 only settles and sends. Each
// later round receives, settles and, unless it is the last, sends. So after
// round N a node has heard from N links away.
//
// N is the type of its notes: the small part of its state, with exported fields.
type Process[N any] interface {
	// Kernel returns the kernel of one more worker.
	Kernel() shard.Kernel
	// Begin prepares a round.
	Begin(round int) error
	// End follows a round, and may call it the last.
	End(round int) (done bool, err error)
	// State returns all that a checkpoint must hold beside the messages. A round
	// must not change it before End.
	State() (notes *N, columns []shard.State)
}

// Loop says how a Process is run.
type Loop struct {
	Name       string // in progress reports, and the key of its checkpoint
	Bits       int    // of a message
	Rounds     int    // at most
	Checkpoint *Checkpoint
}

// Iterate runs a process and returns its last round.
func Iterate[N any](ctx context.Context, g *Graph, loop Loop, p Process[N]) (round int, err error) {
	messages, err := g.buffers(ctx, loop.Bits)
	if err != nil {
		return 0, err
	}
	kernels := make([]shard.Kernel, g.Space().Workers())
	for i := range kernels {
		kernels[i] = p.Kernel()
		if r, is := kernels[i].(recycler); is && g.TileSize() < vec.TileSize {
			defer r.Recycle(g.TileSize())
		}
	}
	save := func(round int, how urgency) error {
		if loop.Checkpoint == nil || round < 0 {
			return nil
		}
		notes, columns := p.State()
		return loop.Checkpoint.save(ctx, loopState{Name: loop.Name, Round: round, Notes: encode(notes)}, append(columns, messages), how)
	}
	notes, columns := p.State()
	if round, err = loop.Checkpoint.restore(ctx, loop.Name, append(columns, messages), func(b []byte) error { return decode(b, notes) }); err != nil {
		return 0, err
	}

	stage := progress.Start(ctx, loop.Name, int64(loop.Rounds+1)*g.Ends())
	defer stage.End()
	stage.Add(int64(round) * g.Ends())
	defer g.Space().ExpectSave(false)
	for began := time.Now(); ; round++ {
		expected := loop.Checkpoint.dueWithin(time.Since(began)) // if this round is as long as the last
		began = time.Now()
		g.Space().ExpectSave(expected)
		if err := p.Begin(round); err != nil {
			return round, err
		}
		if err := messages.Sweep(ctx, loop.steps(round), kernels, stage.Add); ctx.Err() != nil && err != nil {
			return round, errors.Join(err, save(round-1, onSignal))
		} else if err != nil {
			return round, err
		}
		if done, err := p.End(round); err != nil || done || round == loop.Rounds {
			return round, err
		}
		if !expected || !loop.Checkpoint.dueWithin(0) {
			continue
		}
		if err := save(round, whenDue); err != nil {
			return round, err
		}
	}
}

// recycler is a kernel whose memory can serve another, once it has cleared the rows of so many nodes.
type recycler interface{ Recycle(nodes int) }

func (l Loop) steps(round int) (steps shard.Steps) {
	if round > 0 || l.Bits == 0 {
		steps |= shard.Receive
	}
	if round < l.Rounds {
		steps |= shard.Send
	}
	return steps
}

// Exchange runs kernels that send once and then receive once. With messages of
// no bits there is nothing to send, and they only receive.
func (g *Graph) Exchange(ctx context.Context, name string, bits int, kernel func() shard.Kernel) error {
	_, err := Iterate(ctx, g, Loop{Name: name, Bits: bits, Rounds: min(bits, 1)}, exchange(kernel))
	return err
}

type exchange func() shard.Kernel

func (e exchange) Kernel() shard.Kernel            { return e() }
func (exchange) Begin(int) error                   { return nil }
func (exchange) End(int) (bool, error)             { return false, nil }
func (exchange) State() (*struct{}, []shard.State) { return nil, nil }

func encode[T any](value *T) []byte {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(value); err != nil {
		panic(err) // only a type that gob cannot take fails here
	}
	return b.Bytes()
}

func decode[T any](b []byte, value *T) error {
	*value = *new(T) // gob leaves out zeros
	return gob.NewDecoder(bytes.NewReader(b)).Decode(value)
}
