package ingest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kith.example/kith.git/ingest/crawl"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

// Options holds what Load and Update share. Inputs are files, globs, folders or "-".
type Options struct {
	Labels, Priors, Features []string
	Reading                  format.Options
	// AllowUnmatched accepts a file most of whose nodes are not in the graph.
	AllowUnmatched bool
	// MaxShrink is the share of its nodes or arcs that the store may lose. Accept lifts it.
	MaxShrink float64
	Accept    bool
	// Approve, if set, sees what the store would hold, and may refuse it.
	Approve func(*store.Snapshot) error
}

// Inputs is what Load reads. Each kind that is given replaces that kind in the store.
type Inputs struct {
	Options
	Edges, Names []string
	Lists        []string // each CLASS=FILE
	EdgeTypes    []string // each NAME=FILE
	// CoCitation, if not nil, links the nodes that one source links to, unless it
	// has more out-links than this. The store remembers it, and 0 turns it off.
	CoCitation *int
	// Crawl holds folders of extracted pages, which give both links and features.
	Crawl     []string
	RankPages crawl.Ranker
	// MoreEdges and MoreFeatures are read as if they were further files of those kinds.
	MoreEdges    []ArcSource
	MoreFeatures []FeatureSource
}

// Empty reports whether there is nothing to load.
func (in *Inputs) Empty() bool {
	return in.replaced() == 0 && len(in.Lists) == 0 && in.CoCitation == nil
}

func (in *Inputs) replaced() (kinds store.Inputs) {
	for kind, sources := range map[store.Inputs]int{
		byLinks | byLinksFile: len(in.Edges) + len(in.MoreEdges) + len(in.Crawl),
		byTypes | byTypesFile: len(in.EdgeTypes),
		byNames:               len(in.Names),
		byLabels:              len(in.Labels),
		byPriors:              len(in.Priors),
		byFeatures:            len(in.Features) + len(in.MoreFeatures),
	} {
		if sources > 0 {
			kinds |= kind
		}
	}
	return kinds
}

// Load reads inputs into a store, as one transaction.
func Load(ctx context.Context, b budget.Budget, s *store.Store, in Inputs) (*Summary, error) {
	if len(in.Crawl) > 0 {
		hosts, err := in.foldCrawl(ctx, b)
		if err != nil {
			return nil, err
		}
		defer hosts.Close()
	}
	tx := s.Begin(ctx)
	defer tx.Abort()
	l := &loader{job: newJob(ctx, b, tx, s.Snapshot(), new(Summary)), in: in}
	defer l.close()
	l.options, l.replaced = in.Options, in.replaced()
	l.renumber = l.replaced&(byLinks|byNames) != 0 || l.old.IDs() == 0
	tx.SetNote(lastBatchNote, nil)
	err := steps(
		l.checkUsage, func() error { return checkDisk(s.TempDir(), in.Edges) },
		l.read, l.carry, l.numberAndLink,
		l.lend, l.checkJoins, l.assume, l.leaveOutAnswers, l.compact, l.commit,
	)
	if err != nil {
		return nil, err
	}
	return l.summary, nil
}

// foldCrawl runs before the job, so that each has the whole budget.
func (in *Inputs) foldCrawl(ctx context.Context, b budget.Budget) (*crawl.Hosts, error) {
	// Folding may take hours, so a mistyped name has to show first.
	for _, source := range slices.Concat(in.Edges, in.Names, in.Labels, in.Priors, in.Features) {
		if _, err := table.Expand(source); err != nil {
			return nil, err
		}
	}
	hosts, err := crawl.Fold(ctx, b, in.Crawl, crawl.FoldOptions{Names: in.Reading.Names, Rank: in.RankPages})
	if err != nil {
		return nil, err
	}
	if in.MoreEdges = append(in.MoreEdges, hosts.Arcs); hosts.HasFeatures() {
		in.MoreFeatures = append(in.MoreFeatures, hosts.Features)
	}
	return hosts, nil
}

// loader is a job that replaces whole kinds of input.
type loader struct {
	*job
	in                   Inputs
	listFiles, typeFiles map[string][]string
	types                map[string]*graph
}

// byName groups flag values of the form NAME=FILE.
func byName(flag, what string, values []string) (map[string][]string, error) {
	files := map[string][]string{}
	for _, value := range values {
		group, file, _ := strings.Cut(value, "=")
		if group = strings.TrimSpace(group); group == "" || file == "" {
			return nil, fault.Usage.Errorf("--%s %s: want %s=FILE", flag, value, what)
		}
		files[group] = append(files[group], file)
	}
	return files, nil
}

