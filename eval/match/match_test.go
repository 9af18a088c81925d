package match_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/eval/match"
	"kith.example/kith.git/internal/budget"
)

func write(dir, name string, content []byte) []string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		panic(err)
	}
	return []string{path}
}

func Example() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	result, err := match.Score(context.Background(), budget.Budget{Memory: budget.Least, Threads: 1}, match.Options{
		Predictions: write(dir, "predictions.tsv", []byte("node\tp_ham\tp_spam\na\t0.9\t0.1\nb\t0.6\t0.4\n")),
		Truth:       write(dir, "truth.tsv", []byte("b\tspam\na\tham\n")),
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Nodes, result.Tally.Accuracy(), result.Ranked.AUC)
	// Output: 2 0.5000 1.0000
}

// The names are long, so that the least budget has to sort on disk.
func TestFilesScoreAsTheSampleDoes(t *testing.T) {
	const nodes = 150_000
	random, want := rand.New(rand.NewPCG(1, 0)), eval.Sample{Classes: 2}
	predictions, truth, names := []byte("node\tp_ham\tp_spam\n"), []byte{}, []byte{}
	padding := bytes.Repeat([]byte("x"), 60)
	for _, id := range random.Perm(nodes) {
		class := random.IntN(2)
		spam := float32(random.IntN(200)+56*class) / 256
		host := fmt.Sprintf("%s%d.%s.%[3]s.example", []string{"", "www."}[id%2], id, padding)
		predictions = fmt.Appendf(predictions, "%s\t%v\t%v\n", host, 1-spam, spam)
		names = fmt.Appendf(names, "%d\t%s\n", id, host)
		if id%10 > 0 {
			truth = fmt.Appendf(truth, "%d\t%s\n", id, []string{"ham", "spam"}[class])
			want.Add(class, []float32{1 - spam, spam})
		}
	}
	dir := t.TempDir()
	o := match.Options{
		Predictions: write(dir, "p.tsv", predictions), Truth: write(dir, "t.tsv", truth), Names: write(dir, "n.tsv", names),
		Precision: 0.7,
	}
	for _, b := range []budget.Budget{{Memory: budget.Least, Threads: 2, TempDir: dir}, {Memory: math.MaxInt32, Threads: 1}} {
		got, err := match.Score(t.Context(), b, o)
		if err != nil {
			t.Fatal(err)
		}
		if got.Nodes != int64(len(want.Truth)) || !reflect.DeepEqual(got.Tally, want.Tally()) || got.Ranked != want.Rank(1, 0.7) {
			t.Errorf("%+v: got %+v and %v; want %+v and %v", b, got.Ranked, got.Tally, want.Rank(1, 0.7), want.Tally())
		}
	}
}
