package table

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"kith.example/kith.git/internal/budget"
)

func Example() {
	w, _ := Create("-", []Column{{"node", Text}, {"score", Float}}, WithHeader)
	defer w.Discard()
	block := w.NewBlock()
	block.String("a.example")
	block.Float(1.0 / 3)
	if err := errors.Join(w.Append(block), w.Commit()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// node	score
	// a.example	0.3333333
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readAll returns the rows of a file by line, with their cells joined by bars.
func readAll(path string, d Dialect) (map[int64]string, error) {
	var mu sync.Mutex
	lines := map[int64]string{}
	_, err := NewReader(budget.Budget{Memory: budget.Least, Threads: 3}, 0).Read(context.Background(), "", []string{path}, func(in *Input) (Parser, error) {
		in.Dialect = d
		return Parser{Parse: func(_ int, rows *Rows) error {
			mu.Lock()
			defer mu.Unlock()
			for rows.Next() {
				lines[rows.Line] = string(bytes.Join(rows.Cells, []byte("|")))
			}
			return nil
		}}, in.Decode()
	})
	return lines, err
}

func TestSplitting(t *testing.T) {
	for _, c := range []struct {
		separator  byte
		text, want string
	}{
		{',', ` a , "b,""c""" ,d`, `a|b,"c"|d`},
		{',', "\"a\nb\",c\r", "a\nb|c"},
		{',', `"Al" Smith,5" disk`, `"Al" Smith|5" disk`},
		{',', `'=x,"''-y",'z`, `=x|'-y|'z`},
		{'\t', "\"a\tb c\t", `"a|b c|`},
		{';', "\ufeffa\u00a0;b", "a|b"},
		{' ', "a \t \"b c\" d#e # note", "a|b c|d#e"},
	} {
		rows := NewRows([]byte(c.text+"\n"), 1, Dialect{Separator: c.separator})
		if !rows.Next() || string(bytes.Join(rows.Cells, []byte("|"))) != c.want || rows.Next() {
			t.Errorf("%q gives %q, want %q", c.text, rows.Cells, c.want)
		}
	}
}

func TestCellsOfSeveralLinesSurviveTheEndsOfBlocks(t *testing.T) {
	const n = 60_000
	path := filepath.Join(t.TempDir(), "notes.csv")
	var text bytes.Buffer
	for i := range n {
		fmt.Fprintf(&text, "%d,\"one\n#two, \"\"2\"\"\nthree\"\n", i)
	}
	must(t, os.WriteFile(path, text.Bytes(), 0o600))
	lines, err := readAll(path, Dialect{Separator: ','})
	must(t, err)
	for i := range int64(n) {
		if want := fmt.Sprintf("%d|one\n#two, \"2\"\nthree", i); lines[3*i+1] != want || len(lines) != n {
			t.Fatalf("line %d is %q", 3*i+1, lines[3*i+1])
		}
	}
}

// Wherever a block ends, its rows and the rest's are the rows of the whole.
func FuzzCut(f *testing.F) {
	f.Add("a,\"b\nc\",d\n#\"\n\"e\"f,\"\"\ng\n", uint(9), false)
	f.Add("\"a\tb\nc\"\td\n", uint(6), true)
	f.Fuzz(func(t *testing.T, text string, at uint, tabs bool) {
		d, data := Dialect{Separator: ','}, []byte(text+"\n")
		if tabs {
			d.Separator = '\t'
		}
		walk := func(data []byte) (all []string, clean bool) {
			rows := NewRows(data, 1, d)
			for rows.Next() {
				all = append(all, fmt.Sprintf("%q", rows.Cells))
			}
			return all, rows.rejects.count == 0
		}
		n := d.cut(data[:at%uint(len(data))])
		whole, clean := walk(data)
		head, _ := walk(data[:n])
		if tail, _ := walk(data[n:]); clean && !slices.Equal(whole, append(head, tail...)) {
			t.Fatalf("cut at %d: %v and %v, but whole %v", n, head, tail, whole)
		}
	})
}

func writeSample(t *testing.T, path string, threads int) []byte {
	w, err := Create(path, []Column{{"node", Text}, {"count", Int}, {"a", Float}, {"b", Float}}, WithHeader)
	must(t, err)
	must(t, w.WriteBlocks(t.Context(), threads, 9, func(_, i int, b *Block) error {
		for row := range 700 * (i % 3) {
			b.String(fmt.Sprint("=n", i, "-", row))
			b.Int(int64(-row))
			b.Float(float32(math.NaN()))
			b.Float(0.1)
		}
		return nil
	}))
	must(t, w.Commit())
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestWrittenBytesDoNotDependOnThreads(t *testing.T) {
	for base, last := range map[string]string{
		"t.tsv": "=n8-1399|-1399||0.1", "t.TSV.gz": "=n8-1399|-1399||0.1", "t.parquet": "=n8-1399|-1399|NaN|0.1",
		"t.jsonl.zst": `{"node":"=n8-1399","count":-1399,"a":null,"b":0.1}`, "t.csv": `"'=n8-1399",-1399,,0.1`,
	} {
		path := filepath.Join(t.TempDir(), base)
		if !bytes.Equal(writeSample(t, path, 1), writeSample(t, path, 4)) {
			t.Errorf("%s differs", base)
		}
		lines, err := readAll(path, Dialect{Separator: '\t'})
		must(t, err)
		if got := lines[int64(len(lines))]; got != last || len(lines) < 6300 {
			t.Errorf("%s: %d lines, the last %q", base, len(lines), got)
		}
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for _, text := range []string{"=1+1", "+x", "-x", "@x", "\t=x", " =x", `=a,"b"`} {
		record, err := csv.NewReader(bytes.NewReader(appendCSV(nil, []byte(text), true))).Read()
		if err != nil || len(record) != 1 || record[0] != "'"+text {
			t.Errorf("%q is written as %q (%v)", text, record, err)
		}
	}
}

func TestLimits(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	comments := encoder.EncodeAll([]byte(strings.Repeat("#"+strings.Repeat("x", 1<<16)+"\n", 64)), nil)
	for want, data := range map[string][]byte{
		":2: the line is longer than": append([]byte("a\n"), make([]byte, MaxLine+1)...),
		":1: the row has more than":   bytes.Repeat([]byte("a,"), MaxColumns+1),
		"expands more than":           bytes.Repeat(comments, 100),
		"window is over":              {0x28, 0xb5, 0x2f, 0xfd, 0, 18 << 3, 1, 0, 0},
		"zip archive":                 []byte("PK\x03\x04"),
	} {
		path := filepath.Join(t.TempDir(), "x")
		must(t, os.WriteFile(path, data, 0o600))
		if _, err := readAll(path, Dialect{Separator: ','}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLongAndEmptyLinesKeepTheirPlaces(t *testing.T) {
	want := map[int64]string{}
	var data []byte
	line := int64(1)
	for i, size := range []int{3 * longRow, 2 * longRow, 5, longRow - 1, longRow, blockSize, 2*longRow + 1, 7} {
		want[line] = strings.Repeat(string(rune('a'+i)), size)
		data = append(append(data, want[line]+"\n"...), strings.Repeat("\n", 9*i)+strings.Repeat(" \r\n", i)...)
		line += int64(1 + 10*i)
	}
	path := filepath.Join(t.TempDir(), "x")
	must(t, os.WriteFile(path, data, 0o600))
	if got, err := readAll(path, Dialect{Separator: ','}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got the lines %v and %v", slices.Sorted(maps.Keys(got)), err)
	}
}

func TestLongRowsOfManyFilesShareOneBuffer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x")
	must(t, os.WriteFile(path, bytes.Repeat([]byte(strings.Repeat("x", 2*longRow)+"\n"), 2), 0o600))
	var starts sync.Map
	var blocks atomic.Int64
	_, err := NewReader(budget.Budget{Memory: budget.Least, Threads: 3}, 0).Read(t.Context(), "", []string{path, path, path}, func(in *Input) (Parser, error) {
		must(t, in.Decode())
		_, err := in.Sample()
		return Parser{Parse: func(_ int, rows *Rows) error {
			if _, seen := starts.LoadOrStore(&rows.Data[0], true); seen {
				blocks.Add(1)
			}
			return nil
		}}, err
	})
	if err != nil || blocks.Load() != 5 {
		t.Errorf("%d of 6 blocks reused a buffer (%v)", blocks.Load(), err)
	}
}

func TestExpandLeavesOutWhatIsNotData(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "crawl [1]")
	must(t, os.MkdirAll(filepath.Join(dir, "day=2"), 0o700))
	for _, base := range []string{"part-0", "day=2/part-1", "_SUCCESS", ".part-0.crc", "part-0.crc", "README.md"} {
		must(t, os.WriteFile(filepath.Join(dir, base), nil, 0o600))
	}
	for _, source := range []string{dir, filepath.Dir(dir) + "/*/*"} {
		if got, err := Expand(source); err != nil || !slices.Equal(got, []string{dir + "/day=2/part-1", dir + "/part-0"}) {
			t.Errorf("%s gives %v, %v", source, got, err)
		}
	}
	if _, err := Expand(filepath.Dir(dir) + "/*.gz"); err == nil {
		t.Error("a pattern that matches nothing is no error")
	}
}
