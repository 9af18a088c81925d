package vec

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The tests compare each function with its definition, bit for bit where that
// is promised. They run on the assembly by default and on the twins under purego.

func floats(rng *rand.Rand, n int, low, high float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = low + (high-low)*rng.Float32()
	}
	return x
}

func positions(rng *rand.Rand, n, nodes int) []uint16 {
	at := make([]uint16, n)
	for i := range at {
		at[i] = uint16(rng.IntN(nodes))
	}
	return at
}

func TestExpAndLog(t *testing.T) {
	x := floats(rand.New(rand.NewPCG(1, 1)), 5003, minExponent, maxExponent)
	powers, logs := slices.Clone(x), make([]float32, len(x))
	Exp2(powers)
	Log2(logs, powers, 0.5, 0.25)
	for i, power := range powers {
		if p, q := exp2Ratio(x[i]); power != p/q || math.Abs(float64(power)/math.Exp2(float64(x[i]))-1) > 3e-7 {
			t.Fatalf("2^%v = %v", x[i], power)
		}
		y := float32(0.5*power) + 0.25
		want := math.Log2(float64(y))
		if logs[i] != logRatio(y, 1) || math.Abs(float64(logs[i])/Unit-want) > 3e-7*max(1, math.Abs(want)) {
			t.Fatalf("log2 %v = %v", y, logs[i]/Unit)
		}
	}
}

func TestRelayAndAccumulate(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	senders, link := new([TileSize]Sender), NewLink([2][2]float64{{0.98, 0.02}, {0.4, 0.6}})
	for i := range senders {
		senders[i] = Sender{float32(rng.NormFloat64() * math.Pow(10, float64(i%5)-1)), rng.Float32() / Unit}
	}
	for n := range 150 {
		at, in, out := positions(rng, n, TileSize), floats(rng, n, -5*Unit, 5*Unit), make([]float32, n)
		Relay(out, in, at, senders, link)
		sums := new([TileSize]int64)
		Accumulate(sums, at, in)
		for i, position := range at {
			sums[position] -= int64(in[i])
			var alone [1]float32 // too short for the assembly
			Relay(alone[:], in[i:], at[i:i+1], senders, link)
			s := senders[position]
			x := math.Exp2(min(float64(s.Field-s.Weight*in[i]), 200))
			if want := math.Log2((0.6*x + 0.4) / (0.02*x + 0.98)); out[i] != alone[0] || math.Abs(float64(out[i])/Unit-want) > 2e-6 {
				t.Fatalf("message %d of %d is %v; the twin has %v and the formula %v", i, n, out[i]/Unit, alone[0]/Unit, want)
			}
		}
		if *sums != [TileSize]int64{} {
			t.Fatalf("the sums of %d messages are wrong", n)
		}
	}
}

func TestRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	const nodes, n = 9, 21
	for _, width := range []int{4, 8, 12, 16, 44, 256} {
		at, in := positions(rng, n, nodes), floats(rng, n*width, -30*Unit, 0)
		fields, weights, matrix := floats(rng, nodes*width, 1, 9), floats(rng, nodes, 0, 1./Unit), floats(rng, width*width, 0, 1)
		sums, wantSums := make([]int64, nodes*width), make([]int64, nodes*width)
		x, mixed := make([]float32, n*width), make([]float32, n*width)
		AddRows(sums, at, in, width)
		Odds(x, in, at, width, fields, weights)
		lowered := slices.Clone(in)
		Lower(lowered, width)
		Normalise(x, width)
		Mix(mixed, x, width, matrix)
		for _, link := range []RowLink{{0.5, 0.25, nil}, {1, 1e-9, matrix}} {
			got, want := make([]float32, n*width), slices.Clone(x)
			if link.Matrix != nil {
				copy(want, mixed)
			}
			Log2(want, want, link.Gain, link.Floor)
			if RelayRows(got, in, at, &RowSenders{width, fields, weights}, &link, make([]float32, n*width)); !slices.Equal(got, want) {
				t.Fatalf("width %d, gain %v: the messages differ from those of the single steps", width, link.Gain)
			}
		}
		for i, position := range at {
			row, want := make([]float32, width), make([]float32, width)
			var lanes [Lanes]float32
			for c := range row {
				wantSums[int(position)*width+c] += int64(in[i*width+c])
				p, q := exp2Ratio(fields[int(position)*width+c] - float32(weights[position]*in[i*width+c]))
				row[c] = p / q
				if lowered[i*width+c] != in[i*width+c]-slices.Max(in[i*width:][:width]) {
					t.Fatalf("width %d: row %d is not lowered", width, i)
				}
				lanes[c%Lanes] += row[c]
			}
			for b := range row {
				for a := range want {
					want[a] += float32(row[b] / ((lanes[0] + lanes[2]) + (lanes[1] + lanes[3])) * matrix[b*width+a])
				}
			}
			if !slices.Equal(mixed[i*width:][:width], want) {
				t.Fatalf("width %d: row %d differs", width, i)
			}
		}
		if !slices.Equal(sums, wantSums) {
			t.Fatalf("width %d: the sums differ", width)
		}
	}
}

