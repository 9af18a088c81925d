package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

// world is what a store should hold, in plain maps.
type world struct {
	Names  []string
	Edges  map[edgeID]edgeState
	Named  map[uint32]Inputs
	Labels map[uint32]Class
	Blob   string
}

type edgeID struct {
	pair  curve.Key
	layer string
}

type edgeState struct {
	direction curve.Direction
	weights   [2]curve.Weight
}

func newWorld() *world {
	return &world{Edges: map[edgeID]edgeState{}, Named: map[uint32]Inputs{}, Labels: map[uint32]Class{}}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func got[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return v
	}
}

func memoryStore(t testing.TB) *Store {
	s := got(open(t.Context(), folder{vfs.NewMem(), "/store"}, Options{Create: true, Threads: 2}))(t)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func byOutputOrder(a, b string) int {
	return bytes.Compare(name.AppendKey(nil, []byte(a)), name.AppendKey(nil, []byte(b)))
}

// change makes the same random change of about size edges to the world and the transaction.
func (w *world) change(tx *Tx, r *rand.Rand, size int) error {
	tx.SetClasses([]string{"a", "b", "c"}, nil)
	w.Blob = strconv.Itoa(r.Int())
	blob := tx.WriteBlob("blob")
	_, err := io.WriteString(blob, w.Blob)
	return errors.Join(err, blob.Close(), w.addNames(tx, size/8+2), w.patchRows(tx, r, size/4+1),
		w.patchEdges(tx, r, Links, size), w.patchEdges(tx, r, "covisit", size/10+1))
}

func (w *world) addNames(tx *Tx, n int) error {
	var fresh []string
	for i := range n {
		forms := []string{"%d", "host%d.example", "0%d", "9999999999999999999%d"}
		fresh = append(fresh, fmt.Sprintf(forms[i%len(forms)], uint32(len(w.Names)+i)*2654435761))
	}
	slices.SortFunc(fresh, byOutputOrder)
	w.Names = append(w.Names, fresh...)
	names := tx.WriteNames()
	for part := range slices.Chunk(fresh, 1000) {
		var list name.List
		for _, text := range part {
			list.Add([]byte(text))
		}
		if err := names.Append(&list); err != nil {
			return err
		}
	}
	return names.Close()
}

func (w *world) patchRows(tx *Tx, r *rand.Rand, n int) error {
	named, labels := tx.PatchColumn(Named), tx.PatchColumn(GivenLabels)
	for id := range uint32(len(w.Names)) {
		if r.IntN(len(w.Names)) >= n {
			continue
		}
		w.Named[id], w.Labels[id] = Inputs(r.IntN(4)*100), Class(r.IntN(4)-1)
		named.Named(id, w.Named[id])
		labels.Class(id, w.Labels[id])
	}
	maps.DeleteFunc(w.Named, func(_ uint32, by Inputs) bool { return by == 0 })
	maps.DeleteFunc(w.Labels, func(_ uint32, class Class) bool { return class == NoClass })
	return errors.Join(named.Close(), labels.Close())
}

func (w *world) patchEdges(tx *Tx, r *rand.Rand, layer string, n int) error {
	pairs := make([]curve.Key, n)
	for i := range pairs {
		ids := uint32(len(w.Names))
		if i%2 == 0 { // a corner where changes meet
			ids = min(ids, 40)
		}
		pairs[i] = curve.Arc(r.Uint32N(ids), r.Uint32N(ids)).Pair()
	}
	slices.Sort(pairs)
	edges := tx.PatchEdges(layer)
	for part := range slices.Chunk(slices.Compact(pairs), 30000) {
		var b curve.Batch
		unit := []curve.Weight{0, 1, curve.One}[r.IntN(3)]
		for _, pair := range part {
			e := edgeState{direction: curve.Direction(r.IntN(4))}
			if lo, hi := pair.Ends(); lo == hi {
				e.direction &= curve.Up
			}
			factor := unit * curve.Weight(r.IntN(1000))
			for side := range e.weights {
				e.weights[side] = curve.Weight(e.direction>>side&1) * (curve.One + factor<<side)
			}
			old := w.Edges[edgeID{pair, layer}]
			edges.Replaces([]curve.Key{pair | curve.Key(old.direction)}, [][2]curve.Weight{old.weights})
			if w.Edges[edgeID{pair, layer}] = e; e.direction == 0 {
				delete(w.Edges, edgeID{pair, layer})
			}
			if b.Keys = append(b.Keys, pair|curve.Key(e.direction)); unit > 0 {
				b.Weights = append(b.Weights, e.weights)
			}
		}
		if err := edges.Append(b.Keys, b.Weights); err != nil {
			return err
		}
	}
	return edges.Close()
}

// observe reads a whole snapshot, in ranges that straddle chunks.
func observe(s *Snapshot) (*world, error) {
	w := newWorld()
	blob, err := io.ReadAll(s.Blob("blob"))
	w.Blob = string(blob)
	for first := 0; first < s.IDs() && err == nil; first += 5000 {
		var names name.List
		named, classes := make([]Inputs, 5000), make([]Class, 5000)
		err = errors.Join(s.Names(uint32(first), 5000, &names), s.Named(uint32(first), named), s.Labels(uint32(first), classes, make([]Source, 5000)))
		for i := range names.Refs {
			if w.Names = append(w.Names, names.At(i)); named[i] != 0 {
				w.Named[uint32(first+i)] = named[i]
			}
			if classes[i] != NoClass {
				w.Labels[uint32(first+i)] = classes[i]
			}
		}
	}
	return w, errors.Join(err, w.observeEdges(s))
}

func (w *world) observeEdges(s *Snapshot) error {
	edges, err := s.Edges()
	if err != nil {
		return err
	}
	var b curve.Batch
	layers := s.Layers()
	for part := range edges.Parts() {
		if err := edges.Read(part, &b); err != nil {
			return err
		}
		b.PadWeights(len(b.Keys))
		b.Layers = append(b.Layers, make([]uint8, len(b.Keys)-len(b.Layers))...)
		for i, key := range b.Keys {
			if key < edges.Start(part) || key >= edges.Start(part+1) ||
				i > 0 && cmp.Or(cmp.Compare(b.Keys[i-1].Pair(), key.Pair()), cmp.Compare(b.Layers[i-1], b.Layers[i])) >= 0 {
				return fmt.Errorf("edge %d of part %d is out of place", i, part)
			}
			w.Edges[edgeID{key.Pair(), layers[b.Layers[i]]}] = edgeState{key.Direction(), b.Weights[i]}
		}
	}
	return nil
}

func (w *world) equal(other *world) bool {
	return slices.Equal(w.Names, other.Names) && maps.Equal(w.Edges, other.Edges) &&
		maps.Equal(w.Named, other.Named) && maps.Equal(w.Labels, other.Labels) && w.Blob == other.Blob
}

func (w *world) counts() Counts {
	c := Counts{IDs: len(w.Names), NodeCounts: NodeCounts{Nodes: int64(len(w.Named)), Given: make([]int64, 3), Assumed: make([]int64, 3), HardPriors: make([]int64, 3)}}
	for id, class := range w.Labels {
		if w.Named[id] != 0 {
			c.Given[class]++
		}
	}
	for id, e := range w.Edges {
		c.Edges++
		for _, weight := range e.weights {
			c.Arcs += int64(min(weight, 1))
			c.Weighted = c.Weighted || weight > curve.One
		}
		if lo, hi := id.pair.Ends(); lo == hi {
			c.Loops++
		}
	}
	return c
}

func (w *world) check(t *testing.T, s *Snapshot) {
	t.Helper()
	if !w.equal(got(observe(s))(t)) {
		t.Fatal("the snapshot differs from the model")
	}
	if got, want := s.Counts(), w.counts(); !reflect.DeepEqual(got, want) {
		t.Fatalf("counts %+v, want %+v", got, want)
	}
	var scanned []string
	scanner := s.LiveNames()
	for scanner.Scan() {
		for i, id := range scanner.IDs {
			if scanned = append(scanned, scanner.Names.At(i)); w.Names[id] != scanner.Names.At(i) || w.Named[id] == 0 {
				t.Fatalf("scanned %s as id %d", scanner.Names.At(i), id)
			}
		}
	}
	if must(t, scanner.Err()); len(scanned) != len(w.Named) || !slices.IsSortedFunc(scanned, byOutputOrder) {
		t.Fatalf("scanned %d names, want %d in order", len(scanned), len(w.Named))
	}
	hashes := make([]uint64, len(w.Names)-1)
	must(t, s.Hashes(1, hashes))
	for id := len(w.Names) - 1; id > 0; id -= len(w.Names)/7 + 1 {
		found, ok, err := s.Lookup([]byte(w.Names[id]))
		if must(t, err); !ok || int(found) != id || hashes[id-1] != name.Hash([]byte(w.Names[id])) {
			t.Fatalf("%s has id %d (%t), want %d and its hash", w.Names[id], found, ok, id)
		}
	}
	if _, ok, err := s.Lookup([]byte("host5.absent.example")); ok || err != nil {
		t.Fatalf("found a name that is absent: %v", err)
	}
}

func (w *world) commit(t testing.TB, s *Store, r *rand.Rand, size int) {
	t.Helper()
	tx := s.Begin(t.Context())
	defer tx.Abort()
	must(t, w.change(tx, r, size), tx.Commit())
}

func TestUpdatesMatchModel(t *testing.T) {
	r, w, s := rand.New(rand.NewPCG(1, 2)), newWorld(), memoryStore(t)
	w.commit(t, s, r, 4000)
	first, firstWorld := s.Snapshot(), got(observe(s.Snapshot()))(t)
	deepest, folds := 0, 0
	for range 40 {
		before, edges := s.Snapshot(), maps.Clone(w.Edges)
		tx := s.Begin(t.Context())
		must(t, w.change(tx, r, 1+r.IntN(40)))
		w.check(t, got(tx.Snapshot())(t))
		must(t, tx.Commit())
		after := s.Snapshot()
		w.check(t, after)
		w.checkSince(t, after, before, edges)
		w.checkSince(t, after, first, firstWorld.Edges)
		if before.Digest() == after.Digest() || before.EdgeDigest() == after.EdgeDigest() || !after.Extends(before) || before.Extends(after) {
			t.Fatal("the digests or the ids do not show the change")
		}
		stack := after.contents.Layers[Links].Sets
		if deepest = max(deepest, len(stack), len(after.contents.Columns[Named])); len(stack) == 1 {
			folds++
		}
	}
	if deepest != 1+maxOverlays || folds == 0 || folds > 5 {
		t.Errorf("stacks grew to %d sets, and the base was rewritten %d times", deepest, folds)
	}
	firstWorld.check(t, first)
	if !s.Snapshot().Crowded() {
		t.Error("many new names do not call for renumbering")
	}
}

func TestManyChunksMatchModel(t *testing.T) {
	r, w, s := rand.New(rand.NewPCG(3, 4)), newWorld(), memoryStore(t)
	for _, size := range []int{300_000, 12_000, 2000} {
		w.commit(t, s, r, size)
	}
	if sets := s.Snapshot().contents.Layers[Links].Sets; len(sets) != 3 || sets[0].Chunks < 2 || sets[1].Chunks < 2 {
		t.Fatalf("the test needs overlays and several chunks: %+v", sets)
	}
	w.check(t, s.Snapshot())
}
