package explain

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// Links sums up a node's links of one type.
type Links struct {
	// Type is as the model has it, such as "out" or "covisit:mutual:heavy".
	Type         string           `json:"type"`
	Count        int64            `json:"count"`
	Labels       map[string]int64 `json:"labels"` // of the neighbours
	Contribution *float64         `json:"contribution,omitempty"`
}

// Neighbour is the other end of one link.
type Neighbour struct {
	Node string `json:"node"`
	// Direction is "out" if the node links to this neighbour, "in" or "mutual".
	Direction    string   `json:"direction"`
	Type         string   `json:"type"`
	Label        string   `json:"label"`
	Source       string   `json:"source"`
	Probability  float32  `json:"probability"` // of that label
	Contribution *float64 `json:"contribution,omitempty"`
}

// fixedOne is the unit of what links add. Sums of integers do not depend on the order of ids.
const fixedOne = 1 << 32

// link is an edge as the subject sees it.
type link struct {
	id     uint32
	kind   shard.Type
	label  store.Class
	source propagate.Source
	// score ranks it by its magnitude: what it adds, or without a replay how sure its neighbour is.
	score int64
	key   []byte // of the neighbour's name
	name  string
}

func stronger(a, b link) int { return cmp.Compare(max(b.score, -b.score), max(a.score, -a.score)) }

// surveyor goes through a node's links a batch at a time, so a hub takes no more memory than another node.
type surveyor struct {
	run       *history.Run
	replay    *propagate.Replay // may be nil
	top       int
	strongest []link
	byType    map[shard.Type]*tally
}

type tally struct {
	score  int64
	labels map[store.Class]int64
}

// survey fills in the links and the strongest neighbours.
func (s *subject) survey(ctx context.Context, replay *propagate.Replay, top int) error {
	v, width := &surveyor{run: s.run, replay: replay, top: top, byType: map[shard.Type]*tally{}}, len(s.p)
	if replay != nil {
		width = replay.Width()
	}
	const batchCells, batchLinks = 1 << 21, 1 << 17
	if err := eachLink(ctx, s.run.Inputs, s.id, min(batchCells/width, batchLinks), v.take); err != nil {
		return err
	}
	classes, layers := s.run.Record.Classes, s.run.Inputs.Layers()
	contribution := func(score int64) *float64 {
		if replay == nil {
			return nil
		}
		return new(float64(score) / fixedOne)
	}
	for _, kind := range slices.Sorted(maps.Keys(v.byType)) {
		links := Links{Type: propagate.TypeName(layers, kind), Labels: map[string]int64{}, Contribution: contribution(v.byType[kind].score)}
		for label, n := range v.byType[kind].labels {
			links.Labels[history.ClassName(classes, label)], links.Count = n, links.Count+n
		}
		s.Links = append(s.Links, links)
	}
	ids := idsOf(v.strongest)
	slices.Sort(ids)
	p, err := s.run.PickProbabilities(ids)
	for _, l := range v.strongest {
		row, _ := slices.BinarySearch(ids, l.id)
		s.Neighbours = append(s.Neighbours, Neighbour{
			l.name, l.kind.Direction().String(), propagate.TypeName(layers, l.kind), history.ClassName(classes, l.label), l.source.String(),
			chanceOf(p[row*len(classes):][:len(classes)], l.label), contribution(l.score),
		})
	}
	return err
}

// chanceOf returns the probability of a label, or without one the highest.
func chanceOf(p []float32, label store.Class) float32 {
	if label < 0 {
		return slices.Max(p)
	}
	return p[label]
}

// eachLink passes visit a node's links, up to so many at a time. Loops carry no message, and are left out.
func eachLink(ctx context.Context, s *store.Snapshot, node uint32, most int, visit func([]link) error) error {
	edges, err := s.Edges()
	if err != nil {
		return err
	}
	var (
		batch curve.Batch
		links []link
		types []shard.Type
	)
	for _, part := range edges.Touching(node) {
		if err := cmp.Or(ctx.Err(), edges.Read(part, &batch)); err != nil {
			return err
		}
		types = shard.LowTypes(types, &batch)
		for i, key := range batch.Keys {
			if lo, hi := key.Low(); lo != uint16(node) && hi != uint16(node) {
				continue
			}
			switch lo, hi := key.Ends(); {
			case lo == hi:
			case lo == node:
				links = append(links, link{id: hi, kind: types[i]})
			case hi == node:
				links = append(links, link{id: lo, kind: types[i].Mirror()})
			}
			if len(links) == most {
				if err := visit(links); err != nil {
					return err
				}
				links = links[:0]
			}
		}
	}
	return visit(links)
}

func idsOf(links []link) []uint32 {
	ids := make([]uint32, len(links))
	for i, l := range links {
		ids[i] = l.id
	}
	return ids
}

// take scores some links, whose neighbours rise as the curve has them.
func (v *surveyor) take(links []link) error {
	var (
		ids     = idsOf(links)
		reading errgroup.Group
		rows    []float32
	)
	reading.Go(func() (err error) {
		if v.replay == nil {
			rows, err = v.run.PickProbabilities(ids)
		} else {
			rows, err = v.run.PickTrace(v.replay.Transcript, ids)
		}
		return err
	})
	labels, sources, err := v.run.PickLabels(ids)
	if err := cmp.Or(reading.Wait(), err); err != nil {
		return err
	}
	for i := range links {
		l, width := &links[i], len(rows)/len(links)
		l.label, l.source = labels[i], sources[i]
		if row := rows[i*width:][:width]; v.replay != nil {
			l.score = int64(math.Round(v.replay.Link(l.kind, row) * fixedOne))
		} else if l.score = int64(chanceOf(row, l.label) * fixedOne); l.source == propagate.FromGiven {
			l.score++
		}
		t := v.byType[l.kind]
		if t == nil {
			t = &tally{labels: map[store.Class]int64{}}
			v.byType[l.kind] = t
		}
		t.score += l.score
		t.labels[l.label]++
	}
	return v.keepStrongest(links)
}

// keepStrongest reads the names only of the links that may be kept. Names settle ties.
func (v *surveyor) keepStrongest(links []link) error {
	if v.top == 0 {
		return nil
	}
	if len(links) > v.top {
		strengths := make([]int64, len(links))
		for i, l := range links {
			strengths[i] = max(l.score, -l.score)
		}
		slices.Sort(strengths)
		least := link{score: strengths[len(links)-v.top]}
		links = slices.DeleteFunc(links, func(l link) bool { return stronger(least, l) < 0 })
	}
	order := func(a, b link) int {
		return cmp.Or(stronger(a, b), bytes.Compare(a.key, b.key), cmp.Compare(a.kind, b.kind))
	}
	var key []byte
	return v.run.Nodes.PickNames(idsOf(links), func(i int, names *name.List, at int) {
		l := links[i]
		key = names.AppendKey(key[:0], at)
		l.key = key
		if place, _ := slices.BinarySearchFunc(v.strongest, l, order); place < v.top {
			l.key, l.name = bytes.Clone(key), names.At(at)
			v.strongest = slices.Insert(v.strongest, place, l)[:min(len(v.strongest)+1, v.top)]
		}
	})
}
