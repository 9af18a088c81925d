package model

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"kith.example/kith.git/internal/fault"
)

const sample = `{
  "classes": ["Spam", "normal"],
  "shares": [0.1, 0.9],
  "confusion": [[0.7, 0.3], [0.05, 0.95]],
  "links": [
    {"type": "out", "matrix": [[0.6, 0.4], [0.02, 0.98]]},
    {"type": "any", "matrix": [[0.8, 0.2], [0.25, 0.75]]}
  ]
}`

func written(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, path string) *Model {
	t.Helper()
	m, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSavedModelLoadsToTheSameBits(t *testing.T) {
	m, path := Tree(3, 0.6, 1e-9), written(t, "")
	m.Tuning, m.Classes[0] = &Tuning{Strength: 2, Decay: 0.5}, "[\n1, 2]"
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	if got := mustLoad(t, path); !reflect.DeepEqual(got, m) {
		t.Errorf("got %+v, want %+v", got, m)
	}
	if text, _ := os.ReadFile(path); !strings.Contains(string(text), `"shares": [0.125, 0.125, `) {
		t.Errorf("rows are not on one line:\n%s", text)
	}
}

func TestLoadReadsWhatEditorsSave(t *testing.T) {
	want := mustLoad(t, written(t, sample))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{"\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), wide} {
		if got := mustLoad(t, written(t, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q loads as %+v", text[:8], got)
		}
	}
	rounded := mustLoad(t, written(t, strings.Replace(sample, "0.1, 0.9", "0.333, 0.666", 1)))
	if math.Abs(rounded.Shares[0]-1./3) > 1e-12 {
		t.Errorf("rounded shares load as %v", rounded.Shares)
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"0.02, 0.98", "0.2, 0.98", `the matrix of "out" links, the row of "normal" sums to 1.18`},
		{"0.7, 0.3", "1.3, -0.3", `"confusion", the row of "Spam" holds 1.3`},
		{"0.1, 0.9", "0.1, 0.8, 0.1", `"shares" has 3 numbers for 2 classes`},
		{"0.1, 0.9", "0, 1", `gives "Spam" no nodes`},
		{"[0.7, 0.3], ", "", `"confusion" has 1 rows`},
		{`"normal"`, `"SPAM"`, `"SPAM" twice`},
		{`, "normal"`, "", `"classes" lists 1`},
		{`"out"`, `"outgoing"`, `"outgoing" is not a type`},
		{`"out"`, `"any"`, `"any" twice`},
		{`"shares"`, `"share"`, `unknown field "share"`},
		{"0.1, 0.9", `"0.1", 0.9`, "m.json:3: model.shares cannot hold this string"},
		{"0.95]],", "0.95],],", "m.json:4: not valid JSON"},
		{"]\n}", "]\n}{}", "m.json:9: not valid JSON"},
		{sample, "", "not valid JSON"},
	} {
		_, err := Load(written(t, strings.Replace(sample, c[0], c[1], 1)))
		if fault.KindOf(err) != fault.BadInput || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestResolveFollowsTheDatasClasses(t *testing.T) {
	choice := Choice{File: written(t, sample)}
	got, err := choice.Resolve([]string{"Normal", "spam"})
	want := &Model{
		Classes: []string{"Normal", "spam"}, Shares: []float64{0.9, 0.1}, Confusion: Matrix{{0.95, 0.05}, {0.3, 0.7}},
		Links: []Link{{Type: "out", Matrix: Matrix{{0.98, 0.02}, {0.4, 0.6}}}, {Type: "any", Matrix: Matrix{{0.75, 0.25}, {0.2, 0.8}}}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, classes := range [][]string{{"nonspam", "spam"}, {"normal", "other", "spam"}} {
		if _, err := choice.Resolve(classes); fault.KindOf(err) != fault.BadInput || !strings.Contains(err.Error(), "are not the data's") {
			t.Errorf("with %v: got %v", classes, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, offset, err := parse(text)
		if offset > int64(len(text)) {
			t.Fatalf("an error at byte %d of %d", offset, len(text))
		}
		if err == nil {
			if _, err := m.For(m.Classes); err != nil {
				t.Fatal(err)
			}
		}
	})
}
