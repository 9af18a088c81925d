package store

import (
	"maps"
	"math"
	"slices"

	"kith.example/kith.git/internal/curve"
)

// Layers returns the names of the layers by number: Links, even if it has no
// edges, and then the others, sorted.
func (s *Snapshot) Layers() []string { return s.contents.layerNames() }

func (c *contents) layerNames() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Layers)), func(name string) bool { return name == Links })
	return append([]string{Links}, others...)
}

// LayerCounts counts the edges of one layer.
func (s *Snapshot) LayerCounts(layer string) EdgeCounts {
	return s.contents.Layers[layer].Counts.counts()
}

// Edges reads edges as numbered parts in curve order. A part holds up to 65,536
// edges if there is one layer without overlays, and else up to about twice as
// many; it may be empty. Edges is safe for concurrent use.
type Edges struct {
	from   source
	stacks []edgeStack
	starts []uint64 // the first Pair of each part
}

type edgeStack struct {
	layer       uint8
	sets        []set
	marks       [][]uint64
	keepRemoved bool
}

// Edges returns the edges of all layers. Those of one pair come in one part, by layer.
func (s *Snapshot) Edges() (*Edges, error) {
	var stacks []edgeStack
	for i, name := range s.Layers() {
		stacks = append(stacks, edgeStack{layer: uint8(i), sets: s.contents.Layers[name].Sets})
	}
	return s.plan(stacks)
}

// Layer returns the edges of one layer. Its batches have no Layers.
func (s *Snapshot) Layer(layer string) (*Edges, error) {
	return s.plan([]edgeStack{{sets: s.contents.Layers[layer].Sets}})
}

// plan cuts the edges of some stacks into parts. A part starts with each large chunk,
// and wherever small ones add up to as much.
func (s *Snapshot) plan(stacks []edgeStack) (*Edges, error) {
	edgesAt := map[uint64]int{}
	for i := range stacks {
		for _, set := range stacks[i].sets {
			marks, err := s.marksOf(set)
			if err != nil {
				return nil, err
			}
			stacks[i].marks = append(stacks[i].marks, marks)
			size := smallChunk
			if set.Items > int64(set.Chunks)*smallChunk {
				size = largeChunk
			}
			for _, mark := range marks {
				edgesAt[mark] += size
			}
		}
	}
	e, small := &Edges{from: s.from, stacks: stacks}, largeChunk
	for _, mark := range slices.Sorted(maps.Keys(edgesAt)) {
		if edgesAt[mark] >= largeChunk || small >= largeChunk {
			e.starts, small = append(e.starts, mark), 0
		}
		small += edgesAt[mark] % largeChunk
	}
	return e, nil
}

// Parts returns the number of parts.
func (e *Edges) Parts() int { return len(e.starts) }

// Start returns a Pair that is above every edge of the earlier parts and above
// none of this one. Start(Parts()) is above all.
func (e *Edges) Start(part int) curve.Key {
	if part == len(e.starts) {
		return math.MaxUint64
	}
	return curve.Key(e.starts[part])
}

// Read replaces the contents of b, whose memory it reuses, with a part.
func (e *Edges) Read(part int, b *curve.Batch) error {
	lo, hi := e.Start(part), e.Start(part+1)
	if err := e.readStack(e.stacks[0], lo, hi, b); err != nil || len(e.stacks) == 1 {
		return err
	}
	other, merged := batches.get(), batches.get()
	defer batches.put(other)
	defer batches.put(merged)
	for _, stack := range e.stacks[1:] {
		if err := e.readStack(stack, lo, hi, other); err != nil {
			return err
		}
		if len(other.Keys) > 0 {
			for range other.Keys {
				other.Layers = append(other.Layers, stack.layer)
			}
			mergeEdges(merged, b, other, interleave)
			*b, *merged = *merged, *b
		}
	}
	return nil
}

// readStack merges from the top down, so that the base is copied only once.
func (e *Edges) readStack(stack edgeStack, lo, hi curve.Key, b *curve.Batch) error {
	if b.Reset(); len(stack.sets) == 1 {
		return e.readSet(stack.sets[0], stack.marks[0], lo, hi, b)
	}
	below, above := batches.get(), batches.get()
	defer batches.put(below)
	defer batches.put(above)
	for i, set := range slices.Backward(stack.sets) {
		if err := e.readSet(set, stack.marks[i], lo, hi, below); err != nil {
			return err
		}
		rule := replace
		if i == 0 && !stack.keepRemoved {
			rule = apply
		}
		*above, *b = *b, *above
		mergeEdges(b, below, above, rule)
	}
	return nil
}

func (e *Edges) readSet(s set, marks []uint64, lo, hi curve.Key, b *curve.Batch) error {
	c, whole := codecs.get(), batches.get()
	defer codecs.put(c)
	defer batches.put(whole)
	b.Reset()
	for i := chunkAt(marks, uint64(lo)); i < len(marks) && marks[i] < uint64(hi); i++ {
		into := whole
		if len(b.Keys) == 0 && marks[i] >= uint64(lo) {
			into = b
		}
		if err := e.from.chunk(s.ID, i, func(chunk []byte) error { return c.decodeEdges(chunk, into.Reset()) }); err != nil {
			return err
		}
		start, _ := slices.BinarySearch(into.Keys, lo)
		end, _ := slices.BinarySearch(into.Keys, hi)
		if into == b {
			b.Keys, b.Weights = b.Keys[:end], b.Weights[:min(end, len(b.Weights))]
		} else {
			appendEdges(b, whole, start, end)
		}
	}
	return nil
}
