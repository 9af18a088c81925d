package store

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"kith.example/kith.git/internal/curve"
)

// Links is the name of layer 0, the graph's own arcs.
const Links = "links"

// MaxLayers is the most layers that a store holds, Links included. The engine
// tells each direction and band of weights of a layer apart within one byte.
const MaxLayers = 28

// A part has at most one large chunk. All other sets come in small ones, so that
// little is decoded twice where a chunk straddles two parts.
const (
	largeChunk = 1 << 16
	smallChunk = 1 << 12
)

// onTop is the level of a set that is put on top of its stack.
const onTop = math.MaxInt

var (
	batches      pool[curve.Batch]
	errEdgeOrder = errors.New("edges were written out of order, or twice")
)

// EdgeWriter writes edges in curve order.
type EdgeWriter struct {
	w       *setWriter
	layer   string
	level   int // the set replaces its stack from here up
	size    int
	pending *curve.Batch
	last    curve.Key
	counts  edgeTally
}

// WriteEdges replaces a layer, which is Links or has any other name. Writing
// nothing removes it.
func (t *Tx) WriteEdges(layer string) *EdgeWriter { return t.writeEdges(layer, 0) }

// PatchEdges changes some edges of a layer. Each edge written is the pair's whole
// new state, both arcs and both weights; a key with no direction removes the pair.
// The writer must be told what it Replaces.
func (t *Tx) PatchEdges(layer string) *EdgeWriter {
	if _, ok := t.View().contents.Layers[layer]; !ok {
		return t.writeEdges(layer, 0)
	}
	return t.writeEdges(layer, onTop)
}

func (t *Tx) writeEdges(layer string, level int) *EdgeWriter {
	w := &EdgeWriter{w: t.newSet(), layer: layer, level: level, size: smallChunk}
	if layer == Links && level == 0 {
		w.size = largeChunk
	}
	return w
}

// Append copies edges, whose pairs must rise strictly from call to call. As in a
// curve.Batch, weights is empty if every arc weighs One. Other goroutines encode them.
func (w *EdgeWriter) Append(keys []curve.Key, weights [][2]curve.Weight) error {
	for len(keys) > 0 {
		if w.pending == nil {
			w.pending = batches.get().Reset()
		}
		n := min(len(keys), w.size-len(w.pending.Keys))
		appendEdges(w.pending, &curve.Batch{Keys: keys, Weights: weights}, 0, n)
		keys, weights = keys[n:], weights[min(n, len(weights)):]
		if len(w.pending.Keys) == w.size {
			w.flush()
		}
	}
	return w.w.tx.Err()
}

// Replaces takes the edges that a patch overwrites or removes out of the layer's
// counts, which saves counting the whole layer again. They may come in any order.
func (w *EdgeWriter) Replaces(keys []curve.Key, weights [][2]curve.Weight) {
	w.count(tally(keys, weights), -1)
}

func (w *EdgeWriter) count(edges edgeTally, times int64) {
	w.w.tx.edit(func(*contents) { w.counts.add(edges, times) })
}

func (w *EdgeWriter) flush() {
	b, t := w.pending, w.w.tx
	if w.pending = nil; b == nil {
		return
	}
	if w.w.set.Chunks > 0 && b.Keys[0].Pair() <= w.last {
		t.fail(errEdgeOrder)
	}
	if w.level == 0 && slices.ContainsFunc(b.Keys, removed) {
		if dropRemoved(b); len(b.Keys) == 0 {
			return
		}
	}
	w.last = b.Keys[len(b.Keys)-1].Pair()
	w.w.add(uint64(b.Keys[0].Pair()), len(b.Keys), func(c *codec) []byte {
		defer batches.put(b)
		chunk, sorted := c.encodeEdges(b)
		if !sorted {
			t.fail(errEdgeOrder)
		}
		w.count(tally(b.Keys, b.Weights), 1)
		return chunk
	})
}

// Close puts the edges in the transaction.
func (w *EdgeWriter) Close() error {
	w.flush()
	t := w.w.tx
	return w.w.close(func(c *contents, s set) {
		l := c.Layers[w.layer]
		switch {
		case w.level == 0:
			l = layer{[]set{s}, w.counts}
		case s.Items > 0:
			l.Sets = stacked(l.Sets[:min(w.level, len(l.Sets))], s)
			if w.level == onTop {
				l.Counts.add(w.counts, 1)
			}
		}
		if c.setLayer(w.layer, l); len(c.layerNames()) > MaxLayers {
			t.fail(fmt.Errorf("more than %d layers of edges", MaxLayers))
		}
	})
}

func (c *contents) setLayer(name string, l layer) {
	if c.Layers[name] = l; l.Counts.Edges == 0 {
		delete(c.Layers, name)
	}
}
