package crawl

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kith.example/kith.git/ingest/crawl/crawltest"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
)

// byInLinks ranks a page by the number of pages that link to it.
func byInLinks(_ context.Context, _ budget.Budget, graph *PageGraph, visit func([]float32) error) error {
	var batch curve.Batch
	ranks, last := make([]float32, graph.Pages), curve.Key(0)
	for part := range graph.Parts() {
		if err := graph.ReadPart(part, &batch); err != nil {
			return err
		}
		for _, key := range batch.Keys {
			if key.Pair() <= last {
				return fmt.Errorf("the edge %x follows %x", key, last)
			}
			lo, hi := key.Ends()
			ranks[hi] += float32(key.Direction() & curve.Up)
			ranks[lo] += float32(key.Direction() / curve.Down)
			last = key.Pair()
		}
	}
	return visit(ranks)
}

// folded is what Hosts hands to ingest.
type folded struct {
	Arcs     map[string]int     // by "src dst", and 0 by a lone node
	Features map[string]float64 // by "node column"
}

func foldDir(t *testing.T, b budget.Budget, dir string, rules name.Rules) folded {
	t.Helper()
	hosts, err := Fold(t.Context(), b, []string{dir}, FoldOptions{Names: rules, Rank: byInLinks})
	check(t, err)
	defer hosts.Close()
	f := folded{map[string]int{}, map[string]float64{}}
	_, err = hosts.Arcs(t.Context(), nil, func(_ int, b *format.Arcs) error {
		for i := range b.Len() {
			f.Arcs[b.Ends.At(2*i)+" "+b.Ends.At(2*i+1)] += int(b.Weights[i] / curve.One)
		}
		for i := range b.Lone.Len() {
			f.Arcs[b.Lone.At(i)] = 0
		}
		return nil
	})
	check(t, err)
	_, err = hosts.Features(t.Context(), nil, func(_ int, b *format.Features) error {
		for i := range b.Nodes.Len() {
			for j, value := range b.Values[b.Starts[i]:b.Starts[i+1]] {
				f.Features[b.Nodes.At(i)+" "+b.Columns[j].Name] = float64(value)
			}
		}
		return nil
	})
	check(t, err)
	return f
}

// extractSplit deals records into archives, and extracts those.
func extractSplit(t *testing.T, records []string, archives int) (dir string) {
	in, dir := t.TempDir(), t.TempDir()
	for i := range archives {
		var text strings.Builder
		for j := i; j < len(records); j += archives {
			text.WriteString(records[j])
		}
		writeFile(t, filepath.Join(in, fmt.Sprint(i, ".warc")), text.String())
	}
	extract(t, Options{Dir: dir}, in)
	return dir
}

func in(year int) string { return fmt.Sprintf("WARC-Date: %d-01-01T00:00:00Z", year) }

func pageOf(url string, words int, links string, fields ...string) string {
	body := strings.Repeat("word ", words)
	for link := range strings.FieldsSeq(links) {
		body += "<a href=" + link + "></a>"
	}
	return crawltest.Response(url, crawltest.HTML, body, fields...)
}

