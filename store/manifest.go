package store

import (
	"encoding/json"
	"maps"
	"slices"
)

// manifest says what a store holds.
type manifest struct {
	Inputs    contents  `json:"inputs"`
	Published *contents `json:"published,omitempty"` // the inputs of the last published run
	Runs      []keptRun `json:"runs,omitempty"`
	LastRun   int       `json:"last_run,omitempty"`
}

// contents is one state of the inputs. Copies share their slices, so a slice is
// replaced and never edited.
type contents struct {
	Segments []set                      `json:"segments,omitempty"`
	Layers   map[string]layer           `json:"layers,omitempty"`
	Columns  map[Column][]columnSet     `json:"columns,omitempty"`
	Blobs    map[string]set             `json:"blobs,omitempty"`
	Notes    map[string]json.RawMessage `json:"notes,omitempty"`
	Classes  []string                   `json:"classes,omitempty"`
	Schema   Schema                     `json:"schema"`
	Batches  []string                   `json:"batches,omitempty"`
	Nodes    NodeCounts                 `json:"nodes"`
}

type layer struct {
	Sets   []set     `json:"sets"`
	Counts edgeTally `json:"counts"`
}

type columnSet struct {
	set
	// Classes is the class list that the rows were written under, in today's spellings.
	// A class that has been dropped since is "".
	Classes []string `json:"classes,omitempty"`
}

// EdgeCounts counts the edges of one layer, or of all.
type EdgeCounts struct {
	Edges    int64 `json:"edges"`    // linked pairs, loops included
	Arcs     int64 `json:"arcs"`     // distinct arcs, loops included
	Loops    int64 `json:"loops"`    // arcs from a node to itself
	Weighted bool  `json:"weighted"` // some arc does not weigh curve.One
}

// NodeCounts counts the nodes that live. Its slices go by class.
type NodeCounts struct {
	Nodes      int64   `json:"nodes"`
	Given      []int64 `json:"given"`       // checked labels
	Assumed    []int64 `json:"assumed"`     // assumed labels on nodes with no checked one
	HardPriors []int64 `json:"hard_priors"` // priors that name a class
	SoftPriors int64   `json:"soft_priors"` // priors that give probabilities
}

// Counts sums up a snapshot.
type Counts struct {
	IDs int // node ids in use, the dead included
	NodeCounts
	EdgeCounts // of all layers together
}

// Schema describes the features.
type Schema struct {
	// Dense lists the columns that each row has a value for. An update may append
	// columns and categories; older rows read as missing there.
	Dense []Feature `json:"dense,omitempty"`
	// Sparse is the number of further, numbered columns that are zero unless a row lists them.
	Sparse int `json:"sparse,omitempty"`
}

// Feature is one dense column.
type Feature struct {
	Name string `json:"name"`
	// Categories is empty for a number. Otherwise a value is an index into it.
	Categories []string `json:"categories,omitempty"`
}

func (c contents) clone() contents {
	c.Layers, c.Columns = cloneMap(c.Layers), cloneMap(c.Columns)
	c.Blobs, c.Notes = cloneMap(c.Blobs), cloneMap(c.Notes)
	return c
}

// cloneMap differs from maps.Clone in that its result is never nil.
func cloneMap[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}

// stacked returns a new slice, because older contents share the given one.
func stacked[T any](stack []T, top T) []T { return append(slices.Clip(stack), top) }

func (c *contents) sets() []set {
	sets := slices.AppendSeq(slices.Clone(c.Segments), maps.Values(c.Blobs))
	for _, l := range c.Layers {
		sets = append(sets, l.Sets...)
	}
	for _, column := range c.Columns {
		sets = append(sets, plainSets(column)...)
	}
	return sets
}

func plainSets(column []columnSet) []set {
	sets := make([]set, len(column))
	for i, s := range column {
		sets[i] = s.set
	}
	return sets
}

// sets returns every set that the manifest names, by number.
func (m *manifest) sets() map[uint64]set {
	all := m.Inputs.sets()
	if m.Published != nil {
		all = append(all, m.Published.sets()...)
	}
	for _, run := range m.Runs {
		all = append(all, run.Contents.sets()...)
	}
	sets := make(map[uint64]set, len(all))
	for _, s := range all {
		sets[s.ID] = s
	}
	return sets
}

func itemsOf(sets []set) (items int64) {
	for _, s := range sets {
		items += s.Items
	}
	return items
}
