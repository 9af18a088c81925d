package ingest

import (
	"context"
	"sync"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/store"
)

// ArcSource calls emit with batches of arcs as [format.Reader.Arcs] does.
type ArcSource func(ctx context.Context, r *format.Reader, emit func(worker int, batch *format.Arcs) error) ([]format.Report, error)

func arcFiles(sources []string) []ArcSource {
	if len(sources) == 0 {
		return nil
	}
	return []ArcSource{func(ctx context.Context, r *format.Reader, emit func(int, *format.Arcs) error) ([]format.Report, error) {
		return r.Arcs(ctx, sources, emit)
	}}
}

// graph is the arcs of one flag, under provisional ids.
type graph struct {
	flag string
	ends source // what the end of an arc says about its node
	lone source // and what a node on its own says
	// tagged has each arc carry the source of its file in place of a weight.
	tagged bool

	rows   int64
	epochs []epoch
	// numbers and direct hold the arcs between small whole numbers, if not nil.
	numbers *bitmap
	direct  *arcSorter
}

// epoch is the arcs that were read with one filling of the dictionary.
type epoch struct {
	slot   uint64 // of provisional id 0
	names  int
	blocks []arcBlock
}

// arcBlock is some arcs in the spool: their ends, and then any weights.
type arcBlock struct {
	offset               int64
	arcs                 int32
	weighted, undirected bool
}

// blockArcs is how many arcs a worker collects before it spools them.
const blockArcs = 1 << 15

// graphReader reads one graph.
type graphReader struct {
	*job
	g             *graph
	ends, lone    int // sources
	firstFile     int // the source of the current call's first file
	lanes         []arcLane
	spilledBefore int64

	// exclusive is held for writing to change the dictionary's shape or epoch.
	exclusive  sync.RWMutex
	dictionary *dictionary
	reshaped   int  // how often the dictionary has grown or been emptied
	textOnly   bool // the dictionary has taken the memory of the numbers

	noting sync.Mutex
	blocks []arcBlock
}

type arcLane struct {
	draft      *draft // of the graph's numbers
	keys       []uint64
	ends       []uint32
	weights    []curve.Weight
	undirected bool
	_          [64]byte // keeps lanes on separate cache lines
}

// readGraph reads arcs into g. It may hold six eighths of the memory.
func (j *job) readGraph(g *graph, sources []ArcSource) error {
	r := &graphReader{job: j, g: g, ends: j.addSource(g.ends), lone: j.addSource(g.lone), lanes: make([]arcLane, j.budget.Threads)}
	r.spilledBefore = r.spilled()
	for i := 0; i < len(r.lanes) && g.numbers != nil; i++ {
		r.lanes[i].draft = &draft{most: int(j.eighth) / len(r.lanes) / (8 * bitmapPageWords)}
	}
	for _, read := range sources {
		r.firstFile = len(j.sources)
		reports, err := read(j.ctx, j.reader, r.add)
		if err != nil {
			return err
		}
		g.rows += j.addFiles(g.flag, reports, source{})
		for _, s := range j.sources[r.firstFile:] {
			if !g.tagged {
				s.file.Matched = s.file.Rows
			}
		}
	}
	for i := 0; i < len(r.lanes) && g.numbers != nil; i++ {
		g.numbers.merge(r.lanes[i].draft)
	}
	if r.dictionary == nil {
		return nil
	}
	r.dictionary.release()
	return r.endEpoch()
}

func (r *graphReader) add(worker int, batch *format.Arcs) error {
	r.exclusive.RLock()
	defer r.exclusive.RUnlock()
	s := &r.scribes[worker]
	s.value = appendMention(s.value[:0], r.lone, 0)
	for i := range batch.Lone.Refs {
		s.key = batch.Lone.AppendKey(s.key[:0], i)
		if err := r.mentions.Add(worker, s.key, s.value); err != nil {
			return err
		}
	}
	for from := 0; from < batch.Len(); from += arcsAtOnce {
		end := min(from+arcsAtOnce, batch.Len())
		part := *batch
		part.Ends.Refs, part.Weights = batch.Ends.Refs[2*from:2*end], batch.Weights[min(from, len(batch.Weights)):min(end, len(batch.Weights))]
		add := r.addNamed
		if r.g.numbers != nil && !r.textOnly && r.g.numbers.add(r.lanes[worker].draft, part.Ends.Refs) {
			add = r.addNumbered
		}
		if err := add(worker, &part); err != nil {
			return err
		}
	}
	return r.checkSpills()
}

func (r *graphReader) addNumbered(worker int, batch *format.Arcs) error {
	l, ends := &r.lanes[worker], batch.Ends.Refs
	l.keys = arcKeys(l.keys, ends, batch.Undirected)
	return r.g.direct.add(worker, l.keys, batch.Weights)
}

