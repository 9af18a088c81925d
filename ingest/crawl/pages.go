package crawl

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
)

// Ranker works out PageRank, and calls visit with the ranks of consecutive pages from page 0 on.
type Ranker func(ctx context.Context, b budget.Budget, graph *PageGraph, visit func(ranks []float32) error) error

// PageGraph is the links between the crawled pages, in parts that follow the curve.
type PageGraph struct {
	Pages, Edges int
	file         *os.File
}

const partEdges = 1 << 16

// Parts returns the number of parts.
func (g *PageGraph) Parts() int { return (g.Edges + partEdges - 1) / partEdges }

// ReadPart fills a batch. Calls may overlap.
func (g *PageGraph) ReadPart(part int, batch *curve.Batch) error {
	data := make([]byte, 8*min(partEdges, g.Edges-part*partEdges))
	_, err := g.file.ReadAt(data, int64(part)*partEdges*8)
	*batch = curve.Batch{Keys: batch.Keys[:0]}
	for ; len(data) > 0; data = data[8:] {
		batch.Keys = append(batch.Keys, curve.Key(binary.LittleEndian.Uint64(data)))
	}
	return err
}

// How like a home page a page is. Among equals, the shorter address wins.
const (
	atRoot      = iota
	redirected  // the root redirects to it
	elsewhere   // any other page, which is the best that some hosts have
	withoutText // it is a redirect itself
)

const (
	// maxTargets is how many of a host's arcs are summed before they are written.
	maxTargets = 1 << 12
	// maxHops is how many redirects are followed from a host's root.
	maxHops = 8
)

// walk numbers the pages as it meets the latest copy of each.
type walk struct {
	*folding
	pages, links *extsort.Numbers[extsort.Pair] // the hash of an address, and the id of that page or of one that links to it
	rows         spill                          // by id: see hostFolder.add

	latest, node []byte // the keys up to the date, and up to the path
	targets      map[string]*uint64
	entrances    []uint64 // the pages that the node's root redirects to
	record       []byte
	pairs        []extsort.Pair
}

// foldCopies gives f.hosts its arcs and its features.
func (f *folding) foldCopies() error {
	w := &walk{folding: f, targets: map[string]*uint64{}}
	w.pages = extsort.NewNumbers[extsort.Pair](f.ctx, f.budget, f.eighth)
	defer w.pages.Close()
	w.links = extsort.NewNumbers[extsort.Pair](f.ctx, f.budget, 3*f.eighth)
	defer w.links.Close()
	var edges spill
	defer edges.close()
	defer w.rows.close()
	if err := errors.Join(w.rows.open(f.budget), edges.open(f.budget), f.hosts.arcs.open(f.budget), f.hosts.rows.open(f.budget)); err != nil {
		return err
	}

	stage := progress.Start(f.ctx, "fold pages into hosts", 0)
	defer stage.End()
	if err := f.copies.Each(w.visit); err != nil {
		return err
	}
	if err := w.writeArcs(); err != nil || f.hosts.pages == 0 {
		return err
	}
	graph, err := w.join(&edges)
	if err != nil {
		return err
	}
	stage.End()
	return f.hosts.summarise(&w.rows, func(visit func([]float32) error) error { return f.Rank(f.ctx, f.budget, graph, visit) })
}

