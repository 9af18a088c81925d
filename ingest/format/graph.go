package format

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// graphFormat is one way to write a graph down.
type graphFormat struct {
	name   string
	detect func(*graphFile) bool // nil if the content never tells
	open   func(*graphFile) (table.Parser, error)
	binary bool
}

// graphFormats are tried in order, and the last takes whatever is left.
var graphFormats = []graphFormat{
	{name: "bv", detect: isBV, open: openBV, binary: true},
	{name: "mtx", detect: isMatrixMarket, open: openMatrixMarket},
	{name: "konect", detect: isKONECT, open: openKONECT},
	{name: "webspam", detect: isArrowList, open: openArrowList},
	{name: "webgraph", detect: isCountedList, open: openCountedList},
	{name: "adjacency", detect: isColonList, open: openAdjacency},
	{name: "snap", detect: isSNAP, open: openSNAP},
	{name: "edges", detect: func(*graphFile) bool { return true }, open: openEdges},
}

// GraphFormats returns the values of Options.Format.
func GraphFormats() (names []string) {
	for _, f := range graphFormats {
		names = append(names, f.name)
	}
	return names
}

// graphFile is a file of arcs.
type graphFile struct {
	*file
	undirected bool
	recrawled  bool // a source may stand alone in an edge list
	batches    perWorker[Arcs]
	emit       func(int, *Arcs) error
}

// Arcs reads a graph.
func (r *Reader) Arcs(ctx context.Context, sources []string, emit func(worker int, batch *Arcs) error) ([]Report, error) {
	return r.readGraph(ctx, sources, graphFile{emit: emit})
}

// Recrawled is Arcs, where a line with only a source gives a Lone node.
func (r *Reader) Recrawled(ctx context.Context, sources []string, emit func(worker int, batch *Arcs) error) ([]Report, error) {
	return r.readGraph(ctx, sources, graphFile{emit: emit, recrawled: true})
}

func (r *Reader) readGraph(ctx context.Context, sources []string, shared graphFile) ([]Report, error) {
	shared.batches, shared.undirected = make(perWorker[Arcs], r.threads), r.options.Undirected
	sources = slices.Clone(sources)
	for i, source := range sources {
		sources[i] = bvSource(source)
	}
	return r.read(ctx, "edges", sources, func(f *file) (table.Parser, error) {
		g := shared
		g.file = f
		return g.open()
	})
}

func (g *graphFile) open() (table.Parser, error) {
	choose := func(binary bool) int {
		return slices.IndexFunc(graphFormats, func(f graphFormat) bool {
			return f.binary == binary && (f.name == g.options.Format || g.options.Format == "" && f.detect != nil && f.detect(g))
		})
	}
	i := choose(true)
	if i < 0 {
		err := g.begin()
		if strings.HasSuffix(g.Path, ".graph") && !utf8.Valid(g.sample) {
			return table.Parser{}, g.Errorf(0, "the file is not text; a BV graph needs %s beside it", g.propertiesPath())
		}
		if err != nil || len(g.sample) == 0 {
			return table.Parser{}, err
		}
		if i = choose(false); g.Columns != nil {
			return openEdges(g)
		}
	}
	parser, err := graphFormats[i].open(g)
	if i < len(graphFormats)-1 { // an edge list is reported by its kind of table
		g.Format = graphFormats[i].name
	}
	return parser, err
}

// batch returns a worker's batch, empty.
func (g *graphFile) batch(worker int) *Arcs {
	a := g.batches.of(worker)
	a.Ends.Reset()
	a.Lone.Reset()
	a.Origin, a.Weights, a.Undirected = g.origin(a.Origin), a.Weights[:0], g.undirected
	return a
}

func (g *graphFile) deliver(worker int, a *Arcs, rows *table.Rows) error {
	if len(a.Weights) > 0 {
		a.padWeights(a.Len())
	}
	return deliver(g.emit, worker, a, a.Len()+a.Lone.Len(), rows)
}

// addArc appends an arc, or nothing if it fails.
func (a *Arcs) addArc(rules name.Rules, src, dst []byte, w curve.Weight) error {
	if err := addName(&a.Ends, rules, src); err != nil {
		return err
	}
	if err := addName(&a.Ends, rules, dst); err != nil {
		a.Ends.Refs = a.Ends.Refs[:len(a.Ends.Refs)-1]
		return err
	}
	a.weighLast(w)
	return nil
}

// weighLast gives the last arc its weight. Weights stays short while arcs weigh one.
func (a *Arcs) weighLast(w curve.Weight) {
	if w != curve.One {
		a.padWeights(a.Len() - 1)
		a.Weights = append(a.Weights, w)
	}
}

func (a *Arcs) padWeights(n int) {
	for len(a.Weights) < n {
		a.Weights = append(a.Weights, curve.One)
	}
}

// truncate drops all but the first n arcs.
func (a *Arcs) truncate(n int) {
	a.Ends.Refs, a.Weights = a.Ends.Refs[:2*n], a.Weights[:min(n, len(a.Weights))]
}
