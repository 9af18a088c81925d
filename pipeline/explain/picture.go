package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"kith.example/kith.git/eval/report"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/store"
)

const (
	// mostLinks is as many as one picture can show.
	mostLinks = 700
	// mostHosts bounds the labelled hosts that links are looked for among.
	mostHosts = 1 << 18
)

type host struct {
	hash  uint64
	id    uint32
	class store.Class
}

// heavyLink joins two labelled hosts; that of the higher hash comes first.
type heavyLink struct {
	weight curve.Weight // of both arcs
	ends   [2]host
}

// heavier settles ties by the hosts' hashes. Of links that weigh the same it
// thus takes all among some hosts, which hang together as scattered links would not.
func heavier(a, b heavyLink) int {
	return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.ends[0].hash, b.ends[0].hash), cmp.Compare(a.ends[1].hash, b.ends[1].hash))
}

// least keeps the first n of the items that it is offered, in bounded memory.
type least[T any] struct {
	n       int
	compare func(a, b T) int
	items   []T
	offered int64
	full    bool // the first n items are sorted
}

func (l *least[T]) offer(item T) {
	if l.offered++; l.full && l.compare(item, l.items[l.n-1]) > 0 {
		return
	}
	if l.items = append(l.items, item); len(l.items) == l.n+l.n/2 {
		l.sorted()
		l.full = true
	}
}

func (l *least[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	l.items = l.items[:min(len(l.items), l.n)]
	return l.items
}

// HeavyLinks returns the picture of the labelled hosts that the heaviest links join.
func HeavyLinks(ctx context.Context, s *store.Snapshot) (*report.Picture, error) {
	labelled, err := labelledHosts(ctx, s)
	if err != nil {
		return nil, err
	}
	links, err := linksAmong(ctx, s, labelled.sorted())
	if err != nil || links.offered == 0 {
		return &report.Picture{}, err
	}
	var (
		p      report.Picture
		shown  []host
		places = map[uint32]int{}
	)
	for _, link := range links.sorted() {
		for _, end := range link.ends {
			if _, known := places[end.id]; !known {
				places[end.id], shown = len(shown), append(shown, end)
			}
		}
		p.Links = append(p.Links, [2]int{places[link.ends[0].id], places[link.ends[1].id]})
	}
	p.Caption = fmt.Sprintf("All %d links between labelled hosts.", links.offered)
	if links.offered > mostLinks {
		lightest := float64(links.items[mostLinks-1].weight) / float64(curve.One)
		p.Caption = fmt.Sprintf("The heaviest %d of %d links between labelled hosts; each weighs %g or more, counting both ways.", mostLinks, links.offered, lightest)
	}
	if labelled.offered > mostHosts {
		p.Caption = fmt.Sprintf("From a sample of %d of the %d labelled hosts. %s", mostHosts, labelled.offered, p.Caption)
	}
	p.Hosts = make([]report.Host, len(shown))
	ids := slices.Sorted(maps.Keys(places))
	return &p, s.PickNames(ids, func(i int, names *name.List, at int) {
		place := places[ids[i]]
		p.Hosts[place] = report.Host{Name: names.At(at), Label: s.Classes()[shown[place].class]}
	})
}

func labelledHosts(ctx context.Context, s *store.Snapshot) (*least[host], error) {
	const step = 1 << 16
	var (
		hosts   = &least[host]{n: mostHosts, compare: func(a, b host) int { return cmp.Compare(a.hash, b.hash) }}
		classes = make([]store.Class, step)
		sources = make([]store.Source, step)
		ids     []uint32
	)
	for first := 0; first < s.IDs(); first += step {
		if err := cmp.Or(ctx.Err(), s.Labels(uint32(first), classes, sources)); err != nil {
			return nil, err
		}
		ids = ids[:0]
		for v, class := range classes {
			if class >= 0 {
				ids = append(ids, uint32(first+v))
			}
		}
		if err := s.PickNames(ids, func(i int, names *name.List, at int) {
			hosts.offer(host{names.Hash(at), ids[i], classes[int(ids[i])-first]})
		}); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func linksAmong(ctx context.Context, s *store.Snapshot, hosts []host) (*least[heavyLink], error) {
	links := &least[heavyLink]{n: mostLinks, compare: heavier}
	edges, err := s.Layer(store.Links)
	if err != nil || len(hosts) == 0 {
		return links, err
	}
	stage := progress.Start(ctx, "find heavy links", int64(edges.Parts()))
	defer stage.End()
	// Most edges end at no such host, which a table of the ids' low bits tells at once.
	const low = 1<<22 - 1
	likely := make([]bool, low+1)
	for _, h := range hosts {
		likely[h.id&low] = true
	}
	slices.SortFunc(hosts, func(a, b host) int { return cmp.Compare(a.id, b.id) })
	find := func(id uint32) (int, bool) {
		return sort.Find(len(hosts), func(i int) int { return cmp.Compare(id, hosts[i].id) })
	}
	var batch curve.Batch
	for part := range edges.Parts() {
		if err := cmp.Or(ctx.Err(), edges.Read(part, &batch)); err != nil {
			return nil, err
		}
		for i, key := range batch.Keys {
			lo, hi := key.Ends()
			if lo == hi || !likely[lo&low] || !likely[hi&low] {
				continue
			}
			u, hasLo := find(lo)
			v, hasHi := find(hi)
			if !hasLo || !hasHi {
				continue
			}
			if hosts[u].hash < hosts[v].hash {
				u, v = v, u
			}
			weights := batch.WeightsOf(i)
			links.offer(heavyLink{weights[0] + weights[1], [2]host{hosts[u], hosts[v]}})
		}
		stage.Add(1)
	}
	return links, nil
}