func (w *walk) visit(key, value []byte) error {
	address := key[:len(key)-orderLen]
	if bytes.Equal(address, w.latest) {
		return nil
	}
	w.latest = append(w.latest[:0], address...)
	c := decodeCopy(key, value)
	if c.kind == page.Gone {
		return nil
	}
	if !bytes.Equal(c.node, w.node) {
		if err := w.writeArcs(); err != nil {
			return err
		}
		w.node, w.entrances = append(w.node[:0], c.node...), w.entrances[:0]
	}
	id := uint64(w.hosts.pages)
	if w.hosts.pages++; w.hosts.pages > curve.MaxNodes {
		return fault.At(w.hosts.name, 0, "the crawl has more than the limit of %d pages", curve.MaxNodes)
	}
	w.record = append(append(w.record[:0], c.origin...), c.path...)
	hash, length := xxh3.Hash(w.record), len(w.record)
	w.record = binary.BigEndian.AppendUint16(append(w.record[:0], w.likeness(&c, hash)), uint16(length))
	w.record = append(append(w.record, c.features...), c.node...)
	w.pairs = w.pairs[:0]
	for links := c.links; len(links) > 0; links = links[8:] {
		w.pairs = append(w.pairs, extsort.Pair{Key: binary.LittleEndian.Uint64(links), Value: id})
	}
	return errors.Join(w.rows.add(w.record), w.pages.Add(0, extsort.Pair{Key: hash, Value: id}), w.links.Add(0, w.pairs...), w.addArcs(c.nodes))
}

func (w *walk) likeness(c *pageCopy, hash uint64) byte {
	likeness := byte(elsewhere)
	if string(c.path) == "/" {
		likeness = atRoot
	} else if slices.Contains(w.entrances, hash) {
		likeness = redirected
	}
	if c.kind != page.Redirect {
		return likeness
	}
	if likeness != elsewhere && len(c.links) > 0 && len(w.entrances) < maxHops {
		w.entrances = append(w.entrances, binary.LittleEndian.Uint64(c.links))
	}
	return withoutText
}

func (w *walk) addArcs(nodes []byte) error {
	for len(nodes) > 0 {
		var target []byte
		links, n := binary.Uvarint(nodes)
		target, nodes = cutSized(nodes[n:])
		sum := w.targets[string(target)]
		if sum == nil {
			sum = new(uint64)
			w.targets[string(target)] = sum
		}
		*sum += links
	}
	if len(w.targets) < maxTargets {
		return nil
	}
	return w.writeArcs()
}

// writeArcs writes a record of the node and then, for each target, its links and its name.
func (w *walk) writeArcs() error {
	if len(w.node) == 0 {
		return nil
	}
	record := appendSized(nil, w.node)
	for _, target := range slices.Sorted(maps.Keys(w.targets)) {
		record = appendSized(binary.AppendUvarint(record, *w.targets[target]), []byte(target))
	}
	w.targets = map[string]*uint64{}
	return w.hosts.arcs.add(record)
}

// join finds the links whose target was crawled, and writes them as edges.
func (w *walk) join(edges *spill) (*PageGraph, error) {
	arcs := extsort.NewNumbers[curve.Key](w.ctx, w.budget, 4*w.eighth)
	defer arcs.Close()
	pages := w.pages.Cursor()
	defer pages.Close()
	var (
		more, target = pages.Next(), extsort.Pair{Value: curve.MaxNodes}
		found        []curve.Key
	)
	err := w.links.Each(func(links []extsort.Pair) error {
		found = found[:0]
		for _, link := range links {
			for ; more && pages.Item.Key <= link.Key; more = pages.Next() {
				if pages.Item.Key != target.Key || pages.Item.Value < target.Value { // of two pages with one hash, the first
					target = pages.Item
				}
			}
			if target.Key == link.Key && target.Value != link.Value && target.Value < curve.MaxNodes {
				found = append(found, curve.Arc(uint32(link.Value), uint32(target.Value)))
			}
		}
		return arcs.Add(0, found...)
	})
	if err = errors.Join(err, pages.Err()); err != nil {
		return nil, err
	}
	graph := &PageGraph{Pages: int(w.hosts.pages), file: edges.file}
	var edge curve.Key
	flush := func() {
		if edge != 0 {
			graph.Edges++
			_, _ = edges.Write(binary.LittleEndian.AppendUint64(edges.AvailableBuffer(), uint64(edge))) // Flush reports the error
		}
	}
	err = arcs.Each(func(keys []curve.Key) error {
		for _, key := range keys {
			if key.Pair() != edge.Pair() {
				flush()
				edge = 0
			}
			edge |= key
		}
		return nil
	})
	flush()
	return graph, errors.Join(err, edges.Flush())
}
