package tree

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/learn/sample"
)

func Example() {
	// The class is whether two numbers differ in sign, which no line can tell.
	set := sample.Set{Matrix: sample.Matrix{Rows: 400, Width: 2}, Classes: 2}
	for row := range set.Rows {
		x, y := float32(row%20)-9.5, float32(row/20)-9.5
		set.Values, set.Truth = append(set.Values, x, y), append(set.Truth, int32(count(x*y < 0)))
	}
	fitted, err := Extra{}.Fit(context.Background(), set, 2)
	if err != nil {
		panic(err)
	}
	p := make([]float32, 4)
	fitted.Model.Predict(sample.Matrix{Rows: 2, Width: 2, Values: []float32{5, 5, -5, 5}}, p)
	fmt.Println(eval.Likeliest(p[:2]), eval.Likeliest(p[2:]))
	// Output: 0 1
}

// draw returns rows of uniform numbers, whose class a function of them gives.
func draw(rows, width, classes int, seed uint64, classOf func(x []float32, random *rand.Rand) int) sample.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	set := sample.Set{Matrix: sample.Matrix{Rows: rows, Width: width}, Classes: classes}
	for row := range rows {
		for range width {
			set.Values = append(set.Values, random.Float32())
		}
		set.Truth = append(set.Truth, int32(classOf(set.Row(row), random)))
	}
	return set
}

func train(t testing.TB, learner sample.Learner, set sample.Set) *Model {
	t.Helper()
	fitted, err := learner.Fit(t.Context(), set, 2)
	if err != nil {
		t.Fatal(err)
	}
	model, _ := fitted.Model.(*Model)
	return model
}

func score(m *Model, set sample.Set) eval.Sample {
	p := make([]float32, set.Rows*set.Classes)
	m.Predict(set.Matrix, p)
	return eval.Sample{Classes: set.Classes, Truth: set.Truth, P: p}
}

// walk is the plain way to predict: one row down one tree, with a linear search for its bin.
func walk(m *Model, t tree, x []float32) (at uint32) {
	for t.nodes[at].right != 0 {
		n := t.nodes[at]
		c, value := m.columns[n.offset/tileRows], x[n.offset/tileRows]
		bin := slices.IndexFunc(append(slices.Clone(c.Cuts), value), func(cut float32) bool { return cut >= value })
		if c.Categorical {
			bin = slices.Index(c.Cuts, value)
		}
		if bin < 0 {
			bin = missingBin
		}
		at = n.left + uint32(n.right>>bin&1)
	}
	return at
}

func TestPredictAgainstWalking(t *testing.T) {
	noise := func(x []float32, random *rand.Rand) int {
		x[0] = float32(random.IntN(90))
		if random.IntN(4) == 0 {
			x[random.IntN(3)] = sample.Missing()
		}
		return random.IntN(3)
	}
	for _, rows := range []int{3, 300, 4000} {
		set, test := draw(rows, 4, 3, 1, noise), draw(1100, 4, 3, 2, noise)
		set.Categorical = []bool{true, false, false, false}
		m := train(t, Extra{Trees: 3}, set)
		if rows == 4000 && len(m.programs[0].steps) < 256 {
			t.Error("no tree needs codes of two bytes")
		}
		for i, got := range score(m, test).P {
			var want float64
			for _, tree := range m.trees {
				want += float64(tree.values[int(walk(m, tree, test.Row(i/3)))*3+i%3]) / 3
			}
			if math.Abs(float64(got)-want) > 1e-6 {
				t.Fatalf("%d rows: probability %d is %v, want %v", rows, i, got, want)
			}
		}
	}
}

// With two classes the splitter must find the best of all subsets of categories,
// and the best cut of numbers with the missing values on either side.
func TestSplitIsTheBest(t *testing.T) {
	for seed := range uint64(40) {
		set := draw(800, 1, 2, seed, func(x []float32, random *rand.Rand) int {
			level := random.IntN(7)
			if x[0] = float32(level); level == 6 {
				x[0] = sample.Missing()
			}
			return int(count(random.Uint64N(8) < sample.Hash(seed, uint64(level))%8))
		})
		set.Categorical = []bool{seed%2 == 0}
		data, err := bin(t.Context(), set, 1)
		if err != nil {
			t.Fatal(err)
		}
		var items []item
		for row, class := range set.Truth {
			items = append(items, data.item(row, 1))
			items[row].gradient = int64(class) * unit
		}
		g := newGrower(data, rules{lanes: 1, leastRows: 1}, 1, 1)
		g.sum(items)
		found := g.splitters[0].best(items, g.total, 0, 0)
		scoreOf := func(right uint64) float64 {
			var rows, spam [2]float64
			for _, it := range items {
				side := right >> data.tiles[it.at] & 1
				rows[side]++
				spam[side] += float64(set.Truth[it.row])
			}
			return spam[0]*spam[0]/max(rows[0], 1) + spam[1]*spam[1]/max(rows[1], 1)
		}
		var best float64
		for subset := range uint64(64) {
			if set.Categorical[0] || subset&(subset+1) == 0 {
				best = max(best, scoreOf(subset), scoreOf(subset|1<<missingBin))
			}
		}
		if got := scoreOf(found.right); got < best*0.999 || math.Abs(found.score/unit-got) > 1e-6 {
			t.Errorf("seed %d: the split scores %v and claims %v; the best is %v", seed, got, found.score/unit, best)
		}
	}
}

