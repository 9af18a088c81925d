package sample_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/learn/linear"
	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/learn/tree"
)

func Example() {
	set := sample.Set{Matrix: sample.Matrix{Rows: 200, Width: 1}, Classes: 2}
	for row := range set.Rows {
		set.Values = append(set.Values, float32(row))
		set.Truth = append(set.Truth, int32(row/100))
	}
	fitted, err := tree.Extra{}.Fit(context.Background(), set, 2)
	fmt.Printf("%.2f %v\n", eval.Sample{Classes: 2, Truth: set.Truth, P: fitted.Unseen}.AUC(), err)
	// Output: 1.00 <nil>
}

// forAll runs a test of the contract that every learner keeps.
func forAll(t *testing.T, test func(t *testing.T, learner sample.Learner, classes int)) {
	for _, learner := range []sample.Learner{tree.Bagged{Trees: 30}, tree.Extra{Trees: 30}, tree.Boosted{Trees: 40}, linear.Batch{}, linear.Online{}} {
		for _, classes := range []int{2, 5} {
			t.Run(fmt.Sprintf("%T/%d", learner, classes), func(t *testing.T) { test(t, learner, classes) })
		}
	}
}

// mixed draws rows whose class shows in a number (column 0), a category (1) and
// in whether a value is missing (2). The other columns are noise, constant or wild.
func mixed(rows, classes int, seed uint64) sample.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	set := sample.Set{Matrix: sample.Matrix{Rows: rows, Width: 7}, Classes: classes, Categorical: []bool{1: true, 6: false}}
	wild := []float32{float32(math.Inf(1)), float32(math.Inf(-1)), math.MaxFloat32, -math.MaxFloat32, 1e-45, 0}
	for range rows {
		class := random.IntN(classes)
		code, perhaps := random.IntN(20), random.Float32()
		if random.IntN(2) == 0 {
			code = (class + classes*random.IntN(20/classes)) * 7 % 20
		}
		if class == 1 && random.IntN(2) == 0 {
			perhaps = sample.Missing()
		}
		set.Values = append(set.Values, float32(1.5*float64(class)+random.NormFloat64()), float32(code), perhaps,
			random.Float32(), 3, sample.Missing(), wild[random.IntN(len(wild))])
		set.Truth = append(set.Truth, int32(class))
		set.Weights = append(set.Weights, 1+random.Float32())
		set.Keys = append(set.Keys, random.Uint64())
	}
	return set
}

func fit(t *testing.T, learner sample.Learner, set sample.Set, threads int) sample.Fitted {
	t.Helper()
	fitted, err := learner.Fit(t.Context(), set, threads)
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}

func predict(t *testing.T, model sample.Model, set sample.Set) eval.Sample {
	t.Helper()
	p := make([]float32, set.Rows*set.Classes)
	model.Predict(set.Matrix, p)
	for row := range slices.Chunk(p, set.Classes) {
		var sum float32
		for _, x := range row {
			sum += x
		}
		if !(math.Abs(float64(sum-1)) < 1e-4 && slices.Min(row) >= 0) {
			t.Fatalf("%v are no probabilities", row)
		}
	}
	return eval.Sample{Classes: set.Classes, Truth: set.Truth, P: p}
}