func TestFold(t *testing.T) {
	const digest = "WARC-Payload-Digest: sha1:ABC"
	for title, c := range map[string]struct {
		records  []string
		level    name.Level
		arcs     map[string]int
		features map[string]float64
	}{
		"statistics and weights": {
			records: []string{
				pageOf("http://a.example/", 2, "/y //b.example/1 //b.example/2 //b.example/2#again"),
				pageOf("http://a.example/x", 4, "/y https://B.example./1"),
				pageOf("https://a.example/z", 0, ""),
				pageOf("http://a.example/y", 10, "//b.example:81"),
			},
			arcs: map[string]int{"a.example b.example": 3, "a.example b.example:81": 1},
			features: map[string]float64{
				"a.example pages": 4, "a.example words_home": 2, "a.example words_top": 10, "a.example words_mean": 4,
				"a.example words_deviation": math.Sqrt(14), "a.example word_length_mean": 4,
			},
		},
		"the latest copy counts": {
			records: []string{
				pageOf("http://a.example/", 1, "//old.example", in(2020)),
				pageOf("http://A.example", 2, "//new.example", in(2022)),
				pageOf("http://a.example/", 2, "//new.example", in(2022)),
				pageOf("http://a.example/", 3, "//undated.example", "WARC-Date: 2009-03-65"),
				crawltest.Response("http://a.example/", "503 Busy", "", in(2023)),
				pageOf("http://a.example/removed", 9, "//old.example", in(2020)),
				crawltest.Response("http://a.example/removed", "410 Gone", "", in(2021)),
			},
			arcs:     map[string]int{"a.example new.example": 1},
			features: map[string]float64{"a.example pages": 1, "a.example words_mean": 2},
		},
		"redirects": {
			records: []string{
				crawltest.Response("http://old.example/", "301 Moved\r\nLocation: http://a.example/", ""),
				crawltest.Response("http://a.example/", "301 Moved\r\nLocation: https://a.example/", ""),
				crawltest.Response("https://a.example/", "302 Found\r\nLocation: /en/start", ""),
				pageOf("https://a.example/b", 1, ""),
				pageOf("https://a.example/en/start", 5, ""),
				pageOf("http://rootless.example/a/long/way", 1, ""),
				pageOf("http://rootless.example/near", 7, ""),
			},
			arcs:     map[string]int{"old.example a.example": 1, "a.example": 0, "rootless.example": 0},
			features: map[string]float64{"a.example pages": 2, "a.example words_home": 5, "a.example words_top": 5, "rootless.example words_home": 7},
		},
		"revisits": {
			records: []string{
				pageOf("http://a.example/", 3, "/x http://b.example/", in(2020), digest),
				pageOf("http://a.example/", 8, "//c.example", in(2021)),
				crawltest.Record("revisit", "http://a.example/", "", in(2022), digest),
				crawltest.Record("revisit", "http://mirror.example/", "HTTP/1.1 200 OK\r\n\r\n", in(2019), digest),
				pageOf("http://d.example/", 6, "", in(2020)),
				crawltest.Record("revisit", "http://d.example/", "HTTP/1.1 304 Not Modified\r\n\r\n", in(2021)),
				crawltest.Record("revisit", "http://e.example/", "", in(2021), "WARC-Refers-To-Target-URI: <http://d.example/>"),
				crawltest.Record("revisit", "http://unknown.example/", "", "WARC-Payload-Digest: sha1:ABCD"),
			},
			arcs:     map[string]int{"a.example b.example": 1, "mirror.example b.example": 1, "d.example": 0, "e.example": 0},
			features: map[string]float64{"a.example words_mean": 3, "mirror.example words_home": 3, "d.example pages": 1, "e.example words_home": 6},
		},
		"domains": {
			records: []string{
				pageOf("http://blog.a.example/", 1, "//www.b.example //a.example"),
				pageOf("http://a.example/", 5, "//b.example"),
			},
			level:    name.Domain,
			arcs:     map[string]int{"a.example b.example": 2},
			features: map[string]float64{"a.example pages": 2, "a.example words_home": 5, "a.example words_mean": 3},
		},
	} {
		for _, archives := range []int{1, len(c.records)} {
			got := foldDir(t, small, extractSplit(t, c.records, archives), name.Rules{Level: c.level})
			if diff := cmp.Diff(c.arcs, got.Arcs); diff != "" {
				t.Errorf("%s: the arcs differ:\n%s", title, diff)
			}
			for cell, want := range c.features {
				if value, has := got.Features[cell]; !has || float32(value) != float32(want) {
					t.Errorf("%s: %s is %v, want %v", title, cell, value, want)
				}
			}
			if _, has := got.Features["a.example query_recall_mean"]; has {
				t.Errorf("%s: there are query features without queries", title)
			}
		}
	}
}

func TestFoldDependsOnThePagesAlone(t *testing.T) {
	records := crawltest.NewCrawl(1, 300, 8).Records
	for i, record := range records[:500] { // other copies with the same date
		records = append(records, strings.Replace(record, "<p>", fmt.Sprintf("%3d", i), 1))
	}
	want := foldDir(t, small, extractSplit(t, records, 1), name.Rules{})
	slices.Reverse(records)
	// This budget leaves the sorters 4 MiB.
	tight := budget.Budget{Memory: (40 + 12 + 4) << 20 * 8 / 7, Threads: 1}
	if got := foldDir(t, tight, extractSplit(t, records, 7), name.Rules{}); !cmp.Equal(want, got, cmpopts.EquateNaNs()) || len(got.Arcs) < 1000 {
		t.Errorf("one archive gives %d arcs, and seven give %d, or other values", len(want.Arcs), len(got.Arcs))
	}
}

func TestFoldRefusesBadParts(t *testing.T) {
	records := crawltest.NewCrawl(1, 10, 2).Records
	spoil := func(change func(part string) string) func(string) {
		return func(dir string) {
			for name, part := range parts(t, dir) {
				writeFile(t, filepath.Join(dir, name), change(part))
			}
		}
	}
	for want, prepare := range map[string]func(dir string){
		"not a whole part": spoil(func(part string) string { return part[:len(part)/2] }),
		"damaged":          spoil(func(part string) string { return part[:500] + "????" + part[504:] }),
		"another version":  spoil(func(part string) string { return strings.Replace(part, `"version":1`, `"version":0`, 1) }),
		"--keep-nofollow differed": func(dir string) {
			o := Options{Dir: dir}
			o.KeepNofollow = true
			extract(t, o, writeFile(t, filepath.Join(t.TempDir(), "b.warc"), records[0]))
		},
	} {
		dir := extractSplit(t, records, 1)
		prepare(dir)
		if _, err := Fold(t.Context(), small, []string{dir}, FoldOptions{Rank: byInLinks}); fault.KindOf(err) != fault.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
