package shard

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
)

// testSpace has the given room for arrays, and windows of the given size.
func testSpace(t testing.TB, workers int, room, window int64) *Space {
	s := NewSpace(budget.Budget{Memory: 1 << 32, Threads: workers, TempDir: t.TempDir()})
	s.room = room
	for _, w := range s.windows {
		w.size = window
	}
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testArcs has loops, mutual links, repeats and a hub.
func testArcs(nodes, arcs int) Arcs {
	rng := rand.New(rand.NewPCG(7, 7))
	var keys []curve.Key
	for i := range arcs {
		u, v := rng.Uint32N(uint32(nodes)), rng.Uint32N(uint32(nodes))
		switch i % 5 {
		case 0:
			v = uint32(nodes / 2)
		case 1:
			v = u ^ rng.Uint32N(4)
		case 2:
			keys = append(keys, curve.Arc(v, u))
		}
		keys = append(keys, curve.Arc(u, v))
	}
	return NewArcs(keys)
}

// hasher sends a hash of all that a node has heard, but for the edge's own
// message, so that any message that goes astray changes the result.
type hasher struct {
	bits         int
	heard, state []uint64
	column       Column[uint64]
}

func stir(state, in uint64, kind Type) uint64 {
	return (state ^ in*31 ^ uint64(kind)) * 0x9e3779b97f4a7c15 >> 20
}

func (h *hasher) unpack(packed []byte, i int) (message uint64) {
	for b := 0; b < h.bits && packed != nil; b++ {
		at := i*h.bits + b
		message |= uint64(packed[at/8]>>(at%8)&1) << b
	}
	return message
}

func (*hasher) Enter(*Tile) {}

func (h *hasher) Receive(run Run, in []byte) {
	for i, at := range run.At {
		h.heard[at] += stir(1, h.unpack(in, i), run.Type) * uint64(1+run.Weights[i])
	}
}

func (h *hasher) Settle(t *Tile) {
	for i := range t.Len {
		h.state[i] = h.heard[i] + uint64(t.First+i)
	}
	copy(h.column.Write(t), h.state)
	clear(h.heard)
}

func (h *hasher) Send(run Run, in, out []byte) {
	clear(out)
	for i, at := range run.At {
		message := stir(h.state[at], h.unpack(in, i), run.Type)
		for b := range h.bits {
			out[(i*h.bits+b)/8] |= byte(message>>b&1) << ((i*h.bits + b) % 8)
		}
	}
}

// hashNaively is hasher on a list of ends.
func hashNaively(arcs Arcs, nodes, bits, rounds int) []uint64 {
	type end struct {
		node uint32
		kind Type
	}
	var ends []end // 2i and 2i+1 belong to one edge
	for _, k := range arcs.keys {
		if lo, hi := k.Ends(); lo != hi {
			kinds := map[curve.Direction][2]Direction{curve.Up: {Out, In}, curve.Down: {In, Out}, curve.Mutual: {Mutual, Mutual}}[k.Direction()]
			ends = append(ends, end{lo, Type(kinds[0])}, end{hi, Type(kinds[1])})
		}
	}
	in := make([]uint64, len(ends))
	for round := 0; ; round++ {
		state, out := make([]uint64, nodes), make([]uint64, len(ends))
		for v := range state {
			state[v] = uint64(v)
		}
		for i, e := range ends {
			if round > 0 {
				state[e.node] += stir(1, in[i], e.kind) * [...]uint64{Out: 2, In: 1, Mutual: 2}[e.kind]
			}
		}
		if round == rounds {
			return state
		}
		for i, e := range ends {
			out[i^1] = stir(state[e.node], in[i], e.kind) & (1<<bits - 1)
		}
		in = out
	}
}

// hashing is a computation of hashers under way.
type hashing struct {
	*Messages
	column  Column[uint64]
	kernels []Kernel
}

func startHashing(t *testing.T, l *Layout, bits int) hashing {
	m, err := l.NewMessages(t.Context(), bits)
	must(t, err)
	column, err := NewColumn[uint64](l, 1)
	must(t, err)
	h := hashing{m, column, nil}
	for range l.space.Workers() {
		h.kernels = append(h.kernels, &hasher{bits, make([]uint64, 1<<l.TileBits), make([]uint64, 1<<l.TileBits), column})
	}
	return h
}

func (h hashing) sweep(t *testing.T, sweeps ...Steps) []uint64 {
	for _, steps := range sweeps {
		must(t, h.Sweep(t.Context(), steps, h.kernels, func(int64) {}))
	}
	nodes := make([]uint32, h.layout.Nodes)
	for i := range nodes {
		nodes[i] = uint32(len(nodes) - 1 - i)
	}
	states, err := h.column.Pick(nil, 0, nodes)
	must(t, err)
	slices.Reverse(states)
	return states
}

func TestSweepIsTheSameUnderEveryArrangement(t *testing.T) {
	const nodes = 5000
	arcs := testArcs(nodes, 70000)
	for _, bits := range []int{1, 3, 32} {
		want := hashNaively(arcs, nodes, bits, 2)
		for _, c := range []struct {
			tileBits, workers int
			room, window      int64
		}{
			{8, 1, 1 << 30, 1 << 20}, {16, 3, 1 << 30, 1 << 20}, {9, 3, 0, 8 << 20},
			{8, 2, 0, 100 << 10}, {16, 2, 0, 1 << 20}, {10, 2, 1 << 20, 32 << 10},
		} {
			t.Run(fmt.Sprint(bits, c), func(t *testing.T) {
				l, err := Build(t.Context(), testSpace(t, c.workers, c.room, c.window), arcs, Shape{nodes, c.tileBits, true})
				must(t, err)
				if !slices.Equal(startHashing(t, l, bits).sweep(t, Send, Send|Receive, Receive), want) {
					t.Fatal("the sweep differs from the naive version")
				}
			})
		}
	}
}

func TestDirectIOChangesNothing(t *testing.T) {
	defer func(least int64) { leastDirect, cacheRoom = least, availableMemory }(leastDirect)
	leastDirect, cacheRoom = 1000, func() int64 { return 0 }
	t.Run("sweeps", TestSweepIsTheSameUnderEveryArrangement)
	t.Run("checkpoints", TestSavedMessagesOutliveLaterSweeps)
}

func flipByte(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)/100] ^= 1
	must(t, os.WriteFile(path, data, 0o666))
}

