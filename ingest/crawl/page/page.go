// Package page turns a WARC or WAT record into a page: its links and its
// content features. It fetches nothing.
//
// The words of a page are the runs of letters, digits and marks in its text, in
// lower case; each Chinese or Japanese character is a word. Scripts, styles,
// templates and the title are not text. Inline tags such as <b> do not part words.
//
// A page past a limit is cut off there, and what came before is used.
package page

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/nlnwa/gowarc/v3"

	"kith.example/kith.git/ingest/crawl/warc"
)

// The limits of a page.
const (
	MaxBody  = 2 << 20 // bytes, after each decoding
	MaxDepth = 10_000  // open elements
	MaxLinks = 2 << 20 // bytes in the addresses of all links
	MaxURL   = 2048    // bytes; a longer link is left out
)

// Kind says what a crawler found at an address.
type Kind uint8

// The kinds. Of two copies with the same date, the earlier kind counts.
const (
	HTML     Kind = iota // links and features
	WAT                  // links, and the words in the title
	Redirect             // one link
	Gone                 // 404 or 410
	Revisit              // the same as another copy
)

// KindNames names each Kind.
var KindNames = []string{"html", "wat", "redirect", "gone", "revisit"}

// The features.
const (
	Words           = iota
	TitleWords      // in the first title
	WordLength      // mean, in characters
	AnchorFraction  // words in links, over all words
	VisibleFraction // bytes in words, over bytes in the page, both as UTF-8
	CompressionRate // bytes in the words with a space after each, over those bytes gzipped
	TrigramEntropy  // of the triples of consecutive words, in bits
	QueryPrecision  // words that are in the queries, over all words
	QueryRecall     // distinct words that are in the queries, over all that are
	FeatureCount
)

// FeatureNames names each feature.
var FeatureNames = [FeatureCount]string{
	"words", "title_words", "word_length", "anchor_fraction", "visible_fraction",
	"compression_rate", "trigram_entropy", "query_precision", "query_recall",
}

// Features holds NaN for what is unknown or undefined.
type Features [FeatureCount]float32

// Unknown returns Features that are all missing.
func Unknown() (f Features) {
	for i := range f {
		f[i] = float32(math.NaN())
	}
	return f
}

// Page is one copy of what is at an address. Addresses are absolute and
// normalised, have a path and no user or fragment, and hold no blank.
type Page struct {
	URL      []byte
	Date     time.Time // zero if the record's is not valid
	Kind     Kind
	Digest   string // the crawler's, of the payload, in lower case
	Original []byte // the address that a Revisit names
	Features Features
	// Links and Relative hold the distinct targets, with a space between two. Those
	// in Relative took their host from URL, so they differ on a mirror of the page.
	Links, Relative []byte
	Cut             bool // off at a limit, or by the crawler
}

// Why a record gives no page.
var (
	ErrNoPage   = errors.New("the record is not a web page")
	ErrTooLarge = errors.New("the record is past a limit, and of no use in part")
	ErrDamaged  = errors.New("the record is damaged")
)

// Settings are the choices that a page depends on.
type Settings struct {
	Queries      *Queries // nil for none
	KeepNofollow bool
}

// Parser parses one record at a time, and keeps its memory between them.
type Parser struct {
	settings Settings
	page     Page
	decoder  decoder
	links    links
	text     text
	title    text
	meter    meter
}

// NewParser returns a Parser.
func NewParser(settings Settings) *Parser { return &Parser{settings: settings} }

// Wanted reports whether a record may hold a page, without looking at its block.
func Wanted(r *warc.Record) bool {
	return r.Type&(gowarc.Response|gowarc.Resource|gowarc.Revisit) != 0 ||
		r.Type == gowarc.Metadata && mediaType(r.ContentType) == "application/json"
}

// Parse returns the page of a Wanted record, which lasts until the next call.
func (p *Parser) Parse(r *warc.Record) (*Page, error) {
	var err error
	if r.Type == gowarc.Metadata {
		err = p.parseWAT(r)
	} else {
		err = p.parseWARC(r)
	}
	if err != nil {
		return nil, err
	}
	p.links.resolve(&p.page, p.settings.KeepNofollow)
	return &p.page, nil
}

// start begins the page of a record, and reports whether its address is on the web.
func (p *Parser) start(r *warc.Record) bool {
	page := &p.page
	*page = Page{URL: page.URL[:0], Links: page.Links[:0], Relative: page.Relative[:0], Features: Unknown(), Cut: r.Cut}
	p.links.reset()
	page.Date, _ = time.Parse(time.RFC3339, r.Date)
	if page.Date = page.Date.UTC(); page.Date.Year() < 1 || page.Date.Year() > 9999 {
		page.Date = time.Time{}
	}
	if digest := strings.ToLower(r.Digest); isDigest(digest) {
		page.Digest = digest
	}
	page.Original = appendURL(nil, nil, []byte(r.RefersTo))
	page.URL = appendURL(page.URL, nil, []byte(r.Target))
	return len(page.URL) > 0
}

func isDigest(text string) bool {
	return text != "" && len(text) <= 160 && text[0]-'a' < 26 && !strings.ContainsFunc(text, func(c rune) bool { return c <= '"' || c > '~' })
}

func (p *Parser) parseWARC(r *warc.Record) error {
	if !p.start(r) {
		return ErrNoPage
	}
	head, body, ok := parseResponse(r.Block)
	switch {
	case r.Type == gowarc.Revisit: // its block may be empty
	case r.Type == gowarc.Resource, !ok && mediaType(r.ContentType) != "application/http":
		head, body = response{status: 200, contentType: r.ContentType}, r.Block
	case !ok && isMarkup(r.Block): // HTTP/0.9 has no head
		head, body = response{status: 200}, r.Block
	case !ok && len(r.Block) == 0:
		return ErrNoPage
	case !ok:
		return ErrDamaged
	}
	if content, err := p.follow(&head, r.Type == gowarc.Revisit); !content {
		return err
	}
	body, err := p.decoder.decode(&head, body, &p.page.Cut)
	if err != nil {
		return err
	}
	if mediaType(head.contentType) == "" && !isMarkup(body) {
		return ErrNoPage
	}
	p.parseHTML(p.decoder.toUTF8(body, head.contentType, &p.page.Cut))
	return nil
}

// follow does what the head of a response asks, and reports whether a page's content follows.
func (p *Parser) follow(head *response, revisit bool) (content bool, err error) {
	switch {
	case revisit && (head.status == 0 || head.status == 304):
	case head.status/100 == 3 && head.status != 304 && head.location != "":
		p.page.Kind = Redirect
		p.links.add([]byte(head.location), redirecting)
		return false, nil
	case head.status == 404 || head.status == 410:
		p.page.Kind = Gone
		return false, nil
	case head.status/100 != 2 || head.status == 204:
		return false, ErrNoPage
	}
	if media := cmp.Or(mediaType(head.contentType), "text/html"); media != "text/html" && media != "application/xhtml+xml" {
		return false, ErrNoPage
	}
	if revisit {
		p.page.Kind = Revisit
		return false, nil
	}
	p.links.nofollow = head.nofollow
	p.links.refresh(head.refresh)
	return true, nil
}

func mediaType(contentType string) string {
	if i := strings.IndexAny(contentType, ";, "); i >= 0 {
		contentType = contentType[:i]
	}
	return strings.ToLower(contentType)
}

func isMarkup(body []byte) bool {
	body = bytes.TrimLeft(body, " \t\r\n\ufeff")
	return len(body) > 0 && body[0] == '<'
}
