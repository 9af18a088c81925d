package crawl

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"kith.example/kith.git/ingest/crawl/crawltest"
	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
)

var small = budget.Budget{Memory: 256 << 20, Threads: 2}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func realArchive(t testing.TB, name string) string {
	if os.Getenv("KITH_DATA") == "" {
		t.Skip("KITH_DATA does not name the folder of real data")
	}
	return filepath.Join(os.Getenv("KITH_DATA"), "warc", name)
}

// parts returns the content of every file in a folder.
func parts(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func extract(t *testing.T, o Options, sources ...string) Totals {
	t.Helper()
	totals, err := Extract(t.Context(), small, sources, o)
	check(t, err)
	return totals
}

func TestPartsDependOnTheArchiveAlone(t *testing.T) {
	records, dir := crawltest.NewCrawl(1, 150, 10).Records, t.TempDir()
	a := writeFile(t, filepath.Join(dir, "a", "0.warc.gz"), crawltest.Gzip(records[:1400]...))
	b := writeFile(t, filepath.Join(dir, "b", "0.warc.gz"), crawltest.Gzip(records[1400:]...))
	together, apart := t.TempDir(), t.TempDir()
	if totals := extract(t, Options{Dir: together}, a, b, dir); totals.Archives != 2 || totals.Pages != 1500 {
		t.Errorf("totals are %+v", totals)
	}
	for _, path := range []string{b, a} {
		_, err := Extract(t.Context(), budget.Budget{Memory: budget.Least, Threads: 1}, []string{path}, Options{Dir: apart})
		check(t, err)
	}
	if got := parts(t, together); len(got) != 2 || !cmp.Equal(got, parts(t, apart)) {
		t.Errorf("the %d parts of one run differ from those of two", len(got))
	}
}

func TestPartIsATable(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	extract(t, o, writeFile(t, filepath.Join(t.TempDir(), "a.warc"), crawltest.Response("http://a.example", crawltest.HTML, `<a href=//b.example>hi</a><a href=x>`)))
	decoder, err := zstd.NewReader(nil)
	check(t, err)
	defer decoder.Close()
	for _, part := range parts(t, o.Dir) {
		text, err := decoder.DecodeAll([]byte(part), nil)
		check(t, err)
		cells := strings.Split(strings.TrimPrefix(string(text), partHeader), "\t")
		if len(cells) != columnCount || cells[urlColumn] != "http://a.example/" || cells[featureColumns] != "1" ||
			cells[linksColumn] != "http://b.example/" || cells[relativeColumn] != "http://a.example/x\n" {
			t.Errorf("the part holds %q", text)
		}
	}
}

func TestRerunSkipsOnlyWhatIsFinished(t *testing.T) {
	path, o := filepath.Join(t.TempDir(), "a.warc"), Options{Dir: t.TempDir()}
	write := func(body string) { writeFile(t, path, crawltest.Response("http://a.example/", crawltest.HTML, body)) }
	queries := func(words string) func() {
		return func() { o.Queries = new(page.Queries); o.Queries.Add([]byte(words)) }
	}
	for _, step := range []struct {
		name    string
		change  func()
		skipped int
	}{
		{"first run", func() { write("one") }, 0},
		{"same content", func() { write("one") }, 1},
		{"other content of the same size", func() { write("two") }, 0},
		{"queries", queries("a b"), 0},
		{"same queries", queries("B a"), 1},
		{"other queries", queries("a c"), 0},
		{"nofollow", func() { o.KeepNofollow = true }, 0},
		{"truncated part", func() {
			for name, part := range parts(t, o.Dir) {
				writeFile(t, filepath.Join(o.Dir, name), part[:len(part)-1])
			}
		}, 0},
	} {
		step.change()
		if totals := extract(t, o, path); totals.Skipped != step.skipped || totals.Pages != 1 || len(parts(t, o.Dir)) != 1 {
			t.Errorf("%s: totals are %+v", step.name, totals)
		}
	}
}

func TestTooMuchDamageLeavesNoPart(t *testing.T) {
	records := crawltest.NewCrawl(1, 100, 10).Records
	damage := func(n int) string {
		spoiled := slices.Clone(records[:10])
		for i := range n {
			spoiled[2*i] = spoiled[2*i][:400]
		}
		return strings.Join(spoiled, "")
	}
	whole := []byte(crawltest.Gzip(strings.Join(records, "")))
	noise := rand.NewChaCha8([32]byte{})
	_, _ = noise.Read(whole[len(whole)/4:])
	for _, c := range []struct {
		content string
		share   float64
		refusal string
	}{
		{damage(2), 0.2, ""},
		{damage(1), 0.01, ""},
		{damage(3), 0.2, "3 of its 10 records are damaged"},
		{damage(1), 0, "1 of its 10 records are damaged"},
		{string(whole), 0.2, "damaged past reading"},
		{"", 1, "no whole WARC record"},
		{"a\tb\n", 1, "no whole WARC record"},
	} {
		dir, o := t.TempDir(), Options{Dir: t.TempDir(), MaxDamaged: c.share}
		writeFile(t, filepath.Join(dir, "a.warc"), c.content)
		writeFile(t, filepath.Join(dir, "b.warc"), records[0])
		_, err := Extract(t.Context(), small, []string{dir}, o)
		switch written := len(parts(t, o.Dir)); {
		case c.refusal == "" && (err != nil || written != 2),
			c.refusal != "" && (fault.KindOf(err) != fault.BadInput || !strings.Contains(err.Error(), c.refusal) || written != 1):
			t.Errorf("want the refusal %q, got %d parts and %v", c.refusal, written, err)
		}
	}
}

func TestStoppedRunLeavesNoPart(t *testing.T) {
	path, o := writeFile(t, filepath.Join(t.TempDir(), "a.warc"), strings.Join(crawltest.NewCrawl(1, 100, 10).Records, "")), Options{Dir: t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { // as soon as the draft is there
		for entries := []os.DirEntry(nil); len(entries) == 0 && ctx.Err() == nil; entries, _ = os.ReadDir(o.Dir) {
			runtime.Gosched()
		}
		cancel()
	}()
	totals, err := Extract(ctx, small, []string{path}, o)
	for name := range parts(t, o.Dir) {
		if f, _ := readFooter(filepath.Join(o.Dir, name)); f.Pages != 1000 {
			t.Errorf("%s is left with %d pages, after %+v and %v", name, f.Pages, totals, err)
		}
	}
}

func TestRealArchives(t *testing.T) {
	for name, want := range map[string]Counts{
		"archive-org-2008.warc.gz": {Records: 822, Redirects: 7, Gone: 40},
		"whirlwind.warc.gz":        {Records: 4},
		"whirlwind.warc.wat.gz":    {Records: 2}, // it describes the request alone
	} {
		got := extract(t, Options{Dir: t.TempDir()}, realArchive(t, name)).Counts
		if want.Pages, want.Links = got.Pages, got.Links; got != want || (got.Pages == 0) != strings.Contains(name, ".wat") {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func FuzzRow(f *testing.F) {
	f.Add([]byte("http://a.example/\t2024-01-01T00:00:00Z\thtml\tsha1:x\t\t1\t0\t2.5\t\t\t\t\t\t\thttp://b.example/\thttp://a.example/x"))
	f.Fuzz(func(t *testing.T, line []byte) {
		var first, second page.Page
		if parseRow(line, &first) != nil {
			return
		}
		row := appendRow(nil, &first)
		if err := parseRow(row[:len(row)-1], &second); err != nil || !bytes.Equal(row, appendRow(nil, &second)) {
			t.Errorf("%q does not read back: %v", row, err)
		}
	})
}

func Example() {
	dir, _ := os.MkdirTemp("", "crawl")
	defer os.RemoveAll(dir)
	archive := filepath.Join(dir, "a.warc")
	_ = os.WriteFile(archive, []byte(crawltest.Response("http://a.example/", crawltest.HTML, `<a href="//b.example">b</a>`)), 0o666)
	for range 2 {
		totals, err := Extract(context.Background(), small, []string{archive}, Options{Dir: filepath.Join(dir, "pages")})
		fmt.Println(totals.Pages, totals.Links, totals.Skipped, err)
	}
	// Output:
	// 1 1 0 <nil>
	// 1 1 1 <nil>
}
