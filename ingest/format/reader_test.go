package format

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

func ExampleReader_Arcs() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "part-0.csv"), []byte("From;To;Links\r\nhttp://A.example/;b.example;2,5\r\n"), 0o600)

	r, _ := NewReader(Options{}, budget.Budget{Memory: budget.Least, Threads: 1})
	reports, _ := r.Arcs(context.Background(), []string{dir}, func(_ int, arcs *Arcs) error {
		fmt.Println(arcs.Line(0), arcs.Ends.At(0), arcs.Ends.At(1), float64(arcs.Weights[0])/float64(curve.One))
		return nil
	})
	fmt.Println(reports[0].Format, reports[0].Rows)
	// Output:
	// 2 a.example b.example 2.5
	// csv 1
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, base, text string) string {
	t.Helper()
	path := filepath.Join(dir, base)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// listing reads files and spells out what the batches hold.
type listing struct {
	*Reader
	mu      sync.Mutex
	items   []string
	lines   map[string]int64
	reports []Report
}

func newListing(t testing.TB, o Options, threads int) *listing {
	r, err := NewReader(o, budget.Budget{Memory: budget.Least, Threads: threads})
	must(t, err)
	return &listing{Reader: r, lines: map[string]int64{}}
}

func (l *listing) add(line int64, item string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items, l.lines[item] = append(l.items, item), line
}

func (l *listing) spelling(s Spelling) string {
	if s == NoLabel {
		return "?"
	}
	return l.classes.class(s)
}

func (l *listing) arcs(_ int, b *Arcs) error {
	for i := range b.Len() {
		item := b.Ends.At(2*i) + map[bool]string{false: ">", true: "<>"}[b.Undirected] + b.Ends.At(2*i+1)
		if len(b.Weights) > 0 && b.Weights[i] != curve.One {
			item += fmt.Sprint("*", float64(b.Weights[i])/1e6)
		}
		l.add(b.Line(i), item)
	}
	for i := range b.Lone.Len() {
		l.add(0, b.Lone.At(i))
	}
	return nil
}

func (l *listing) labels(_ int, b *Labels) error {
	for i, class := range b.Class {
		l.add(b.Line(i), b.Nodes.At(i)+"="+l.spelling(class))
	}
	return nil
}

func (l *listing) priors(_ int, b *Priors) error {
	for i := range b.Nodes.Len() {
		item := b.Nodes.At(i)
		if len(b.Class) > 0 {
			item += "=" + l.spelling(b.Class[i])
		}
		if b.Form == Partial {
			item += fmt.Sprint(":", b.P[i])
		}
		for c, class := range b.Columns {
			item += fmt.Sprint(",", l.spelling(class), ":", b.P[i*len(b.Columns)+c])
		}
		if len(b.Source) > 0 {
			item += "/" + sourceNames[b.Source[i]]
		}
		l.add(b.Line(i), item)
	}
	return nil
}

func (l *listing) features(_ int, b *Features) error {
	for i := range b.Nodes.Len() {
		item := b.Nodes.At(i)
		for j := b.Starts[i]; j < b.Starts[i+1]; j++ {
			switch v, c := b.Values[j], j-b.Starts[i]; {
			case b.Sparse:
				item += fmt.Sprint(",", b.Index[j], ":", v)
			case b.Columns[c].Categorical && v >= 0:
				item += "," + b.Columns[c].Name + "=" + b.Categories[int(v)]
			default:
				item += fmt.Sprint(",", b.Columns[c].Name, ":", v)
			}
		}
		l.add(b.Line(i), item)
	}
	return nil
}

var inputKinds = []string{"edges", "recrawled", "names", "nodes", "list", "labels", "priors", "features"}

// list returns the sorted items of an input, with spaces between them.
func (l *listing) list(kind string, sources ...string) (_ string, err error) {
	switch ctx := context.Background(); kind {
	case "edges":
		l.reports, err = l.Arcs(ctx, sources, l.arcs)
	case "recrawled":
		l.reports, err = l.Recrawled(ctx, sources, l.arcs)
	case "labels":
		l.reports, err = l.Labels(ctx, sources, l.labels)
	case "list":
		l.reports, err = l.List(ctx, "x", sources, l.labels)
	case "priors":
		l.reports, err = l.Priors(ctx, sources, l.priors)
	case "features":
		l.reports, err = l.Features(ctx, sources, l.features)
	case "names":
		l.reports, err = l.Names(ctx, sources, func(_ int, b *Names) error {
			for i := range b.IDs.Len() {
				l.add(b.Line(i), b.IDs.At(i)+"="+b.Names.At(i))
			}
			return nil
		})
	case "nodes":
		l.reports, err = l.Nodes(ctx, sources, func(_ int, b *Nodes) error {
			for i := range b.Nodes.Len() {
				l.add(b.Line(i), b.Nodes.At(i))
			}
			return nil
		})
	}
	slices.Sort(l.items)
	return strings.Join(l.items, " "), err
}

// example is a file and its listing, or after a "!" a part of the error that it gives.
type example struct {
	title, text, want string
	options           Options
}

func checkExamples(t *testing.T, kind string, examples []example) {
	dir := t.TempDir()
	for _, e := range examples {
		got, err := newListing(t, e.options, 2).list(kind, write(t, dir, "f", e.text))
		if cause, bad := strings.CutPrefix(e.want, "!"); bad {
			if err == nil || fault.KindOf(err) != fault.BadInput || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %q and %v, want the error %q", e.title, got, err, cause)
			}
		} else if err != nil || got != e.want {
			t.Errorf("%s: got %q and %v, want %q", e.title, got, err, e.want)
		}
	}
}