func TestCommonValueLeavesCutsForTheRest(t *testing.T) {
	values := make([]float32, 10000)
	for i := range 500 {
		values[i] = float32(i + 1)
	}
	if cuts := newColumn(values, false).Cuts; len(cuts) < 50 || cuts[0] != 0.5 {
		t.Errorf("cuts: %v", cuts)
	}
}

func TestCostsTradePrecisionForRecall(t *testing.T) {
	rare := func(x []float32, random *rand.Rand) int { return int(count(random.Float32() < x[0]*x[0]*x[0]/2)) }
	set, test := draw(3000, 3, 2, 1, rare), draw(3000, 3, 2, 2, rare)
	plain := score(train(t, Bagged{Trees: 20}, set), test).Tally().Classes()[1]
	costly := score(train(t, Bagged{Trees: 20, Costs: []float64{1, 20}}, set), test).Tally().Classes()[1]
	if costly.Recall < plain.Recall+0.4 || costly.FalsePositiveRate <= plain.FalsePositiveRate {
		t.Errorf("without costs %+v, with them %+v", plain, costly)
	}
	if _, err := (Bagged{Costs: []float64{1, 0}}).Fit(t.Context(), set, 1); err == nil {
		t.Error("a cost of zero was accepted")
	}
}

func TestBoostingStopsOnNoiseOnly(t *testing.T) {
	if n := train(t, Boosted{}, draw(1000, 10, 2, 1, func(_ []float32, r *rand.Rand) int { return r.IntN(2) })).Trees(); n > 15 {
		t.Errorf("%d trees for random labels", n)
	}
	grid := func(x []float32, _ *rand.Rand) int { return int(x[0]*4)*3 + int(x[1]*3) }
	if accuracy := score(train(t, Boosted{Trees: 60}, draw(2000, 4, 12, 1, grid)), draw(1000, 4, 12, 2, grid)).Tally().Accuracy(); accuracy < 0.95 {
		t.Errorf("accuracy %v on twelve classes with sharp borders", accuracy)
	}
}

const stump = `{"classes":2,"columns":[{"cuts":[1,2]}],"gains":[1],"trees":[
	{"left":[1,0,0],"column":[0,0,0],"right_bins":["6","0","0"],"values":[0.5,0.25,0.75]}]}`

func TestLoadRefusesDamage(t *testing.T) {
	var m Model
	if err := json.Unmarshal([]byte(stump), &m); err != nil {
		t.Fatal(err)
	}
	for old, damaged := range map[string]string{
		`"classes":2`: `"classes":3`, `[1,2]`: `[2,1]`, `"gains":[1]`: `"gains":[]`, `[1,0,0]`: `[2,0,0]`,
		`1,0,0]`: `1,1,0]`, `[0,0,0]`: `[1,0,0]`, `"6"`: `"0"`, `0.75`: `1.75`, `"trees"`: `"base_logits":[0,0],"trees"`,
	} {
		if json.Unmarshal([]byte(strings.Replace(stump, old, damaged, 1)), &m) == nil {
			t.Errorf("accepted %s for %s", damaged, old)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(stump))
	f.Fuzz(func(t *testing.T, text []byte) {
		var m Model
		if m.UnmarshalJSON(text) != nil {
			return
		}
		width, classes := m.Shape()
		row, p := sample.Matrix{Rows: 1, Width: width, Values: make([]float32, width)}, make([]float32, classes)
		m.Predict(row, p)
		m.Explain(row, []int32{0})
		if !(slices.Min(p) >= 0) {
			t.Errorf("predicted %v", p)
		}
	})
}

func BenchmarkEnsembles(b *testing.B) {
	set := draw(2000, 60, 2, 1, func(x []float32, random *rand.Rand) int { return int(count(random.Float32() < x[0]*x[1]+x[2]/3)) })
	for _, learner := range []sample.Learner{Bagged{}, Extra{}, Boosted{}} {
		m := train(b, learner, set)
		b.Run(fmt.Sprintf("%T/fit", learner), func(b *testing.B) {
			for b.Loop() {
				train(b, learner, set)
			}
		})
		b.Run(fmt.Sprintf("%T/predict", learner), func(b *testing.B) {
			for b.Loop() {
				score(m, set)
			}
		})
	}
}
