package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"kith.example/kith.git/internal/name"
)

func TestIntegersPrintAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	values := []int64{0, 9, 10, 99999999, 1e8, 1e16, math.MaxInt64, math.MinInt64}
	for range 100_000 {
		values = append(values, int64(random.Uint64())>>random.IntN(64))
	}
	for _, n := range values {
		if got, want := string(appendInt([]byte("x"), n)), "x"+strconv.FormatInt(n, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestFloatsKeepSevenDigits(t *testing.T) {
	for v, want := range map[float32]string{
		0: "0", 1: "1", 0.5: "0.5", -0.25: "-0.25", 0.1: "0.1", 0.0001: "0.0001", 0.00001234: "1.234e-05", 1e-20: "1e-20",
		0.99999994: "0.9999999", 123.456: "123.456", 16777216: "16777216", 1e30: "1e+30",
	} {
		if got := string(appendFloat(nil, v)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	random := rand.New(rand.NewPCG(2, 2))
	for range 300_000 {
		v := math.Float32frombits(random.Uint32N(0x7f800000))
		text := string(appendFloat(nil, v))
		back, err := strconv.ParseFloat(text, 64)
		if err != nil || math.Abs(back-float64(v)) > 5.1e-7*float64(v)+1e-45 {
			t.Fatalf("%g prints as %s", v, text)
		}
	}
}

func BenchmarkLabelRow(b *testing.B) {
	w, err := Create(filepath.Join(b.TempDir(), "x.tsv"), []Column{{"node", Text}, {"label", Text}, {"p_a", Float}, {"p_b", Float}, {"source", Text}}, WithHeader)
	if err != nil {
		b.Fatal(err)
	}
	defer w.Discard()
	block, nodes := w.NewBlock(), name.List{Refs: []name.Ref{1234567}}
	for i := 0; b.Loop(); i++ {
		p := rand.Float32()
		block.Name(&nodes, 0)
		block.String("green")
		block.Float(p)
		block.Float(1 - p)
		block.String("predicted")
		if i%8192 == 0 {
			block.text = block.text[:0]
		}
	}
}

func TestPairsOfEveryLength(t *testing.T) {
	var numbers []name.Ref
	want := "head\n"
	for n := name.Ref(1); n <= 1e18; n *= 10 {
		numbers = append(numbers, n-1, n, n+7, n*9)
		want += fmt.Sprintf("%d,%d\n%d,%d\n", n-1, n, n+7, n*9)
		if got := string(appendPairs([]byte("head\n"), numbers, ',')); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
}