func marshal(t *testing.T, model sample.Model) []byte {
	t.Helper()
	text, err := json.Marshal(model)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestLearnsExplainsAndReloads(t *testing.T) {
	forAll(t, func(t *testing.T, learner sample.Learner, classes int) {
		model, test := fit(t, learner, mixed(1500, classes, 1), 2).Model, mixed(1500, classes, 2)
		got := predict(t, model, test)
		// The number alone gives 0.86 with two classes and 0.89 with five.
		if auc := got.AUC(); auc < 0.92 {
			t.Errorf("AUC %v", auc)
		}
		for _, share := range model.Importance()[:3] {
			if share.Column > 2 {
				t.Errorf("importance: %v", model.Importance())
			}
		}

		loaded, _ := reflect.New(reflect.TypeOf(model).Elem()).Interface().(sample.Model)
		if err := json.Unmarshal(marshal(t, model), loaded); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(predict(t, loaded, test).P, got.P) || !slices.Equal(loaded.Importance(), model.Importance()) {
			t.Error("the loaded model differs")
		}

		asked, bases := make([]int32, 100), map[int32]float64{}
		for row := range asked {
			asked[row] = int32(row % classes)
		}
		e := loaded.Explain(test.Slice(0, len(asked)), asked)
		for row, class := range asked {
			p := got.P[row*classes:][:classes]
			want := float64(p[class])
			if e.LogOdds {
				want = math.Log(want)
				for _, other := range p {
					want -= math.Log(float64(other)) / float64(classes)
				}
				if classes == 2 {
					want *= 2
				}
			}
			for _, share := range e.Row(row) {
				want -= float64(share)
			}
			if base, known := bases[class]; known && math.Abs(base-want) > 1e-4 {
				t.Errorf("row %d: the shares leave a base of %v, and those of an earlier row %v", row, want, base)
			}
			bases[class] = want
		}
	})
}

func TestSameModelForAnyOrderAndThreads(t *testing.T) {
	forAll(t, func(t *testing.T, learner sample.Learner, classes int) {
		rows := 600
		if classes == 2 {
			rows = 34000 // enough to share a node among threads, and to bin a sample
			switch learner.(type) {
			case tree.Bagged, tree.Extra:
				learner = tree.Bagged{Trees: 3}
			case tree.Boosted:
				learner = tree.Boosted{Trees: 4}
			}
		}
		set := mixed(rows, classes, 3)
		for row := range set.Keys {
			set.Keys[row] = set.Keys[row/2*2]
		}
		shuffled := set.Pick(rand.New(rand.NewPCG(4, 0)).Perm(rows))
		if !slices.Equal(marshal(t, fit(t, learner, set, 1).Model), marshal(t, fit(t, learner, shuffled, 3).Model)) {
			t.Error("the models differ")
		}
	})
}

// Each row has a copy under the same key, which would give its label away.
func TestUnseenPredictionsDoNotLeak(t *testing.T) {
	forAll(t, func(t *testing.T, learner sample.Learner, classes int) {
		set := mixed(500, classes, 5)
		set.Truth = mixed(500, classes, 6).Truth
		rows := make([]int, 1000)
		for i := range rows {
			rows[i] = i / 2
		}
		set = set.Pick(rows)
		p := fit(t, learner, set, 2).Unseen
		if p == nil {
			outside, inside := sample.Split(set.Folds(2, 0), 0)
			model := fit(t, learner, set.Pick(outside), 2).Model
			set = set.Pick(inside)
			p = predict(t, model, set).P
		}
		if auc := (eval.Sample{Classes: classes, Truth: set.Truth, P: p}).AUC(); math.Abs(float64(auc)-0.5) > 0.07 {
			t.Errorf("AUC %v on random labels", auc)
		}
	})
}

func TestWeightsSetTheBaseRate(t *testing.T) {
	forAll(t, func(t *testing.T, learner sample.Learner, classes int) {
		set := sample.Set{Matrix: sample.Matrix{Rows: 2000}, Classes: classes}
		for row := range set.Rows {
			set.Truth, set.Weights = append(set.Truth, int32(row%2)), append(set.Weights, 1e9*float32(1+row%2*3))
		}
		if p := predict(t, fit(t, learner, set, 1).Model, set).P[1]; math.Abs(float64(p)-0.8) > 0.03 {
			t.Errorf("p = %v, want 0.8", p)
		}
	})
}

func TestTinySets(t *testing.T) {
	forAll(t, func(t *testing.T, learner sample.Learner, classes int) {
		for _, rows := range []int{1, 2, 5, 64, 65} {
			set := mixed(rows, classes, 7)
			model := fit(t, learner, set, 2).Model
			predict(t, model, mixed(70, classes, 8))
			marshal(t, model)
		}
	})
}

func TestRefusals(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	forAll(t, func(t *testing.T, learner sample.Learner, classes int) {
		if _, err := learner.Fit(cancelled, mixed(100, classes, 1), 2); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		for i, spoil := range []func(*sample.Set){
			func(s *sample.Set) { s.Rows = 0 },
			func(s *sample.Set) { s.Width++ },
			func(s *sample.Set) { s.Truth[3] = int32(classes) },
			func(s *sample.Set) { s.Weights[3] = sample.Missing() },
			func(s *sample.Set) { clear(s.Weights) },
		} {
			set := mixed(10, classes, 1)
			spoil(&set)
			if _, err := learner.Fit(t.Context(), set, 1); err == nil {
				t.Errorf("bad set %d was accepted", i)
			}
		}
	})
}
