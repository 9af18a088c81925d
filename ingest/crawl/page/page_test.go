package page

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"kith.example/kith.git/ingest/crawl/crawltest"
	"kith.example/kith.git/ingest/crawl/warc"
)

const address = "http://a.example/dir/page.html?q"

func parse(t *testing.T, settings Settings, text string) (*Page, error) {
	t.Helper()
	record, err := warc.NewReader(t.Context(), strings.NewReader(text), int64(len(text))).Next()
	if err != nil {
		t.Fatal(err)
	}
	if !Wanted(&record) {
		return nil, ErrNoPage
	}
	return NewParser(settings).Parse(&record)
}

func mustParse(t *testing.T, settings Settings, text string) *Page {
	t.Helper()
	p, err := parse(t, settings, text)
	if err != nil {
		t.Fatalf("%.300q: %v", text, err)
	}
	return p
}

func htmlRecord(body string) string { return crawltest.Response(address, crawltest.HTML, body) }

func linksOf(p *Page) []string {
	return slices.Sorted(strings.FieldsSeq(string(p.Links) + " " + string(p.Relative)))
}

func watJSON(html string) string {
	return `{"Envelope":{"WARC-Header-Metadata":{"WARC-Type":"response","WARC-Date":"2020-02-03T04:05:06Z"},"Payload-Metadata":{"HTTP-Response-Metadata":{` +
		`"Response-Message":{"Status":"200"},"Headers":{"Content-Type":"text/html","Set-Cookie":["a","b"]},"HTML-Metadata":{` + html + `}}}}}`
}

func watRecordOf(target, json string) string {
	return crawltest.Record("metadata", target, json, "Content-Type: application/json")
}

func TestLinks(t *testing.T) {
	for record, want := range map[string]string{
		htmlRecord(`<a href=x><a href="../y#z"><A HREF='/z?a=1&amp;b=2&copy=3'><a href="?r">`):                                   "http://a.example/dir/page.html?r http://a.example/dir/x http://a.example/y http://a.example/z?a=1&b=2&copy=3",
		htmlRecord(`<a href=" HTTPS://u:p@B.example:443/a b "><a href=//b.example:81>`):                                          "http://b.example:81/ https://b.example/a%20b",
		htmlRecord(`<a href="http://Bücher.example/ü">`):                                                                         "http://xn--bcher-kva.example/%C3%BC",
		htmlRecord(`<a href=x><a href=./x><a href=#top><a href=page.html?q><a href="">`):                                         "http://a.example/dir/x",
		htmlRecord(`<a href="mailto:a@b.example"><a href="javascript:f()"><a href=ftp://x.y>`):                                   "",
		htmlRecord(`<a href=x><base target=t><base href="//b.example/c/"><base href="/d/">`):                                     "http://b.example/c/x",
		htmlRecord(`<area href=/a><frame src=/b><iframe src=/c><a href=/no></iframe>`):                                           "http://a.example/a http://a.example/b http://a.example/c",
		htmlRecord(`<img src=/a><link href=/b><!-- <a href=/c> --><script><a href=/d></script><template><a href=/e></template>`): "",
		htmlRecord(`<noscript><a href=/a></noscript><script src="x"/><a href=/b>`):                                               "http://a.example/a http://a.example/b",
		htmlRecord(`<a rel="me NoFollow" href=/a><a rel=ugc href=/b><a rel=nofollower href=/c>`):                                 "http://a.example/c",
		htmlRecord(`<a href=/a><meta name=ROBOTS content="index,nofollow"><meta http-equiv=refresh content="0; URL='/b'">`):      "http://a.example/b",
		htmlRecord(`<meta name=robots content="max-image-preview: none"><meta http-equiv=refresh content=5><a href=/a>`):         "http://a.example/a",
		htmlRecord(`<a href="/` + strings.Repeat("x", MaxURL) + `">`):                                                            "",

		crawltest.Response(address, "200 OK\r\nX-Robots-Tag: none", "<a href=/a>"):                                                        "",
		crawltest.Response(address, "200 OK\r\nX-Robots-Tag: somebot: nofollow", "<a href=/a>"):                                           "http://a.example/a",
		crawltest.Response(address, "301 Moved\r\nlocation: ../new", "<a href=/a>"):                                                       "http://a.example/new",
		crawltest.Response("<http://BÜCHER.example>", "100 Continue\r\n\r\nHTTP/2 200\r\nno colon", "<a href=a>"):                         "http://xn--bcher-kva.example/a",
		crawltest.Record("resource", address, "<a href=/a>", "Content-Type: text/html"):                                                   "http://a.example/a",
		crawltest.Record("response", address, "<a href=/a>", "Content-Type: application/http"):                                            "http://a.example/a",
		watRecordOf(address, watJSON(`"Head":{"Base":"/b/"},"Links":[{"path":"A@/href","url":"x?a&amp;b"}]`)):                             "http://a.example/b/x?a&b",
		watRecordOf(address, watJSON(`"Links":[{"path":"IMG@/src","url":"x"},{"path":"A@/href","url":"y","rel":"nofollow"}]`)):            "",
		watRecordOf(address, watJSON(`"Head":{"Metas":[{"name":"robots","content":"nofollow"}]},"Links":[{"path":"A@/href","url":"x"}]`)): "",
	} {
		if got := strings.Join(linksOf(mustParse(t, Settings{}, record)), " "); got != want {
			t.Errorf("%.400q\n got %s\nwant %s", record, got, want)
		}
	}
	kept := mustParse(t, Settings{KeepNofollow: true}, htmlRecord(`<meta name=robots content=none><a rel=nofollow href=/a><a href=http://a.example/b>`))
	if string(kept.Relative) != "http://a.example/a" || string(kept.Links) != "http://a.example/b" {
		t.Errorf("with KeepNofollow the links are %s and %s", kept.Links, kept.Relative)
	}
}

