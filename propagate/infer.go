package propagate

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// Code is what a message holds: 32-bit floats, or from 1 to 8 bits that say how
// strongly the sender believes.
type Code int

// The codes of belief propagation and of simple message passing. With more than
// two classes a simple message names a class, and the others hold a number for each.
const (
	BP  Code = 32
	SMP Code = 1
)

// The limits of a run whose user sets none.
const (
	DefaultRounds    = 100
	DefaultTolerance = 1e-5
)

// Settings describe one run of inference.
type Settings struct {
	Model  *model.Model
	Code   Code
	Rounds int // at most
	// Tolerance is the change in any node's probabilities at which the run has
	// converged. With zero it runs every round, and damps nothing.
	Tolerance float64
	Hidden    Hidden
	// Watch, if set, sees the beliefs after each round and may stop the run.
	Watch func(round int, b *Beliefs) (stop bool, err error)
	// Tap, if set, sees what the nodes send.
	Tap        Tap
	Checkpoint *Checkpoint
	// Trace, if set, is filled with what it takes to explain the beliefs.
	Trace *Trace
}

// Tap sees the messages of a round before they are coded, on every worker. For
// each it gets the sender, as a position in the tile, and its likeliest class
// in view of all but the receiver.
type Tap func(round int, t *shard.Tile, at []uint16, classes []uint8)

// code is a way to put cavities into messages.
type code interface {
	bits() int
	// begin prepares to receive the messages of a round, and to send the next round's.
	begin(round int)
	coder() coder
}

// coder is one worker's share of a code.
type coder interface {
	Receive(run shard.Run, in []byte)
	// collect turns all that a tile has received into a row of evidence for each node.
	collect(t *shard.Tile, heard []float32)
	// load prepares to send.
	load(tile settled)
	Send(run shard.Run, in, out []byte)
	// likeliest returns the class that each message of a run stands for.
	likeliest(run shard.Run, in []byte, classes []uint8)
}

// settled is a tile whose nodes have heard a round.
type settled struct {
	*shard.Tile
	weights []float32
	own     []float32
	heard   []float32 // times the weights
	fields  []float32 // own plus heard; a coder may change and keep them
}

// inference is the Process that all codes share.
type inference struct {
	Settings
	rows
	graph    *Graph
	evidence *Evidence
	tuning   model.Tuning
	matrices []model.Matrix // by Graph.Types
	code     code
	degrees  *Degrees // if needed

	own, weights shard.Column[float32]
	// heard is the weighted evidence of each node's links after the last round,
	// and hearing is where this round puts it.
	heard, hearing shard.Column[float32]

	round   int
	offsets [][]float32 // by type: what the mean sender's message says
	kernels []*believer
	notes   watch
}

// Infer passes messages until the settings or the stopping rule end the run.
func Infer(ctx context.Context, g *Graph, e *Evidence, s Settings) (*Beliefs, error) {
	in := &inference{Settings: s, rows: newRows(len(e.Classes)), graph: g, evidence: e, tuning: tuningOf(s.Model)}
	if err := in.setUp(ctx); err != nil {
		return nil, err
	}
	loop := Loop{Name: "pass messages", Bits: in.code.bits(), Rounds: s.Rounds, Checkpoint: s.Checkpoint}
	if _, err := Iterate(ctx, g, loop, in); err != nil {
		return nil, err
	}
	return in.beliefs(), errors.Join(in.hearing.Close(), in.weights.Close())
}

func tuningOf(m *model.Model) model.Tuning {
	if m.Tuning == nil {
		return model.Tuning{Strength: 1}
	}
	return *m.Tuning
}

