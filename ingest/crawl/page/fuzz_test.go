package page

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/nlnwa/gowarc/v3"
	"golang.org/x/net/html"

	"kith.example/kith.git/ingest/crawl/warc"
)

// jumble joins random pieces, which reaches further than random bytes.
func jumble(random *rand.Rand, start string, pieces []string) string {
	for range random.IntN(12) {
		start += pieces[random.IntN(len(pieces))]
	}
	return start
}

// compareTokens reports whether the short cut applies.
func compareTokens(t *testing.T, body []byte) bool {
	var got, want token
	size := plainToken(body, &got)
	if size == 0 {
		return false
	}
	wantSize := anyToken(body, &want)
	if got.kind == html.TextToken { // the tokenizer also rewrites line breaks
		var a, b text
		a.add(got.text)
		b.add(want.text)
		got.text, want.text = a.words, b.words
	}
	if size != wantSize || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: the short cut gives %d, %+v, the tokenizer %d, %+v", body, size, got, wantSize, want)
	}
	return true
}

func TestPlainTokensAgreeWithTheTokenizer(t *testing.T) {
	pieces := strings.Split(`<| | |>|>|/|/>|=|"|'|x| href| HREF=| rel="| href="a"| src='b'|&amp;|&copy=|&copy|&#65;|&|</|<!|`+"\n|\r|\x00|\f", "|")
	random, plain := rand.New(rand.NewPCG(1, 1)), 0
	for range 200_000 {
		start := []string{"<a", "<A ", "</a", "<meta", "<p", "<title", "", "x"}[random.IntN(8)]
		if compareTokens(t, []byte(jumble(random, start, pieces))) {
			plain++
		}
	}
	if plain < 10_000 {
		t.Errorf("only %d tokens were plain", plain)
	}
}

func TestPlainScriptsAndCommentsAgreeWithTheTokenizer(t *testing.T) {
	pieces := strings.Split("<|>|-|--|-->|--!>|<!--|<!|x| |/|</|</script|</SCRIPT>|</style |<script>|\x00", "|")
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		start := []string{"<script>", "<Style a=b>", "<script", "<!--"}[random.IntN(4)]
		if compareTokens(t, []byte(jumble(random, start, pieces))) {
			plain++
		}
	}
	if plain < 5_000 {
		t.Errorf("only %d tokens were plain", plain)
	}
}

func FuzzToken(f *testing.F) {
	f.Add([]byte(`<a href="x?a=1&amp;b=2&c=3" rel=nofollow hidden name='n'/> `))
	f.Add([]byte(`caf&eacute; </p> `))
	f.Fuzz(func(t *testing.T, body []byte) { compareTokens(t, body) })
}

// compareURLs reports whether the short cut applies.
func compareURLs(t *testing.T, address, ref string) bool {
	from := &base{url: appendAnyURL(nil, nil, []byte(address))}
	if len(from.url) == 0 {
		return false
	}
	want := appendAnyURL(nil, from, []byte(ref))
	if origin, _, _ := SplitURL(want); len(want) > 0 && origin == nil || bytes.ContainsFunc(want, func(c rune) bool { return c <= ' ' }) {
		t.Fatalf("%q on %s gives %q", ref, from.url, want)
	}
	got, plain := appendPlainURL(nil, from, []byte(ref))
	if plain && !bytes.Equal(got, want) {
		t.Fatalf("%q on %s: the short cut gives %q, the parser %q", ref, from.url, got, want)
	}
	return plain
}

func TestPlainURLsAgreeWithTheParser(t *testing.T) {
	pieces := strings.Split(`/ / . .. ../ ./ a b.example ? # % %2e %41 : :80 @ 1 0x1 xn-- - _ A \ ' [ ^ | { é`, " ")
	random, plain := rand.New(rand.NewPCG(1, 1)), 0
	for range 40_000 {
		start := []string{"http://", "https://a", "//", "/", "", "../", "mailto:"}[random.IntN(7)]
		if compareURLs(t, jumble(random, "http://h.example/", pieces), jumble(random, start, pieces)) {
			plain++
		}
	}
	if plain < 4000 {
		t.Errorf("only %d references were plain", plain)
	}
}

func FuzzURL(f *testing.F) {
	f.Add("http://a.example/b/c?d", "../e/f.html?g=1#h")
	f.Add("https://a.example:8080/", "//b.example?x")
	f.Fuzz(func(t *testing.T, address, ref string) { compareURLs(t, address, ref) })
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nRefresh: 0;url='x'\r\n\r\n1a\r\n<base href=/b><a href=c>d \r\n0\r\n\r\n"), false)
	f.Add([]byte("HTTP/1.1 301 Moved\nContent-Encoding: deflate, br\nLocation: /x\n\n"), false)
	f.Add([]byte(watJSON(`"Links":[{"path":"A@/href","url":"x"}]`)), true)
	parser := NewParser(Settings{})
	f.Fuzz(func(t *testing.T, block []byte, wat bool) {
		record := warc.Record{Type: gowarc.Response, Target: "http://a.example/", Block: block}
		if wat {
			record.Type = gowarc.Metadata
		}
		p, err := parser.Parse(&record)
		if err != nil {
			return
		}
		for _, link := range linksOf(p) {
			if origin, _, _ := SplitURL([]byte(link)); origin == nil {
				t.Errorf("%q is a link", link)
			}
		}
		for i, value := range p.Features {
			if value < 0 || math.IsInf(float64(value), 0) {
				t.Errorf("%s is %v", FeatureNames[i], value)
			}
		}
	})
}