func TestBits(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	const nodes = 5
	choices, tally := &[TileSize]Choice{0, OneAfterZero, OneAfterOne, OneAfterZero | OneAfterOne}, new(Tally)
	for _, n := range []int{0, 1, 7, 8, 31, 32, 63, 64, 65, 200, 9001} {
		at, in, out := positions(rng, n, nodes), make([]byte, (n+7)/8), make([]byte, (n+7)/8)
		for i := range in {
			in[i] = byte(rng.Uint32())
		}
		tally.Count(at, in)
		Choose(out, in, at, choices)
		var ones [nodes]int64
		for i, position := range at {
			bit := in[i/8] >> (i % 8) & 1
			ones[position] += int64(bit)
			if out[i/8]>>(i%8)&1 != byte(choices[position])>>(4*bit)&1 {
				t.Fatalf("message %d of %d is wrong", i, n)
			}
		}
		for position, want := range ones {
			if got := tally.Take(uint16(position), uint32(n)); got != want {
				t.Fatalf("of %d messages node %d counted %d, want %d", n, position, got, want)
			}
		}
	}
}

func TestPackedSymbols(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	senders := new([TileSize]Sender)
	for i := range senders {
		senders[i] = Sender{float32(rng.IntN(200)-100) / 8, 1. / Unit}
	}
	for size := 1; size <= 8; size++ {
		var levels Levels
		values, cuts := floats(rng, 1<<size, -1, 1), Cuts{Origin: -3, PerBit: 4, Count: float32(int(1)<<size - 1)}
		levels.Set(values)
		for n := range 140 {
			at, in := positions(rng, n, TileSize), slices.Repeat([]float32{Unit}, n)
			symbols, packed := make([]uint8, n), make([]byte, (n*size+7)/8)
			unpacked, decoded := make([]uint8, n+7), make([]float32, n+7)
			Quantize(symbols, in, at, senders, &cuts)
			Pack(packed, symbols, size)
			Unpack(unpacked, packed, n, size)
			levels.Decode(decoded, packed, n)
			for i, position := range at {
				want := 0
				for want < 1<<size-1 && senders[position].Field-1 > -3+float32(want)/4 {
					want++
				}
				if int(symbols[i]) != want || int(unpacked[i]) != want || decoded[i] != values[want] {
					t.Fatalf("%d bits, symbol %d of %d: sent %d, unpacked %d, want %d", size, i, n, symbols[i], unpacked[i], want)
				}
			}
		}
	}
}

func TestTakeRowsAndSum(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, width := range []int{4, 8, 12, 256} {
		sums, got := make([]int64, 31*width), make([]float32, 31*width)
		for i := range sums {
			sums[i] = int64(rng.Uint64()) >> (1 + 2*(i/width))
		}
		before := slices.Clone(sums)
		TakeRows(got, sums, width)
		twice := make([]float32, len(got)-1)
		Sum(twice, got, got)
		for i := range twice {
			top := slices.Max(before[i/width*width:][:width])
			if want := float32(float64(before[i])-float64(top)) / Unit; got[i] != want || twice[i] != 2*want || sums[i] != 0 {
				t.Fatalf("width %d: sum %d gives %v, twice %v, and leaves %d; want %v", width, i, got[i], twice[i], sums[i], want)
			}
		}
	}
}

func TestBestTwo(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	const n = 200
	for _, width := range []int{4, 8, 12, 256} {
		scores, starts, leaders := make([]float32, n*width), make([]uint8, n), make([]Leaders, n)
		for i := range scores {
			scores[i], starts[i/width] = float32(rng.IntN(4)-i/width%6)*0.3, uint8(rng.IntN(width))
		}
		BestTwo(leaders, scores, width, starts)
		for v, l := range leaders {
			row, order := scores[v*width:], make([]int, width)
			for turn := range order {
				order[turn] = (int(starts[v]) + turn) % width
			}
			byScore := slices.SortedStableFunc(slices.Values(order), func(a, b int) int { return cmp.Compare(row[b], row[a]) })
			best, second := byScore[0], byScore[1]
			if l.Best(starts[v]) != best || l.Second(starts[v]) != second || l.Gap() != row[best]-row[second] ||
				l.SecondIsEarlier() != (slices.Index(order, second) < slices.Index(order, best)) {
				t.Fatalf("of %v from %d, %d leads %d by %v", row[:width], starts[v], l.Best(starts[v]), l.Second(starts[v]), l.Gap())
			}
		}
	}
}

func TestStreams(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for n := range 40 {
		a, b, counts := floats(rng, n, -1, 1), floats(rng, n, -1, 1), make([]uint32, n)
		var (
			most    float32
			squares uint64
		)
		for i := range counts {
			counts[i] = rng.Uint32() >> (3 + i%28)
			most, squares = max(most, a[i]-b[i], b[i]-a[i]), squares+uint64(counts[i])*uint64(counts[i])
		}
		if Distance(a, b) != most || Dot(counts, counts) != squares {
			t.Fatalf("%d numbers: the distance is %v, want %v; the product %d, want %d", n, Distance(a, b), most, Dot(counts, counts), squares)
		}
		for _, width := range []int{1, 4, 8, 20} {
			x, row := floats(rng, n*width, -9, 9), floats(rng, width, -1, 1)
			got := slices.Clone(x)
			SubtractRows(got, counts, row)
			for i := range x {
				if want := x[i] - float32(float32(counts[i/width])*row[i%width]); got[i] != want {
					t.Fatalf("width %d: number %d is %v, want %v", width, i, got[i], want)
				}
			}
		}
	}
}