func TestKinds(t *testing.T) {
	for record, want := range map[string]string{
		crawltest.Response(address, "404 Not Found", "<p>"):                     "gone",
		crawltest.Record("revisit", address, ""):                                "revisit",
		crawltest.Record("revisit", address, "HTTP/1.1 304 Not Modified\r\n"):   "revisit",
		crawltest.Record("revisit", address, "HTTP/1.1 302 x\nLocation: /\n\n"): "redirect",
		watRecordOf(address, watJSON("")):                                       "wat",

		crawltest.Response(address, "503 Busy", "<p>"):                               ErrNoPage.Error(),
		crawltest.Response(address, "200 OK\r\nContent-Type: image/gif", "<p>"):      ErrNoPage.Error(),
		crawltest.Response(address, "200 OK", "GIF89a"):                              ErrNoPage.Error(),
		crawltest.Record("response", "dns:a.example", "x"):                           ErrNoPage.Error(),
		crawltest.Record("request", address, "GET / HTTP/1.1"):                       ErrNoPage.Error(),
		watRecordOf(address, `[1]`):                                                  ErrNoPage.Error(),
		watRecordOf(address, watJSON("")[:99]):                                       ErrDamaged.Error(),
		watRecordOf(address, "["+strings.Repeat("0,", MaxWATItems+1)+"0]"):           ErrTooLarge.Error(),
		crawltest.Record("response", address, "?", "Content-Type: application/http"): ErrDamaged.Error(),
		crawltest.Response(address, crawltest.HTML+"\r\nContent-Encoding: gzip", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff"): ErrDamaged.Error(),
	} {
		p, err := parse(t, Settings{}, record)
		got := fmt.Sprint(err)
		if err == nil {
			got = KindNames[p.Kind]
		}
		if got != want {
			t.Errorf("%.300q: got %s, want %s", record, got, want)
		}
	}
}

func encode(coding, text string) string {
	var (
		out bytes.Buffer
		w   io.WriteCloser
	)
	switch coding {
	case "gzip":
		return crawltest.Gzip(text)
	case "chunked":
		return fmt.Sprintf("5;x=y\r\n%s\r\n%X\r\n%s\r\n0\r\nTrailer: a\r\n\r\n", text[:5], len(text)-5, text[5:])
	case "deflate":
		w = zlib.NewWriter(&out)
	case "raw":
		w, _ = flate.NewWriter(&out, 5)
	case "br":
		w = brotli.NewWriterLevel(&out, 2)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestCodingsAndCharsets(t *testing.T) {
	const body = "<p>Café crème <a href=/é>brûlée</a>"
	latin := strings.NewReplacer("é", "\xe9", "è", "\xe8", "û", "\xfb").Replace(body)
	utf16 := "\xff\xfe"
	for _, c := range []byte(latin) {
		utf16 += string([]byte{c, 0})
	}
	want := mustParse(t, Settings{}, htmlRecord(body))
	const content, chunked = crawltest.HTML + "\r\nContent-Encoding: ", "\r\nTransfer-Encoding: chunked"
	cases := [][2]string{
		{crawltest.HTML + chunked, encode("chunked", body)},
		{content + "deflate", encode("raw", body)},
		{content + "UTF-8", body},
		{content + "gzip", encode("gzip", body) + "<!-- cached -->"},
		{content + "br, GZIP", encode("gzip", encode("br", body))},
		{"200 OK\r\nContent-Type: text/html; charset=ISO-8859-1", latin},
		{"200 OK\r\nContent-Type: text/html", "<meta charset=latin1>" + latin},
		{"200 OK\r\nContent-Type: text/html", latin},
		{"200 OK\r\nContent-Type: text/html", strings.Repeat("<br>", 500) + body},
		{crawltest.HTML, utf16},
	}
	for _, coding := range []string{"gzip", "deflate", "br", "zstd"} {
		head := content + coding + chunked
		cases = append(cases, [][2]string{{head, encode("chunked", encode(coding, body))}, {head, encode(coding, body)}, {head, body}}...)
	}
	for _, c := range cases {
		got := mustParse(t, Settings{}, crawltest.Response(address, c[0], c[1]))
		if !slices.Equal(got.Features[:VisibleFraction], want.Features[:VisibleFraction]) || string(got.Relative) != "http://a.example/%C3%A9" || got.Cut {
			t.Errorf("%q gives %v and %s", c, got.Features, got.Relative)
		}
	}
}

func TestFeaturesOfASmallPage(t *testing.T) {
	const body = `<title>Cheap &amp; pills</title><style>p{}</style><p>Buy <b>pi</b>lls, buy PILLS<br>buy pills <a href=/x>now 東京</a><svg><title>no</title></svg>`
	const words = "buy pills buy pills buy pills now 東 京 "
	queries := new(Queries)
	queries.Add([]byte("Pills now, or never"))
	got := mustParse(t, Settings{Queries: queries}, htmlRecord(body)).Features
	for i, want := range [FeatureCount]float64{
		Words: 9, TitleWords: 2, WordLength: 29.0 / 9, AnchorFraction: 3.0 / 9, VisibleFraction: 33.0 / float64(len(body)),
		CompressionRate: float64(len(words)) / float64(gzippedSize(words)),
		TrigramEntropy:  2*2.0/7*math.Log2(7.0/2) + 3*1.0/7*math.Log2(7),
		QueryPrecision:  4.0 / 9, QueryRecall: 2.0 / 4,
	} {
		if !(math.Abs(float64(got[i])-want) < 1e-6) {
			t.Errorf("%s is %v, want %v", FeatureNames[i], got[i], want)
		}
	}
	if got := fmt.Sprint(mustParse(t, Settings{}, htmlRecord("<p>")).Features); got != "[0 0 NaN NaN 0 NaN NaN NaN NaN]" {
		t.Errorf("a page without words has %s", got)
	}
}

func TestLimits(t *testing.T) {
	const start, end = "<a href=/first>", "<a href=/last>"
	long := start + strings.Repeat("word ", 2*MaxBody/5) + end
	var attributes, links strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&attributes, " a%d", i)
		fmt.Fprintf(&links, "<a href=%d>", i)
	}
	cases := map[string]string{
		"long":       htmlRecord(long),
		"deep":       htmlRecord(start + strings.Repeat("<div>", 100_000) + end),
		"many links": htmlRecord(start + "<base href=/" + strings.Repeat("x", 2000) + "/>" + links.String() + end),
		"truncated":  crawltest.Response(address, crawltest.HTML+"\r\nTransfer-Encoding: chunked", "ffff\r\n"+start),
		"by crawler": crawltest.Response(address, crawltest.HTML, start, "WARC-Truncated: length"),
		"twice":      crawltest.Response(address, crawltest.HTML+"\r\nContent-Encoding: gzip,gzip", encode("gzip", encode("gzip", long))),
	}
	for _, coding := range []string{"gzip", "deflate", "br", "zstd"} {
		cases[coding] = crawltest.Response(address, crawltest.HTML+"\r\nContent-Encoding: "+coding, encode(coding, long))
	}
	for name, record := range cases {
		p := mustParse(t, Settings{}, record)
		if got := string(p.Relative); !p.Cut || !strings.Contains(got, "/first") || strings.Contains(got, "/last") || len(got) > MaxLinks || p.Features[Words] > MaxBody/5 {
			t.Errorf("%s: cut is %v, with %v words and the links %.100s", name, p.Cut, p.Features[Words], got)
		}
	}
	for name, body := range map[string]string{
		"unclosed": strings.Repeat("<p><li><br><td>", 20_000),
		"wide":     "<b ! " + attributes.String() + "></b>" + strings.Repeat("<p ! x>", 20_000),
	} {
		if p := mustParse(t, Settings{}, htmlRecord(body+end)); p.Cut || len(p.Relative) == 0 {
			t.Errorf("%s: the page is cut", name)
		}
	}
	if _, err := parse(t, Settings{}, crawltest.Response(address, "200 OK\r\nContent-Encoding: br,br,br,br,br", "x")); !errors.Is(err, ErrDamaged) {
		t.Errorf("five codings give %v", err)
	}
}

func ExampleParser() {
	p, _ := NewParser(Settings{}).Parse(&warc.Record{
		Target: "http://a.example/news/", Block: []byte("HTTP/1.1 200 OK\r\n\r\n<p>Read <a href=today>the news</a> here"),
	})
	fmt.Println(p.Features[Words], p.Features[AnchorFraction], string(p.Relative))
	// Output: 4 0.5 http://a.example/news/today
}
