package page

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"kith.example/kith.git/ingest/crawl/warc"
)

func gzippedSize(text string) int {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.Len()
}

// slowPage is a page read the slow way: by net/http, the HTML tree and regular expressions.
type slowPage struct {
	size   int
	text   []byte
	title  string
	inLink []bool              // for each byte of text
	links  []map[string]string // as a WAT has them
	metas  []map[string]string
	base   string
}

var (
	wordPattern = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]|\p{Nd})(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]|\p{Nd}|\p{M})*`)
	inlineTags  = strings.Fields("a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr s samp small span strike strong sub sup tt u var wbr")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readSlowly(t *testing.T, block []byte) *slowPage {
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(block)), nil)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	if encoding, name, _ := charset.DetermineEncoding(body, response.Header.Get("Content-Type")); name != "utf-8" {
		body, err = encoding.NewDecoder().Bytes(body)
		check(t, err)
	}
	tree, err := html.ParseWithOptions(bytes.NewReader(body), html.ParseOptionEnableScripting(false))
	check(t, err)
	p := &slowPage{size: len(body)}
	p.visit(tree, false)
	return p
}

func (p *slowPage) write(text string, inLink bool) {
	text = strings.ReplaceAll(text, "\u00ad", "")
	p.text = append(p.text, text...)
	p.inLink = append(p.inLink, slices.Repeat([]bool{inLink}, len(text))...)
}

func (p *slowPage) visit(n *html.Node, inLink bool) {
	if n.Type == html.TextNode {
		p.write(n.Data, inLink)
	}
	if n.Type != html.ElementNode && n.Type != html.DocumentNode {
		return
	}
	attributes := map[string]string{}
	for _, a := range n.Attr {
		attributes[a.Key] = a.Val
	}
	for _, key := range []string{"href", "src"} {
		if url, has := attributes[key]; has {
			p.links = append(p.links, map[string]string{"path": strings.ToUpper(n.Data) + "@/" + key, "url": url, "rel": attributes["rel"]})
		}
	}
	if !slices.Contains(inlineTags, n.Data) {
		p.write(" ", false)
		defer p.write(" ", false)
	}
	switch n.Data {
	case "a":
		_, inLink = attributes["href"]
	case "base":
		p.base = attributes["href"]
	case "meta":
		p.metas = append(p.metas, attributes)
	case "title":
		if p.title == "" && n.FirstChild != nil {
			p.title = n.FirstChild.Data
		}
		return
	case "script", "style", "iframe", "template":
		return
	}
	for child := range n.ChildNodes() {
		p.visit(child, inLink)
	}
}

func (p *slowPage) features(queries []string) [FeatureCount]float64 {
	var words []string
	var anchored, hits, entropy float64
	found, trigrams := map[string]bool{}, map[string]float64{}
	for _, at := range wordPattern.FindAllIndex(p.text, -1) {
		word := strings.ToLower(string(p.text[at[0]:at[1]]))
		if words = append(words, word); len(words) >= 3 {
			trigrams[strings.Join(words[len(words)-3:], " ")]++
		}
		if p.inLink[at[0]] {
			anchored++
		}
		if slices.Contains(queries, word) {
			hits, found[word] = hits+1, true
		}
	}
	n, letters, spaced := float64(len(words)), strings.Join(words, ""), strings.Join(words, " ")+" "
	for _, count := range trigrams {
		entropy -= count / (n - 2) * math.Log2(count/(n-2))
	}
	rate := float64(len(spaced)) / float64(gzippedSize(spaced))
	if n < 3 {
		entropy = math.NaN()
	}
	if n == 0 {
		rate = math.NaN()
	}
	return [...]float64{
		n, float64(len(wordPattern.FindAllString(p.title, -1))), float64(utf8.RuneCountInString(letters)) / n, anchored / n,
		float64(len(letters)) / float64(p.size), rate, entropy, hits / n, float64(len(found)) / float64(len(queries)),
	}
}

func (p *slowPage) wat(t *testing.T) string {
	head, err := json.Marshal(map[string]any{"Title": p.title, "Base": p.base, "Metas": p.metas})
	check(t, err)
	links, err := json.Marshal(p.links)
	check(t, err)
	return watJSON(`"Head":` + string(head) + `,"Links":` + string(links))
}

// The WAT among the real data describes a request and so has no links. Each
// page's WAT record is therefore written here, from the page's tree.
func TestRealPages(t *testing.T) {
	if os.Getenv("KITH_DATA") == "" {
		t.Skip("KITH_DATA does not name the folder of real data")
	}
	words, queries := strings.Fields("the archive de escopete free music viagra"), new(Queries)
	queries.Add([]byte(strings.Join(words, " ")))
	parser, pages, links := NewParser(Settings{Queries: queries}), 0, 0
	for _, name := range []string{"whirlwind.warc.gz", "archive-org-2008.warc.gz"} {
		data, err := os.ReadFile(filepath.Join(os.Getenv("KITH_DATA"), "warc", name))
		check(t, err)
		reader := warc.NewReader(t.Context(), bytes.NewReader(data), int64(len(data)))
		for record, err := reader.Next(); err == nil; record, err = reader.Next() {
			if !Wanted(&record) {
				continue
			}
			got, err := parser.Parse(&record)
			if err != nil || got.Kind != HTML {
				continue
			}
			slow := readSlowly(t, record.Block)
			for i, want := range slow.features(words) {
				if value := float64(got.Features[i]); math.IsNaN(value) != math.IsNaN(want) || math.Abs(value-want) > 1e-6*want {
					t.Errorf("%s: %s is %v, want %v", got.URL, FeatureNames[i], value, want)
				}
			}
			wat := mustParse(t, Settings{}, watRecordOf(record.Target, slow.wat(t)))
			if diff := cmp.Diff(linksOf(got), linksOf(wat)); diff != "" || wat.Features[TitleWords] != got.Features[TitleWords] {
				t.Errorf("%s: the WARC (-) and the WAT (+) differ:\n%s", got.URL, diff)
			}
			pages, links = pages+1, links+len(linksOf(got))
		}
	}
	if pages < 90 || links < 5000 {
		t.Errorf("only %d pages with %d links were compared", pages, links)
	}
}
