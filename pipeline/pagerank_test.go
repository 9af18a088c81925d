package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/ingest/crawl"
	"kith.example/kith.git/ingest/crawl/crawltest"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
)

// The hub has the most in-links, but passes all its rank to one page, which keeps it.
func TestTopPageIsByPageRank(t *testing.T) {
	pages := crawltest.Response("http://a.example/hub", crawltest.HTML, "one <a href=/top>") +
		crawltest.Response("http://a.example/top", crawltest.HTML, "one two three <a href=//b.example>") +
		crawltest.Response("http://b.example/", crawltest.HTML, "one two <a href=//a.example/top>")
	for i := range 5 {
		pages += crawltest.Response(fmt.Sprint("http://a.example/", i), crawltest.HTML, "<a href=/hub>")
	}
	b, dir := budget.Budget{Memory: budget.Least, Threads: 2}, t.TempDir()
	archive := filepath.Join(dir, "a.warc")
	if err := os.WriteFile(archive, []byte(pages), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := crawl.Extract(t.Context(), b, []string{archive}, crawl.Options{Dir: dir}); err != nil {
		t.Fatal(err)
	}
	hosts, err := crawl.Fold(t.Context(), b, []string{dir}, crawl.FoldOptions{Rank: rankPages})
	if err != nil {
		t.Fatal(err)
	}
	defer hosts.Close()
	var got []string
	_, err = hosts.Features(t.Context(), nil, func(_ int, batch *format.Features) error {
		column := slices.Index(batch.Columns, format.Column{Name: "words_top"})
		for i := range batch.Nodes.Len() {
			got = append(got, fmt.Sprint(batch.Nodes.At(i), " ", batch.Values[int(batch.Starts[i])+column]))
		}
		return nil
	})
	if text := strings.Join(got, ", "); err != nil || text != "a.example 3, b.example 2" {
		t.Errorf("the words of the top pages are %s (%v)", text, err)
	}
}
