package curve

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKeysKeepTheirArc(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		src, dst := rng.Uint32N(MaxNodes)>>rng.IntN(31), rng.Uint32N(MaxNodes)>>rng.IntN(31)
		k := Arc(src, dst)
		from, to := k.Ends()
		if lo, hi := k.Low(); lo != uint16(from) || hi != uint16(to) {
			t.Fatalf("low bits of %d, %d are %d, %d", from, to, lo, hi)
		}
		if k.Direction() == Down {
			from, to = to, from
		}
		if from != src || to != dst || k.Pair() != Arc(dst, src).Pair() {
			t.Fatalf("%d -> %d came back as %d -> %d", src, dst, from, to)
		}
	}
}

func TestEveryTileMeetsTheOthersInOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	keys := make([]Key, 20000)
	for i := range keys {
		keys[i] = Arc(rng.Uint32N(1<<19), rng.Uint32N(1<<19))
	}
	slices.Sort(keys)
	for bits := CellBits; bits <= 16; bits++ {
		last := map[uint32]uint32{}
		for _, k := range keys {
			lo, hi := k.Ends()
			i, j := lo>>bits, hi>>bits
			if last[i] > j || last[j] > i {
				t.Fatalf("tiles of %d bits: block (%d, %d) comes late", bits, i, j)
			}
			last[i], last[j] = j, i
		}
	}
}

func TestBatchesMatchSingleKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	nodes := make([]uint32, 20000)
	for i := range nodes {
		nodes[i] = rng.Uint32N(MaxNodes) >> rng.IntN(32)
	}
	numbers, keys, ends := make([]uint64, len(nodes)/2), make([]Key, len(nodes)/2), make([][2]uint32, len(nodes)/2)
	Arcs(numbers, nodes)
	for i := range keys {
		keys[i] = Key(numbers[i])
	}
	Ends(ends, keys)
	for i, key := range keys {
		if src, dst := nodes[2*i], nodes[2*i+1]; key != Arc(src, dst) || ends[i] != [2]uint32{min(src, dst), max(src, dst)} {
			t.Fatalf("%d -> %d has the key %x and the ends %d", src, dst, key, ends[i])
		}
	}
}