func (r *graphReader) addNamed(worker int, batch *format.Arcs) error {
	l := &r.lanes[worker]
	var ids [lookups]uint32
	for from := 0; from < batch.Len(); {
		end := min(from+lookups/2, batch.Len())
		names := name.List{Refs: batch.Ends.Refs[2*from : 2*end], Text: batch.Ends.Text}
		if err := r.resolve(worker, &names, ids[:names.Len()]); err != nil {
			return err
		}
		if l.undirected != batch.Undirected || len(l.ends) >= 2*blockArcs {
			if err := r.spoolLane(l); err != nil {
				return err
			}
			l.undirected = batch.Undirected
		}
		if r.g.tagged {
			for range end - from {
				l.weights = append(l.weights, curve.Weight(r.firstFile+batch.Index))
			}
		} else if len(batch.Weights) > 0 {
			l.padWeights()
			l.weights = append(l.weights, batch.Weights[from:end]...)
		}
		l.ends, from = append(l.ends, ids[:names.Len()]...), end
	}
	return nil
}

// resolve gives names their provisional ids, and makes mentions of those that are
// new to the epoch. Its slots are the next to be reserved.
func (r *graphReader) resolve(worker int, names *name.List, ids []uint32) (err error) {
	var places [lookups]uint8
	added, ok := places[:0], false
	for !ok && err == nil {
		if r.dictionary != nil {
			added, ok = r.dictionary.resolve(names, ids, added)
		}
		if !ok {
			err = r.makeRoom()
		}
	}
	for s := &r.scribes[worker]; len(added) > 0 && err == nil; added = added[1:] {
		s.key, s.value = names.AppendKey(s.key[:0], int(added[0])), appendMention(s.value[:0], r.ends, r.slots.size+uint64(ids[added[0]]))
		err = r.mentions.Add(worker, s.key, s.value)
	}
	return err
}

func (l *arcLane) padWeights() {
	for len(l.weights) < len(l.ends)/2 {
		l.weights = append(l.weights, curve.One)
	}
}

func (r *graphReader) spoolLane(l *arcLane) (err error) {
	if len(l.ends) == 0 {
		return nil
	}
	b := arcBlock{arcs: int32(len(l.ends) / 2), weighted: len(l.weights) > 0, undirected: l.undirected}
	if b.weighted {
		l.padWeights()
	}
	b.offset, err = r.spool.append(raw.Bytes(l.ends), raw.Bytes(l.weights))
	l.ends, l.weights = l.ends[:0], l.weights[:0]
	r.noting.Lock()
	defer r.noting.Unlock()
	r.blocks = append(r.blocks, b)
	return err
}

// makeRoom makes, grows or empties the dictionary, unless another worker has just
// done so. The caller holds exclusive for reading, and loses it meanwhile.
func (r *graphReader) makeRoom() error {
	seen := r.reshaped
	r.exclusive.RUnlock()
	defer r.exclusive.RLock()
	r.exclusive.Lock()
	defer r.exclusive.Unlock()
	if r.reshaped != seen {
		return nil
	}
	r.reshaped++
	if r.dictionary == nil {
		r.dictionary = newDictionary(3 * r.eighth)
		if r.links != nil {
			return r.links.direct.limit(r.eighth)
		}
		return nil
	}
	if large := int64(len(r.dictionary.cells))*cellBytes > r.eighth/4; large && (r.links == nil || r.links.numbers.used == 0) {
		r.textOnly, r.dictionary.limit = true, 6*r.eighth
	}
	if r.dictionary.grow() {
		return nil
	}
	defer r.dictionary.reset()
	return r.endEpoch()
}

// endEpoch spools the arcs that use the dictionary's ids, and reserves their slots.
func (r *graphReader) endEpoch() error {
	for i := range r.lanes {
		if err := r.spoolLane(&r.lanes[i]); err != nil {
			return err
		}
	}
	names := r.dictionary.names
	r.g.epochs, r.blocks = append(r.g.epochs, epoch{slot: r.slots.reserve(names), names: names, blocks: r.blocks}), nil
	return nil
}

// newLinks returns the graph for --edges, which alone has the path for numbers.
func (j *job) newLinks() *graph {
	g := newGraph("edges", byLinks, byLinksFile)
	g.numbers, g.direct = &bitmap{spare: j.eighth}, j.newArcSorter(4*j.eighth)
	return g
}

func newGraph(flag string, ends, lone store.Inputs) *graph {
	return &graph{flag: flag, ends: source{role: asEnd, names: ends}, lone: source{role: asNode, names: lone}}
}
