package extsort

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/parallel"
)

func Example() {
	s := NewRecords(context.Background(), budget.Budget{Threads: 1}, 1<<20)
	defer s.Close()
	_ = s.Add(0, []byte("b.example"), []byte("spam"))
	_ = s.Add(0, []byte("a.example"), []byte("normal"))
	_ = s.Each(func(key, value []byte) error {
		fmt.Printf("%s %s\n", key, value)
		return nil
	})
	// Output:
	// a.example normal
	// b.example spam
}

var shapes = map[string]func(r *rand.Rand, i int) uint64{
	"uniform": func(r *rand.Rand, _ int) uint64 { return r.Uint64() },
	"narrow":  func(r *rand.Rand, _ int) uint64 { return 1<<40 + r.Uint64N(1000) },
	"equal":   func(*rand.Rand, int) uint64 { return 7 },
	"skewed":  func(r *rand.Rand, _ int) uint64 { return r.Uint64() >> r.UintN(64) },
	"falling": func(_ *rand.Rand, i int) uint64 { return ^uint64(i) },
}

// The smallest memory needs more than one pass of the merge, and the largest no disk.
var memories = []int64{1, 600 << 10, 64 << 20}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNumbers(t *testing.T) {
	for shape, draw := range shapes {
		r := rand.New(rand.NewPCG(1, 2))
		want := make([]Pair, 150_000)
		for i := range want {
			want[i] = Pair{draw(r, i), r.Uint64() >> r.UintN(64)}
		}
		input := slices.Clone(want)
		byBoth := func(a, b Pair) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value)) }
		slices.SortFunc(want, byBoth)
		for _, memory := range memories {
			b := budget.Budget{Threads: 3, TempDir: t.TempDir()}
			pairs, keys := NewNumbers[Pair](t.Context(), b, memory), NewNumbers[uint64](t.Context(), b, memory)
			must(t, parallel.Each(t.Context(), b.Threads, len(input), func(worker, i int) error {
				return errors.Join(pairs.Add(worker, input[i]), keys.Add(worker, input[i].Key))
			}))
			var got []Pair
			cursor := keys.Cursor()
			must(t, pairs.Each(func(piece []Pair) error {
				for _, p := range piece {
					if !cursor.Next() || cursor.Item != p.Key || p.Key != want[len(got)].Key {
						return fmt.Errorf("%s in %d bytes: item %d is out of order", shape, memory, len(got))
					}
					got = append(got, p)
				}
				return nil
			}))
			slices.SortFunc(got, byBoth)
			if cursor.Next() || cursor.Err() != nil || !slices.Equal(got, want) {
				t.Errorf("%s in %d bytes: items were lost or made up", shape, memory)
			}
			cursor.Close()
		}
	}
}

func TestRecords(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	want := make([]string, 80_000)
	for i := range want {
		key := []byte([]string{"", "https://www.example/", "\x00"}[r.IntN(3)])
		for range r.IntN(18) {
			key = append(key, "\x00a\xff"[r.IntN(3)])
		}
		if i%10_000 == 0 {
			key = append(key, strings.Repeat("long", 3000)...)
		}
		want[i] = string(key)
	}
	input := slices.Clone(want)
	slices.Sort(want)
	for _, memory := range memories {
		b := budget.Budget{Threads: 3, TempDir: t.TempDir()}
		s := NewRecords(t.Context(), b, memory)
		must(t, parallel.Each(t.Context(), b.Threads, len(input), func(worker, i int) error {
			return s.Add(worker, []byte(input[i]), []byte(input[i][len(input[i])/2:]))
		}))
		var got []string
		cursor := s.Cursor()
		for cursor.Next() {
			if !bytes.Equal(cursor.Value, cursor.Key[len(cursor.Key)/2:]) {
				t.Fatalf("key %q has the value %q", cursor.Key, cursor.Value)
			}
			got = append(got, string(cursor.Key))
		}
		must(t, cursor.Err())
		cursor.Close()
		if !slices.Equal(got, want) {
			t.Errorf("in %d bytes the order is wrong", memory)
		}
	}
}

func fill(s *Numbers[uint64], n, bits int) error {
	r := rand.New(rand.NewPCG(5, 6))
	keys := make([]uint64, 1000)
	for ; n > 0; n -= len(keys) {
		for i := range keys {
			keys[i] = r.Uint64() >> (64 - bits)
		}
		if err := s.Add(0, keys...); err != nil {
			return err
		}
	}
	return nil
}

func TestOnlyAnOverflowTouchesTheDisk(t *testing.T) {
	s := NewNumbers[uint64](t.Context(), budget.Budget{Threads: 2, TempDir: "/no/such/folder"}, 4<<20)
	defer s.Close()
	must(t, fill(s, 400_000, 64))
	if err := fill(s, 400_000, 64); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v, want a failed spill", err)
	}
}

func TestSpillsAreSmallAndChecked(t *testing.T) {
	s := NewNumbers[uint64](t.Context(), budget.Budget{Threads: 2, TempDir: t.TempDir()}, 8<<20)
	must(t, fill(s, 1_000_000, 40))
	// A run of nearly 2^20 keys has gaps of about 20 bits.
	if bits := float64(8*s.end) / float64(s.capacity/8); bits > 24 {
		t.Errorf("a key takes %.1f bits", bits)
	}
	_, err := s.file.WriteAt([]byte("damage"), 1000)
	must(t, err)
	if s.Each(func([]uint64) error { return nil }) == nil {
		t.Error("a damaged spill went unnoticed")
	}
}

func TestStopping(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b := budget.Budget{Threads: 2, TempDir: t.TempDir()}
	early, cancelled := NewNumbers[uint64](ctx, b, 1<<20), NewNumbers[uint64](ctx, b, 1<<20)
	must(t, errors.Join(fill(early, 300_000, 64), fill(cancelled, 300_000, 64)))
	cursor := early.Cursor()
	cursor.Next()
	cursor.Close()
	must(t, cursor.Err())
	if err := cancelled.Each(func([]uint64) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancellation", err)
	}
}

func BenchmarkNumbers(b *testing.B) {
	const n = 20_000_000
	for _, memory := range []int64{1 << 30, 32 << 20} {
		b.Run(budget.Size(memory).String(), func(b *testing.B) {
			for b.Loop() {
				s := NewNumbers[uint64](b.Context(), budget.Budget{Threads: 2, TempDir: b.TempDir()}, memory)
				must(b, fill(s, n, 46))
				must(b, s.Each(func([]uint64) error { return nil }))
			}
		})
	}
}
