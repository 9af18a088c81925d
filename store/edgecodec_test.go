package store

import (
	"bufio"
	"compress/gzip"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

// randomEdges returns a stretch of a uniformly random graph with this mean gap between pairs.
func randomEdges(r *rand.Rand, n int, gap float64) []curve.Key {
	keys, pair := make([]curve.Key, n), curve.Key(0)
	for i := range keys {
		pair += curve.Key(1+r.ExpFloat64()*gap) << 2
		keys[i] = pair | curve.Key(1+r.IntN(2))
	}
	return keys
}

// tenArcsANode is the mean gap of 40 million arcs among 4 million nodes.
const tenArcsANode = 200_000

func TestEdgesRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var c codec
	var back curve.Batch
	for gapBits := range 60 {
		for _, n := range []int{1, 2, 63, 64, 65, 1000} {
			b := curve.Batch{Keys: randomEdges(r, min(n, 1<<(59-gapBits)), float64(uint64(1)<<gapBits))}
			for _, key := range b.Keys[:len(b.Keys)*(gapBits%2)] {
				b.Weights = append(b.Weights, [2]curve.Weight{})
				b.Weights[len(b.Weights)-1][key.Direction()-1] = curve.Weight(r.Uint64())
			}
			chunk, sorted := c.encodeEdges(&b)
			if must(t, c.decodeEdges(chunk, &back)); !sorted || !slices.Equal(back.Keys, b.Keys) || !slices.Equal(back.Weights, b.Weights) {
				t.Fatalf("%d edges with gaps of %d bits come back changed", n, gapBits)
			}
		}
	}
}

func TestWeightsThatAreMostlyOneRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var c codec
	var back curve.Batch
	for n := 1; n < 400; n++ {
		b := curve.Batch{Keys: randomEdges(r, n, []float64{3, tenArcsANode}[n%2])}
		for i, key := range b.Keys {
			b.Keys[i] = key.Pair() | curve.Key(r.IntN(4))
		}
		b.Keys[n-1] |= 1
		b.PadWeights(n)
		// The second byte of 129 is that of a one.
		for _, i := range []int{r.IntN(n), r.IntN(n), n - 1 - r.IntN(min(n, 2))} {
			b.Weights[i][r.IntN(2)] *= []curve.Weight{2, 129, 1 << 20}[r.IntN(3)]
		}
		chunk, _ := c.encodeEdges(&b)
		must(t, c.decodeEdges(chunk, &back))
		if back.PadWeights(n); !slices.Equal(back.Keys, b.Keys) || !slices.Equal(back.Weights, b.Weights) {
			t.Fatalf("%d edges come back changed", n)
		}
	}
}

// storedSize returns the bytes of a store with these edges and with nodes named by their ids.
func storedSize(t *testing.T, nodes int, keys []curve.Key) float64 {
	s := memoryStore(t)
	tx := s.Begin(t.Context())
	names, named, edges := tx.WriteNames(), tx.WriteColumn(Named), tx.WriteEdges(Links)
	var list name.List
	for id := range nodes {
		list.AddNumber(uint64(id))
		named.Named(uint32(id), 1)
	}
	must(t, names.Append(&list), edges.Append(keys, nil), names.Close(), named.Close(), edges.Close(), tx.Commit())
	var back []curve.Key
	var b curve.Batch
	parts := got(s.Snapshot().Edges())(t)
	for part := range parts.Parts() {
		must(t, parts.Read(part, &b))
		back = append(back, b.Keys...)
	}
	if !slices.Equal(back, keys) {
		t.Fatal("the edges come back changed")
	}
	perArc := float64(s.Snapshot().Size()) / float64(s.Snapshot().Counts().Arcs)
	t.Logf("%.3f bytes for each of %d arcs", perArc, s.Snapshot().Counts().Arcs)
	return perArc
}

func TestSizeOfRandomGraph(t *testing.T) {
	if size := storedSize(t, 30_000, randomEdges(rand.New(rand.NewPCG(1, 1)), 300_000, tenArcsANode)); size > 3 {
		t.Error("want 3 at most")
	}
}

func TestSizeOfCrawl(t *testing.T) {
	if nodes, keys := crawl(t); storedSize(t, nodes, keys) > 0.4 {
		t.Error("want 0.4 at most")
	}
}

func crawl(t testing.TB) (nodes int, keys []curve.Key) {
	if os.Getenv("KITH_DATA") == "" {
		t.Skip("KITH_DATA does not name the folder of real data")
	}
	file := got(os.Open(filepath.Join(os.Getenv("KITH_DATA"), "cnr-2000", "cnr-2000.graph-txt.gz")))(t)
	defer file.Close()
	lines := bufio.NewScanner(got(gzip.NewReader(file))(t))
	var arcs []curve.Key
	for lines.Scan(); lines.Scan(); nodes++ {
		for field := range strings.FieldsSeq(lines.Text()) {
			dst, err := strconv.Atoi(field)
			if err != nil {
				t.Fatal(err)
			}
			arcs = append(arcs, curve.Arc(uint32(nodes), uint32(dst)))
		}
	}
	must(t, lines.Err())
	slices.Sort(arcs)
	for i, arc := range arcs {
		if i > 0 && arcs[i-1].Pair() == arc.Pair() {
			keys[len(keys)-1] |= arc
		} else {
			keys = append(keys, arc)
		}
	}
	return nodes, keys
}

func BenchmarkRandomEdges(b *testing.B) {
	benchmarkEdges(b, randomEdges(rand.New(rand.NewPCG(1, 1)), 32*largeChunk, tenArcsANode))
}

func BenchmarkCrawlEdges(b *testing.B) {
	_, keys := crawl(b)
	benchmarkEdges(b, keys)
}

// benchmarkEdges counts an edge as a byte, so MB/s reads as millions of edges a second.
func benchmarkEdges(b *testing.B, keys []curve.Key) {
	s := got(OpenTemporary(b.Context(), b.TempDir(), 1))(b)
	defer s.Close()
	b.Run("write", func(b *testing.B) {
		b.SetBytes(int64(len(keys)))
		for b.Loop() {
			tx := s.Begin(b.Context())
			w := tx.WriteEdges(Links)
			must(b, w.Append(keys, nil), w.Close())
			tx.Abort()
		}
	})
	tx := s.Begin(b.Context())
	w := tx.WriteEdges(Links)
	must(b, w.Append(keys, nil), w.Close(), tx.Commit())
	edges := got(s.Snapshot().Edges())(b)
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(keys)))
		var batch curve.Batch
		for b.Loop() {
			for part := range edges.Parts() {
				must(b, edges.Read(part, &batch))
			}
		}
	})
}
