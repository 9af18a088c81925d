package linear_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/learn/linear"
	"kith.example/kith.git/learn/sample"
)

func Example() {
	const casino, recipe, the = 0, 1, 2
	set := sample.Set{Classes: 2, Truth: []int32{1, 1, 0, 0}, Matrix: sample.Matrix{Rows: 4, Sparse: [][]sample.Entry{
		{{Column: casino, Value: 3}, {Column: the, Value: 1}}, {{Column: casino, Value: 1}},
		{{Column: recipe, Value: 2}, {Column: the, Value: 1}}, {{Column: recipe, Value: 1}},
	}}}
	fitted, err := linear.Batch{}.Fit(context.Background(), set, 1)
	if err != nil {
		panic(err)
	}
	p := make([]float32, 2*set.Rows)
	fitted.Model.Predict(set.Matrix, p)
	fmt.Println(p[1] > 0.5, fitted.Model.Importance()[2].Column == the)
	// Output: true true
}

// The columns differ in scale by twelve orders of magnitude.
func TestRecoversTheTrueProbabilities(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	set := sample.Set{Matrix: sample.Matrix{Rows: 8000, Width: 2}, Classes: 3}
	var want []float64
	for range set.Rows {
		x, y := random.NormFloat64(), random.NormFloat64()
		second, third := math.Exp(2*x-1), math.Exp(x-y)
		sum := 1 + second + third
		class, u := int32(2), random.Float64()*sum
		if u < 1 {
			class = 0
		} else if u < 1+second {
			class = 1
		}
		set.Values, set.Truth = append(set.Values, float32(1e6*x+5e6), float32(1e-6*y)), append(set.Truth, class)
		want = append(want, 1/sum, second/sum, third/sum)
	}
	for _, learner := range []sample.Learner{linear.Batch{}, linear.Online{}} {
		fitted, err := learner.Fit(t.Context(), set, 2)
		if err != nil {
			t.Fatal(err)
		}
		p, gap := make([]float32, len(want)), 0.0
		fitted.Model.Predict(set.Matrix, p)
		for i := range p {
			gap += math.Abs(float64(p[i])-want[i]) / float64(len(p))
		}
		if gap > 0.02 { // twice the error of sampling
			t.Errorf("%T is off by %v on average", learner, gap)
		}
	}
}

// words draws documents of 30 words out of a million, four of them from 100 that suit the class.
func words(rows int, seed uint64) sample.Set {
	random, set := rand.New(rand.NewPCG(seed, 0)), sample.Set{Matrix: sample.Matrix{Rows: rows}, Classes: 4}
	for row := range rows {
		var entries []sample.Entry
		for i := range 30 {
			column := 1000 + random.IntN(1<<(i/2+1))*30 + i
			if i < 4 {
				column = row%4*100 + random.IntN(25)*4 + i
			}
			entries = append(entries, sample.Entry{Column: uint32(column), Value: float32(1 + random.IntN(3))})
		}
		set.Sparse, set.Truth = append(set.Sparse, entries), append(set.Truth, int32(row%4))
	}
	return set
}

func TestWideSparseRows(t *testing.T) {
	for _, learner := range []sample.Learner{linear.Batch{}, linear.Online{}} {
		fitted, err := learner.Fit(t.Context(), words(1000, 1), 2)
		if err != nil {
			t.Fatal(err)
		}
		test := words(500, 2)
		got := eval.Sample{Classes: 4, Truth: test.Truth, P: make([]float32, 2000)}
		fitted.Model.Predict(test.Matrix, got.P)
		if accuracy := got.Tally().Accuracy(); accuracy < 0.9 {
			t.Errorf("%T: accuracy %v", learner, accuracy)
		}
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	const saved = `{"classes":2,"dense_columns":1,"terms":[{"column":0,"kind":"number","scale":2}],"spreads":[1],"weights":[3,0]}`
	var m linear.Model
	if err := json.Unmarshal([]byte(saved), &m); err != nil {
		t.Fatal(err)
	}
	for old, damaged := range map[string]string{
		`"classes":2`: `"classes":3`, `s":1`: `s":-1`, `"scale":2`: `"scale":0`, `number`: `other`,
		`0,"kind":"number"`: `1,"kind":"missing"`, `[1]`: `[]`, `[3,0]`: `[]`, `3,`: `1e300,`,
	} {
		if json.Unmarshal([]byte(strings.Replace(saved, old, damaged, 1)), &m) == nil {
			t.Errorf("accepted %s for %s", damaged, old)
		}
	}
}
