package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kith.example/kith.git/ingest/crawl/warc"
)

// MaxWATItems is the most commas, and so about the most values, in the JSON of a WAT record.
const MaxWATItems = 200_000

// watRecord is what matters of a WAT record, which describes one record of a WARC.
type watRecord struct {
	Envelope struct {
		Header struct {
			Type      string `json:"WARC-Type"`
			Target    string `json:"WARC-Target-URI"`
			Date      string `json:"WARC-Date"`
			Digest    string `json:"WARC-Payload-Digest"`
			RefersTo  string `json:"WARC-Refers-To-Target-URI"`
			Truncated string `json:"WARC-Truncated"`
		} `json:"WARC-Header-Metadata"`
		Payload struct {
			Response *watResponse `json:"HTTP-Response-Metadata"`
		} `json:"Payload-Metadata"`
	}
}

type watResponse struct {
	Message struct{ Status json.Number } `json:"Response-Message"`
	Headers map[string]watValues
	HTML    *struct {
		Head struct {
			Title, Base string
			Metas       []struct {
				Name, Content string
				Equiv         string `json:"http-equiv"`
			}
		}
		Links []struct{ Path, URL, Rel string }
	} `json:"HTML-Metadata"`
}

// watValues is the value of an HTTP header, or a list if the header repeats.
type watValues []string

func (v *watValues) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(v))
	}
	*v = watValues{""}
	return json.Unmarshal(data, &(*v)[0])
}

func (p *Parser) parseWAT(r *warc.Record) error {
	if r.Cut || bytes.Count(r.Block, []byte(",")) > MaxWATItems { // half of a JSON text says nothing
		return ErrTooLarge
	}
	var record watRecord
	if err := json.Unmarshal(r.Block, &record); err != nil {
		if json.Valid(r.Block) && !bytes.Contains(r.Block, []byte(`"Envelope"`)) { // some other metadata
			return ErrNoPage
		}
		return ErrDamaged
	}
	h, described := &record.Envelope.Header, record.Envelope.Payload.Response
	revisit := h.Type == "revisit"
	if described == nil && !revisit || !p.start(&warc.Record{
		Target: cmp.Or(warc.Unbracket(h.Target), r.Target), Date: cmp.Or(h.Date, r.Date),
		Digest: h.Digest, RefersTo: warc.Unbracket(h.RefersTo), Cut: h.Truncated != "",
	}) {
		return ErrNoPage
	}
	var head response
	if described != nil {
		head.status, _ = strconv.Atoi(string(described.Message.Status))
		for _, name := range slices.Sorted(maps.Keys(described.Headers)) {
			for _, value := range described.Headers[name] {
				head.set([]byte(name), []byte(strings.TrimSpace(value)))
			}
		}
	}
	if content, err := p.follow(&head, revisit); !content {
		return err
	}
	if described.HTML == nil {
		return ErrNoPage
	}
	p.describe(described)
	return nil
}

func (p *Parser) describe(r *watResponse) {
	p.page.Kind = WAT
	p.title.reset()
	p.title.add([]byte(r.HTML.Head.Title))
	p.title.part()
	p.page.Features[TitleWords] = float32(len(p.title.hashes))
	p.links.setBase([]byte(r.HTML.Head.Base))
	for _, meta := range r.HTML.Head.Metas {
		p.links.meta(meta.Name, meta.Equiv, meta.Content)
	}
	for _, link := range r.HTML.Links {
		switch link.Path {
		case "A@/href", "AREA@/href", "FRAME@/src", "IFRAME@/src":
			// Older writers leave character references as they are.
			p.links.add([]byte(strings.ReplaceAll(link.URL, "&amp;", "&")), standingOf(link.Rel))
		}
	}
}
