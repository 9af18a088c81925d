package pipeline

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// seeds is where a walk restarts.
type seeds struct {
	restart shard.Column[float32] // one at a seed, and zero elsewhere
	count   int64
	key     string // tells these seeds from others in the same store
}

// seedsFrom fills the column from a flag for each id.
func (e *engine) seedsFrom(ctx context.Context, read func(first uint32, flags []bool) error) (s seeds, err error) {
	if s.restart, err = shard.NewColumn[float32](e.Layout, 1); err != nil {
		return s, err
	}
	return s, e.EachTile(ctx, func(t *shard.Tile) error {
		flags, restart := make([]bool, t.Len), s.restart.Write(t)
		err := read(uint32(t.First), flags)
		for v, seed := range flags {
			if restart[v] = 0; seed {
				restart[v] = 1
			}
		}
		return err
	})
}

func (e *engine) liveSeeds(ctx context.Context) (seeds, error) {
	s, err := e.seedsFrom(ctx, e.snapshot.Live)
	s.count = e.snapshot.Counts().Nodes
	return s, err
}

// listedSeeds takes the nodes that some files list. They come by name and are
// needed by id, and may be too many for memory, so they pass through a file
// with a byte for each id.
func (e *engine) listedSeeds(ctx context.Context, listed OutputOptions) (seeds, error) {
	b, memory := e.store.budget, e.Space().Heap()/3
	ids := extsort.NewNumbers[uint64](ctx, b, memory)
	defer ids.Close()
	listed.Reading.Names = ingest.RulesOf(e.snapshot, listed.Reading.Names)
	for batch, err := range listed.selectNodes(ctx, b, 2*memory, liveNodes(e.snapshot), nodeTable{}) {
		for i := 0; err == nil && i < len(batch.ids); i++ {
			err = ids.Add(0, uint64(batch.ids[i]))
		}
		if err != nil {
			return seeds{}, err
		}
	}
	file, err := b.TempFile()
	if err != nil {
		return seeds{}, err
	}
	defer file.Close()
	sorted, digest := ids.Cursor(), sha256.New()
	defer sorted.Close()
	out, more := bufio.NewWriter(io.MultiWriter(file, digest)), sorted.Next()
	var count int64
	for id := range uint64(e.Nodes) {
		var flag byte
		if more && sorted.Item == id {
			flag, count, more = 1, count+1, sorted.Next()
		}
		_ = out.WriteByte(flag) // Flush reports the error
	}
	if err := cmp.Or(sorted.Err(), out.Flush()); err != nil {
		return seeds{}, err
	}
	s, err := e.seedsFrom(ctx, func(first uint32, flags []bool) error {
		_, err := file.ReadAt(raw.Bytes(flags), int64(first))
		return err
	})
	s.count, s.key = count, string(digest.Sum(nil))
	return s, err
}

func (o RankOptions) seeds(ctx context.Context, e *engine) (from seeds, err error) {
	if len(o.Seeds) > 0 {
		return e.listedSeeds(ctx, OutputOptions{Nodes: o.Seeds, Reading: o.Output.Reading})
	}
	labelled := rankMethods[o.Method].seeds
	if labelled == nil {
		return e.liveSeeds(ctx)
	}
	bad, good, err := badClass(e.snapshot, o.Output.Reading.Positive)
	if err != nil {
		return from, err
	}
	if bad < 0 {
		return from, fault.Usage.Errorf("%s needs seeds; list them with --seeds FILE, or ingest labels and name the bad class with --positive", o.Method)
	}
	from.key, from.count = fmt.Sprint(bad), good
	if rankMethods[o.Method].along == links.Backwards {
		from.count = labelsOf(e.snapshot, bad)
	}
	if from.count == 0 {
		return from, fault.Usage.Errorf("no label is a seed of %s when %s is the bad class; list seeds with --seeds FILE", o.Method, e.snapshot.Classes()[bad])
	}
	evidence, err := propagate.StoredEvidence(ctx, e.Graph, e.snapshot)
	if err != nil {
		return from, err
	}
	from.restart, err = links.Restarts(ctx, e.Graph, evidence, labelled(bad))
	return from, errors.Join(err, evidence.Close())
}

func labelsOf(s *store.Snapshot, class int) int64 {
	return s.Counts().Given[class] + s.Counts().Assumed[class]
}

// badClass returns the positive class among a store's labels, or -1 if they do
// not tell, and the number of labels of other classes.
func badClass(s *store.Snapshot, named string) (bad int, others int64, err error) {
	labels := propagate.Total(s.Counts().Given) + propagate.Total(s.Counts().Assumed)
	bad, err = learn.PositiveOf(s.Classes(), named, func(class int) float64 { return float64(labelsOf(s, class)) })
	if err != nil || bad < 0 || labels == 0 {
		return -1, 0, err
	}
	return bad, labels - labelsOf(s, bad), nil
}