func packed(t *testing.T, text string, open func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := open(&out)
	_, err := io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func gzipped(t *testing.T, text string) string {
	return packed(t, text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func TestEncodings(t *testing.T) {
	const text, want = "1 2\n2 3\n", "1>2 2>3"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	long := gzipped(t, strings.Repeat("10 20\n", 100_000))
	checkExamples(t, "edges", []example{
		{title: "byte-order mark", text: "\ufeff" + text, want: want},
		{title: "UTF-16", text: utf16, want: want},
		{title: "UTF-16 without a mark", text: utf16[2:], want: "!UTF-16"},
		{title: "Latin-1", text: "a b\nb caf\xe9\n", want: "!f:2: the text is not UTF-8"},
		{title: "gzip members", text: gzipped(t, text[:5]) + gzipped(t, text[5:]), want: want},
		{title: "truncated gzip", text: long[:len(long)-40], want: "!gzip data is truncated"},
		{title: "truncated short gzip", text: gzipped(t, text)[:22], want: "!gzip data is truncated"},
		{title: "damaged gzip", text: long[:len(long)-8] + "12345678", want: "!gzip data is damaged"},
		{title: "zstd", text: packed(t, text, func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }), want: want},
		{title: "xz", text: packed(t, text, func(w io.Writer) io.WriteCloser { z, _ := xz.NewWriter(w); return z }), want: want},
		{title: "bzip2", text: "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x3b\x17\xf9\xf0\x00\x00\x02\x58\x00\x00\x10\x40\x00\x38\x00\x20\x00\x22\x1e\x8d\x06\x68\x15\x2a\x18\x5d\xc9\x14\xe1\x42\x40\xec\x5f\xe7\xc0", want: want},
	})
}

// dirtyParts writes numbered parts whose every 30,000th line is bad.
func dirtyParts(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir, "_SUCCESS", "")
	write(t, dir, "part-0", "")
	for part := 1; part <= 3; part++ {
		var text strings.Builder
		for line := 1; line <= 70_000; line++ {
			if line%30_000 == 0 {
				text.WriteString("short\n")
			} else {
				fmt.Fprintf(&text, "%d\t%d\n", part, line)
			}
		}
		write(t, dir, fmt.Sprint("part-", part), text.String())
	}
	return dir
}

func TestBadLinesAreTheSameForAnyThreads(t *testing.T) {
	dir, rejects := dirtyParts(t), filepath.Join(t.TempDir(), "rejects.tsv")
	for _, threads := range []int{1, 2, 7} {
		for _, skip := range []int64{0, 5} {
			l := newListing(t, Options{SkipBadLines: skip, Rejects: rejects}, threads)
			_, err := l.Arcs(t.Context(), []string{dir}, func(int, *Arcs) error { return nil })
			if err == nil || !strings.Contains(err.Error(), "part-1:30000: 1 column") {
				t.Errorf("%d threads, skipping %d: %v", threads, skip, err)
			}
		}
		l := newListing(t, Options{SkipBadLines: 6, Rejects: rejects}, threads)
		reports, err := l.Arcs(t.Context(), []string{dir}, func(_ int, b *Arcs) error {
			for i := range b.Len() {
				if b.Line(i) != int64(b.Ends.Refs[2*i+1]) || b.Index != int(b.Ends.Refs[2*i]) {
					return fmt.Errorf("arc %s is said to be on %s:%d", b.Ends.At(2*i+1), b.File, b.Line(i))
				}
			}
			return nil
		})
		must(t, errors.Join(err, l.Close()))
		if r := reports[2]; r.Rows != 69_998 || r.Skipped != 2 || reports[0].Format != "empty" {
			t.Errorf("reports: %+v", reports)
		}
		text, _ := os.ReadFile(rejects)
		rows := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
		if len(rows) != 6 || !slices.IsSorted(rows) || !strings.Contains(rows[5], "part-3\t60000\t1 column") || !strings.HasSuffix(rows[5], "\tshort") {
			t.Errorf("rejects:\n%s", text)
		}
	}
}

func TestNamesSurviveEveryOutputFormat(t *testing.T) {
	names := []string{
		"007", "7", "18446744073709551616", "NA", "null", "1e5", "#tag", "%x", "=1+1", "'=1", "'a", "-1", "@a", `"`, `"a"`, `a"b`, `a\b`,
		"a,b", "a;b", "a b", " a ", "a\tb", "a|b", `{"a":1}`, "[1]", "Zoë", "\ufeffa", "node", "```", "sep=;", "@relation x", "1 -> 2", "a 1:2",
	}
	for _, ext := range []string{".tsv", ".csv", ".jsonl", ".parquet", ".csv.gz", ".tsv.zst"} {
		for _, first := range names {
			path := filepath.Join(t.TempDir(), "out"+ext)
			w, err := table.Create(path, []table.Column{{Name: "node"}, {Name: "label"}}, table.WithHeader)
			must(t, err)
			block := w.NewBlock()
			for _, cell := range []string{first, "spam", "z", "ham"} {
				block.String(cell)
			}
			must(t, errors.Join(w.Append(block), w.Commit()))
			l := newListing(t, Options{}, 1)
			if _, err := l.list("priors", path); err != nil || len(l.items) != 2 || !slices.Contains(l.items, first+"=spam") {
				t.Errorf("%s: %q comes back as %q (%v)", ext, first, l.items, err)
			}
		}
	}
}

// FuzzReaders wants any text to be read, with sound names, or refused as bad input.
func FuzzReaders(f *testing.F) {
	for kind, examples := range map[uint8][]example{0: slices.Concat(edgeExamples, graphExamples), 2: nameExamples, 4: listExamples, 5: labelExamples, 6: priorExamples, 7: featureExamples} {
		for _, e := range examples {
			f.Add(e.text[:min(len(e.text), 400)], kind, uint8(0))
		}
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, kind, choice uint8) {
		o := Options{Header: choice&1 != 0, SkipBadLines: int64(choice & 6), Rejects: filepath.Join(dir, "rejects"), Positive: "x"[:choice>>3&1]}
		if formats := GraphFormats(); choice >= 128 {
			o.Format, o.Names.Level = formats[int(choice>>4)%len(formats)], name.Domain
		}
		l := newListing(t, o, 1)
		_, err := l.list(inputKinds[int(kind)%len(inputKinds)], write(t, dir, "f", text))
		if must(t, l.Close()); err != nil && fault.KindOf(err) != fault.BadInput {
			t.Fatal(err)
		}
		if slices.Contains(l.items, "") {
			t.Fatalf("an empty name in %q", l.items)
		}
	})
}
