package page

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// scan is the state of one pass over a page's tokens.
type scan struct {
	*Parser
	depth     int
	templates int // open
	titled    bool
}

func (p *Parser) parseHTML(body []byte) {
	p.text.reset()
	p.title.reset()
	var t token
	s, at := scan{Parser: p}, 0
	for at < len(body) && s.depth <= MaxDepth {
		size := plainToken(body[at:], &t)
		if size == 0 {
			if size = anyToken(body[at:], &t); size == 0 {
				break
			}
		}
		switch at += size; t.kind {
		case html.TextToken:
			if s.templates == 0 {
				p.text.add(t.text)
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			s.open(&t)
		case html.EndTagToken:
			s.close(t.tag)
		}
	}
	if s.depth > MaxDepth {
		p.page.Cut, body = true, body[:at]
	}
	p.text.part()
	p.title.part()
	p.page.Features = p.meter.measure(&p.text, len(body), p.settings.Queries)
	p.page.Features[TitleWords] = float32(len(p.title.hashes))
}

func (s *scan) open(t *token) {
	if !isInline(t.tag) {
		s.text.part()
	}
	staysOpen := t.kind == html.StartTagToken
	if staysOpen && needsEnd(t.tag) {
		s.depth++
	}
	if staysOpen && t.tag == atom.Template {
		s.templates++
	}
	if s.templates > 0 {
		return
	}
	switch a := &t.attributes; t.tag {
	case atom.A, atom.Area:
		s.links.add(a.href, standingOf(string(a.rel)))
		if t.tag == atom.A {
			s.text.anchor = a.href != nil && staysOpen
		}
	case atom.Frame, atom.Iframe:
		s.links.add(a.src, followed)
	case atom.Base:
		s.links.setBase(a.href)
	case atom.Meta:
		s.links.meta(string(a.name), string(a.equiv), string(a.content))
	case atom.Title:
		if !s.titled {
			s.title.add(t.text)
		}
		s.titled = true
	case atom.Textarea, atom.Xmp, atom.Plaintext:
		s.text.add(t.text)
	}
}

func (s *scan) close(tag atom.Atom) {
	if !isInline(tag) {
		s.text.part()
	}
	if needsEnd(tag) {
		s.depth = max(s.depth-1, 0)
	}
	switch tag {
	case atom.A, atom.Td, atom.Th: // the end of a cell also ends a link that was left open
		s.text.anchor = false
	case atom.Template:
		s.templates = max(s.templates-1, 0)
	}
}

func isInline(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.Abbr, atom.B, atom.Bdi, atom.Bdo, atom.Big, atom.Cite, atom.Code, atom.Del, atom.Dfn, atom.Em,
		atom.Font, atom.I, atom.Ins, atom.Kbd, atom.Mark, atom.Nobr, atom.S, atom.Samp, atom.Small, atom.Span,
		atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Tt, atom.U, atom.Var, atom.Wbr:
		return true
	}
	return false
}

// needsEnd is false for the elements that have no end tag, or end without one.
func needsEnd(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link,
		atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr,
		atom.A, atom.Body, atom.Colgroup, atom.Dd, atom.Dt, atom.Head, atom.Html, atom.Li, atom.Optgroup, atom.Option,
		atom.P, atom.Rp, atom.Rt, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr:
		return false
	}
	return true
}