func (l *loader) checkUsage() (err error) {
	if l.in.Empty() && len(l.in.Reading.MapClass)+len(l.in.Reading.Classes) == 0 {
		return fault.Usage.Errorf("nothing to load; give --edges, --labels or another input")
	}
	if l.listFiles, err = byName("list", "CLASS", l.in.Lists); err != nil {
		return err
	}
	if l.typeFiles, err = byName("edge-type", "NAME", l.in.EdgeTypes); err != nil {
		return err
	}
	switch hubs := l.in.CoCitation; {
	case l.typeFiles[store.Links] != nil || l.typeFiles[coCitationLayer] != nil:
		return fault.Usage.Errorf("--edge-type: the names %s and %s are taken", store.Links, coCitationLayer)
	case len(l.typeFiles) > store.MaxLayers-2:
		return fault.Usage.Errorf("--edge-type: %d types where a store holds %d", len(l.typeFiles), store.MaxLayers-2)
	case hubs != nil && (*hubs < 0 || *hubs == 1 || *hubs > mostCoCited):
		return fault.Usage.Errorf("--co-citation %d: want 2 to %d out-links, or 0 for none", *hubs, mostCoCited)
	}
	return nil
}

// read takes the graph last, so that a mistake in a small file shows at once.
func (l *loader) read() error {
	return l.reading(
		func() error { return l.readNames(l.in.Names) },
		func() error { return l.readLists(l.listFiles) },
		func() error { return l.readRows(l.in.MoreFeatures) },
		l.settleClasses, l.readGraphs,
	)
}

func (l *loader) readGraphs() error {
	if l.replaced&byLinks != 0 {
		l.links = l.newLinks()
		if err := l.readWhole(l.links, append(arcFiles(l.in.Edges), l.in.MoreEdges...)); err != nil {
			return err
		}
	}
	l.types = map[string]*graph{}
	for _, layer := range slices.Sorted(maps.Keys(l.typeFiles)) {
		l.types[layer] = newGraph("edge-type "+layer, byTypes, byTypesFile)
		if err := l.readWhole(l.types[layer], arcFiles(l.typeFiles[layer])); err != nil {
			return err
		}
	}
	return nil
}

// readWhole reads a graph that replaces a layer.
func (l *loader) readWhole(g *graph, sources []ArcSource) error {
	first := len(l.files)
	if err := l.readGraph(g, sources); err != nil {
		return err
	}
	if len(g.epochs) == 0 && (g.numbers == nil || g.numbers.used == 0) {
		return emptyInput(l.files[first:], "arcs")
	}
	return nil
}

func (l *loader) numberAndLink() error {
	g := l.links
	if g == nil {
		return steps(l.number, l.linkOthers)
	}
	// The numbers from 0 up without a gap come before all other names, so they are
	// their own ids. Their arcs can be sorted beside the walk, which takes one core.
	if size := g.numbers.seal(); len(g.epochs) > 0 || l.hasNames() || g.numbers.next(name.Ref(size)) != noNumber {
		return steps(l.number, func() error { return l.writeLayer(store.Links, g) }, l.linkOthers)
	}
	stage := progress.Start(l.ctx, "sorting "+store.Links, g.rows)
	defer stage.End()
	if err := l.together(l.number, func() error { return l.writeArcs(store.Links, g.direct, stage) }); err != nil {
		return err
	}
	stage.End()
	return l.linkOthers()
}

// linkOthers writes the layers other than new links.
func (l *loader) linkOthers() error {
	for _, layer := range typeLayers(l.old) {
		if l.replaced&byTypes != 0 && l.types[layer] == nil {
			if err := l.tx.WriteEdges(layer).Close(); err != nil {
				return err
			}
		}
	}
	for _, layer := range slices.Sorted(maps.Keys(l.types)) {
		if err := l.writeLayer(layer, l.types[layer]); err != nil {
			return err
		}
	}
	if err := l.carryLayers(); err != nil {
		return err
	}
	switch {
	case l.in.CoCitation != nil:
		setNote(l.tx, coCitationNote, *l.in.CoCitation)
		return l.coCite(*l.in.CoCitation)
	case l.renumber:
		return l.coCite(noteOf[int](l.old, coCitationNote))
	}
	return nil
}

// typeLayers returns the layers that --edge-type made.
func typeLayers(s *store.Snapshot) []string {
	return slices.DeleteFunc(s.Layers(), func(layer string) bool { return layer == store.Links || layer == coCitationLayer })
}
