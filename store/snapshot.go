package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// Snapshot is an unchanging view of a store. It is safe for concurrent use, and
// the slices that it returns must not be edited.
//
// Methods that take a first id and slices fill those for the ids from first up.
// Each call decodes the chunks that it touches, of up to 8,192 nodes each, so
// ask for long ranges.
type Snapshot struct {
	from     source
	manifest *manifest
	contents contents
	marks    sync.Map // by set number
}

func newSnapshot(from source, m *manifest, c contents) *Snapshot {
	return &Snapshot{from: from, manifest: m, contents: c}
}

func (s *Snapshot) marksOf(of set) ([]uint64, error) {
	read, ok := s.marks.Load(of.ID)
	if !ok {
		read, _ = s.marks.LoadOrStore(of.ID, sync.OnceValues(func() ([]uint64, error) { return readMarks(s.from, of) }))
	}
	return read.(func() ([]uint64, error))()
}

// IDs returns the number of node ids in use, the dead included.
func (s *Snapshot) IDs() int { return int(itemsOf(s.contents.Segments)) }

// Counts returns how many nodes, arcs, labels and priors there are.
func (s *Snapshot) Counts() Counts {
	var all edgeTally
	for _, l := range s.contents.Layers {
		all.add(l.Counts, 1)
	}
	return Counts{s.IDs(), s.contents.Nodes, all.counts()}
}

// Classes returns the classes, sorted and as printed. A class's number is its index.
func (s *Snapshot) Classes() []string { return s.contents.Classes }

// Schema describes the features.
func (s *Snapshot) Schema() Schema { return s.contents.Schema }

// Note returns what Tx.SetNote kept under a key, or nil.
func (s *Snapshot) Note(key string) json.RawMessage { return s.contents.Notes[key] }

// HasBatch reports whether an update with this batch id has been applied.
func (s *Snapshot) HasBatch(id string) bool { return slices.Contains(s.contents.Batches, id) }

// Size returns the bytes that the inputs, the kept runs and the inputs to roll back to take together.
func (s *Snapshot) Size() (bytes int64) {
	for _, set := range s.manifest.sets() {
		bytes += set.Bytes
	}
	return bytes
}

// Crowded reports whether the nodes should be numbered afresh, after Tx.Reset:
// a tenth of the ids are dead or out of order, or the names lie in many segments.
// Commit keeps the overlays of edges and columns small by itself.
func (s *Snapshot) Crowded() bool {
	const maxSegments = 64
	segments, ids := s.contents.Segments, int64(s.IDs())
	return len(segments) > maxSegments || len(segments) > 0 && (ids-s.contents.Nodes.Nodes+itemsOf(segments[1:]))*foldShare > ids
}

// Extends reports whether every id of an older snapshot stands for the same name in this one.
func (s *Snapshot) Extends(older *Snapshot) bool {
	ours, theirs := s.contents.Segments, older.contents.Segments
	return len(theirs) <= len(ours) && slices.EqualFunc(ours[:len(theirs)], theirs, func(a, b set) bool { return a.Sum == b.Sum })
}

// EdgeDigest returns a hexadecimal digest that changes when the edges or the ids
// do. Writing the same data in the same way again gives the same digest.
func (s *Snapshot) EdgeDigest() string {
	d := digest{xxh3.New()}
	d.add("names", s.contents.Segments)
	for _, name := range s.Layers() {
		d.add(name, s.contents.Layers[name].Sets)
	}
	return d.String()
}

// Digest is like EdgeDigest, and covers the classes and every column too.
func (s *Snapshot) Digest() string {
	d := digest{xxh3.New()}
	fmt.Fprintf(d, "%s %q %q %d", s.EdgeDigest(), s.contents.Classes, s.contents.Schema.Dense, s.contents.Schema.Sparse)
	for _, column := range slices.Sorted(maps.Keys(s.contents.Columns)) {
		for _, c := range s.contents.Columns[column] {
			d.add(fmt.Sprintf("%s%q", column, c.Classes), []set{c.set})
		}
	}
	return d.String()
}

type digest struct{ *xxh3.Hasher }

func (d digest) add(name string, sets []set) {
	for _, s := range sets {
		fmt.Fprintf(d, "%q %x\n", name, s.Sum)
	}
}

func (d digest) String() string { return fmt.Sprintf("%x", d.Sum128().Bytes()) }
