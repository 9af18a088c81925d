package pipeline

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"io"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/shard"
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
	ids := extsort.NewRecords(ctx, b, memory)
	defer ids.Close()
	listed.Reading.Names = ingest.RulesOf(e.snapshot, listed.Reading.Names)
	for batch, err := range listed.selectNodes(ctx, b, 2*memory, liveNodes(e.snapshot), nodeTable{}) {
		for i := 0; err == nil && i < len(batch.ids); i++ {
			err = ids.Add(0, binary.BigEndian.AppendUint32(nil, batch.ids[i]), nil)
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
	for id := range uint32(e.Nodes) {
		var flag byte
		if more && binary.BigEndian.Uint32(sorted.Key) == id {
			flag, count, more = 1, count+1, sorted.Next()
		}
		_ = out.WriteByte(flag) // Flush reports the error
	}
	if err := cmp.Or(sorted.Err(), out.Flush()); err != nil {
		return seeds{}, err
	}
	s, err := e.seedsFrom(ctx, func(first uint32, flags []bool) error {
		marks := make([]byte, len(flags))
		_, err := file.ReadAt(marks, int64(first))
		copy(flags, raw.As[bool](marks))
		return err
	})
	s.count, s.key = count, string(digest.Sum(nil))
	return s, err
}