func (in *inference) setUp(ctx context.Context) (err error) {
	g := in.graph
	if in.Model.Confusion == nil && Total(in.evidence.Hard) > 0 {
		return fault.BadInput.Errorf(`the priors name classes without probabilities, so the model needs a "confusion" matrix`)
	}
	for _, t := range g.Types {
		matrix := in.Model.Matrix(g.TypeName(t))
		if matrix == nil {
			return fault.BadInput.Errorf("the graph has %q links, but the model has no matrix of that type or of type %q", g.TypeName(t), model.AnyType)
		}
		in.matrices = append(in.matrices, matrix)
	}
	if in.tempered() || in.tuning.Recentre || in.Code == SMP && in.width == 1 {
		if in.degrees, err = g.Degrees(ctx); err != nil {
			return err
		}
	}
	var errs [4]error
	in.own, errs[0] = shard.NewColumn[float32](g.Layout, in.width)
	in.heard, errs[1] = shard.NewColumn[float32](g.Layout, in.width)
	in.hearing, errs[2] = shard.NewColumn[float32](g.Layout, in.width)
	if in.tempered() {
		in.weights, errs[3] = shard.NewColumn[float32](g.Layout, 1)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if err := in.prepare(ctx); err != nil {
		return err
	}
	switch {
	case in.Code == BP && in.width == 1:
		in.code = newPairCode(in)
	case in.Code == BP:
		in.code = newRowCode(in)
	case in.width == 1:
		in.code, err = newLevelCode(ctx, in)
	case in.Code == SMP:
		in.code, err = newVoteCode(ctx, in)
	default:
		in.code = newGradedCode(in)
	}
	return err
}

func (in *inference) tempered() bool { return in.tuning.Strength != 1 || in.tuning.Decay != 0 }

func (in *inference) Kernel() shard.Kernel {
	b := newBeliever(in)
	in.kernels = append(in.kernels, b)
	return b
}

func (in *inference) Begin(round int) error {
	in.round, in.offsets = round, nil
	in.code.begin(round)
	if in.tuning.Recentre && round > 0 {
		in.recentre()
	}
	return errors.Join(in.hearing.Renew(), in.Trace.begin(in))
}

// recentre finds the message of each type's mean sender in the last round. The
// paper's model has no term for the nodes that are not linked; this is that term.
func (in *inference) recentre() {
	for i, t := range in.graph.Types {
		senders := slices.Clone(in.notes.Senders[in.graph.index[t.Mirror()]*in.classes:][:in.classes])
		senders[0] = max(in.graph.EndsOfType[t]*fixedOne-Total(senders), 0)
		offset := in.ofChances(func(a int) (chance float64) {
			for b, sum := range senders {
				chance += float64(max(in.matrices[i][a][b], leastChance) * (float64(sum+1) / in.Model.Shares[b]))
			}
			return chance
		})
		if in.width > 1 {
			vec.Lower(offset, in.width)
			clear(offset[in.classes:])
		}
		in.offsets = append(in.offsets, offset)
	}
}

func (in *inference) End(round int) (bool, error) {
	total := newReading(in)
	for _, b := range in.kernels {
		total.take(&b.reading)
	}
	in.notes.Senders = total.senders
	if in.Tolerance > 0 {
		in.notes.judge(in, round, total)
	}
	in.Trace.end(in)
	if in.notes.Stop == Worsening {
		return true, nil // and keep the round before
	}
	in.heard, in.hearing, in.notes.Rounds = in.hearing, in.heard, round
	if in.Watch != nil {
		if stop, err := in.Watch(round, in.beliefs()); stop || err != nil {
			return true, err
		}
	}
	return in.notes.Stop != OutOfRounds, nil
}

func (in *inference) State() (*watch, []shard.State) { return &in.notes, []shard.State{in.heard} }

func (in *inference) beliefs() *Beliefs {
	return &Beliefs{Outcome: in.notes.Outcome, Own: in.own, Heard: in.heard, Trace: in.Trace, model: in.Model, graph: in.graph, evidence: in.evidence, hidden: in.Hidden}
}

// Bits returns the most bits that a message takes.
func (c Code) Bits(classes int) int {
	if c == SMP && classes > 2 {
		return min(bits.Len(uint(classes)), 8)
	}
	return int(c) * Width(classes)
}

// Name returns a short name, such as "smp" or "4bit".
func (c Code) Name() string {
	switch c {
	case BP:
		return "bp"
	case SMP:
		return "smp"
	}
	return fmt.Sprint(int(c), "bit")
}

func (c Code) String() string {
	if c == BP || c == SMP {
		return c.Name()
	}
	return fmt.Sprintf("quantized to %d bits", int(c))
}