func TestSavedMessagesOutliveLaterSweeps(t *testing.T) {
	const nodes = 3000
	arcs := testArcs(nodes, 20000)
	for _, c := range []struct {
		room           int64
		expected, free bool
	}{{0, true, true}, {0, false, false}, {1 << 30, true, false}} {
		l, err := Build(t.Context(), testSpace(t, 2, c.room, 1<<20), arcs, Shape{nodes, 12, true})
		must(t, err)
		h, path := startHashing(t, l, 8), filepath.Join(t.TempDir(), "messages")
		l.Space().ExpectSave(c.expected)
		if h.sweep(t, Send); (h.SaveCost() == 0) != c.free {
			t.Errorf("%+v: saving would read %d bytes", c, h.SaveCost())
		}
		saved, err := h.Save(t.Context(), path)
		must(t, err)
		h.sweep(t, Send|Receive, Send|Receive, Send|Receive)

		h = startHashing(t, l, 8)
		must(t, h.Restore(t.Context(), path, saved))
		if !slices.Equal(h.sweep(t, Receive), hashNaively(arcs, nodes, 8, 1)) {
			t.Error("the restored messages are not the saved ones")
		}
		flipByte(t, path)
		if err := h.Restore(t.Context(), path, saved); err != ErrStale { //nolint:errorlint // not wrapped
			t.Errorf("restoring a damaged file: %v", err)
		}
	}
}

type countingSource struct {
	Arcs
	reads int
}

func (s *countingSource) ReadPart(part int, batch *curve.Batch) error {
	s.reads++
	return s.Arcs.ReadPart(part, batch)
}

func TestCacheIsUsedUntilItIsDamagedOrOutdated(t *testing.T) {
	const nodes = 3000
	for _, room := range []int64{0, 1 << 30} {
		source, cache := &countingSource{Arcs: testArcs(nodes, 20000)}, Cache{t.TempDir(), "monday"}
		expect := func(step string, builds bool) {
			source.reads = 0
			l, err := cache.Layout(t.Context(), testSpace(t, 1, room, 1<<20), source, Shape{nodes, 9, true})
			must(t, err)
			if builds != (source.reads > 0) {
				t.Errorf("%s: %d reads of the source", step, source.reads)
			}
			if !slices.Equal(startHashing(t, l, 8).sweep(t, Send, Receive), hashNaively(source.Arcs, nodes, 8, 1)) {
				t.Errorf("%s: wrong result", step)
			}
		}
		expect("first use", true)
		expect("second use", false)
		flipByte(t, filepath.Join(cache.Dir, "runs"))
		expect("damaged runs", true)
		flipByte(t, filepath.Join(cache.Dir, "index"))
		expect("damaged index", true)
		must(t, os.Truncate(filepath.Join(cache.Dir, "runs"), 1000))
		expect("short runs", true)
		cache.Key = "tuesday"
		expect("new edges", true)
	}
}
