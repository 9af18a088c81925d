package page

import (
	"bytes"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// token is a stretch of text, a tag, or something else such as a comment.
type token struct {
	kind html.TokenType
	tag  atom.Atom
	// text is that of a text token, or the content of an element that holds no markup.
	text       []byte
	attributes attributes
}

// attributes holds nil for those that a tag lacks.
type attributes struct{ href, rel, src, name, equiv, content []byte }

func hasAttributes(tag atom.Atom) bool {
	return tag == atom.A || tag == atom.Area || tag == atom.Frame || tag == atom.Iframe || tag == atom.Base || tag == atom.Meta
}

// slot returns where the value of an attribute goes, or nil if it is unwanted or repeated.
func (a *attributes) slot(key []byte) (value *[]byte) {
	var lower [len("http-equiv")]byte
	switch string(lowerInto(lower[:], key)) {
	case "href":
		value = &a.href
	case "rel":
		value = &a.rel
	case "src":
		value = &a.src
	case "name":
		value = &a.name
	case "http-equiv":
		value = &a.equiv
	case "content":
		value = &a.content
	}
	if value != nil && *value != nil {
		return nil
	}
	return value
}

// holdsNoMarkup leaves out <noscript> and <noframes>: a crawler sees what is inside.
func holdsNoMarkup(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Iframe, atom.Noembed, atom.Textarea, atom.Xmp, atom.Plaintext:
		return true
	}
	return false
}

// anyToken reads the token that a body starts with, and returns its length, or 0
// at the end. An element that holds no markup is one token, up to its end tag.
//
// Each call has its own tokenizer, because one clears a table as large as its
// largest tag for every later tag.
func anyToken(body []byte, t *token) (size int) {
	z := html.NewTokenizer(bytes.NewReader(body))
	*t = token{kind: z.Next()}
	size = len(z.Raw())
	switch t.kind {
	case html.ErrorToken:
		return 0
	case html.TextToken:
		t.text = z.Text()
	case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
		name, more := z.TagName()
		for t.tag = atom.Lookup(name); more && hasAttributes(t.tag); {
			var key, value []byte
			key, value, more = z.TagAttr()
			if slot := t.attributes.slot(key); slot != nil {
				*slot = append([]byte{}, value...)
			}
		}
		// XHTML and SVG have <script/> and <title/>, which hold nothing.
		if t.kind == html.StartTagToken && holdsNoMarkup(t.tag) && z.Next() == html.TextToken {
			if size += len(z.Raw()); t.tag != atom.Script && t.tag != atom.Style {
				t.text = z.Text()
			}
		}
	}
	return size
}

var (
	nameBytes   = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_:")
	entityBytes = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
	blankBytes  = byteSet(" \t\r\n\f")
)

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// plainToken is anyToken for text and for well-formed tags and comments, and returns 0
// for all else. The tokenizer alone takes nine times as long as gunzip, since it
// goes byte by byte and allocates for every attribute.
func plainToken(body []byte, t *token) (size int) {
	if len(body) < 3 {
		return 0
	}
	if body[0] != '<' {
		size = bytes.IndexByte(body, '<')
		if size < 0 || size+2 >= len(body) || !isLetter(body[size+1]) && body[size+1] != '/' && body[size+1] != '!' {
			return 0
		}
		if t.kind, t.text = html.TextToken, body[:size]; bytes.IndexByte(t.text, '&') >= 0 {
			t.text = []byte(html.UnescapeString(string(t.text)))
		}
		return size
	}
	if comment, found := bytes.CutPrefix(body, []byte("<!--")); found {
		end := bytes.Index(comment, []byte("--"))
		if end < 1 || comment[0] == '>' || comment[0] == '-' || !bytes.HasPrefix(comment[end:], []byte("-->")) {
			return 0
		}
		t.kind, t.tag, t.text = html.CommentToken, 0, nil
		return len("<!--") + end + len("-->")
	}
	start := 1
	if t.kind, t.text = html.StartTagToken, nil; body[1] == '/' {
		t.kind, start = html.EndTagToken, 2
	}
	size = start + span(body[start:], nameBytes)
	var lower [32]byte
	name := body[start:size]
	t.tag = atom.Lookup(lowerInto(lower[:], name))
	code := start == 1 && (t.tag == atom.Script || t.tag == atom.Style)
	if !isLetter(body[start]) || start == 1 && holdsNoMarkup(t.tag) && !code {
		return 0
	}
	var wanted *attributes
	if start == 1 && hasAttributes(t.tag) {
		t.attributes, wanted = attributes{}, &t.attributes
	}
	for {
		blanks := span(body[size:], blankBytes)
		switch size += blanks; {
		case size+1 >= len(body):
			return 0
		case body[size] == '>' && code:
			return codeEnd(body, size+1, name)
		case body[size] == '>':
			return size + 1
		case body[size] == '/' && body[size+1] == '>' && start == 1:
			t.kind = html.SelfClosingTagToken
			return size + 2
		}
		n := plainAttribute(body[size:], wanted)
		if size += n; blanks == 0 || n == 0 {
			return 0
		}
	}
}

// codeEnd returns where the end tag of a script or style starts. It returns 0 if there
// is none, or if a comment opens first, in which the tag may not count.
func codeEnd(body []byte, at int, name []byte) int {
	for ; ; at++ {
		skip := bytes.IndexByte(body[at:], '<')
		if at += skip; skip < 0 || at+len(name)+2 >= len(body) || body[at+1] == '!' {
			return 0
		}
		if after := body[at+2+len(name)]; body[at+1] == '/' && (after == '>' || after == '/' || blankBytes[after]) && bytes.EqualFold(body[at+2:][:len(name)], name) {
			return at
		}
	}
}

// plainAttribute returns the length of the attribute that text starts with, or 0.
func plainAttribute(text []byte, wanted *attributes) (size int) {
	size = span(text, nameBytes)
	key, value := text[:size], text[:0]
	switch rest := text[size:]; {
	case size == 0 || len(rest) < 2:
		return 0
	case rest[0] != '=':
	case rest[1] == '"' || rest[1] == '\'':
		n := bytes.IndexByte(rest[2:], rest[1])
		if n < 0 {
			return 0
		}
		value, size = rest[2:2+n], size+n+3
	default:
		n := 1
		for n < len(rest) && rest[n] != '>' && !blankBytes[rest[n]] {
			n++
		}
		if n < 2 || n == len(rest) || rest[n-1] == '/' {
			return 0
		}
		value, size = rest[1:n], size+n
	}
	if wanted == nil {
		return size
	}
	if slot := wanted.slot(key); slot != nil {
		if *slot = plainValue(value); *slot == nil {
			return 0
		}
	}
	return size
}

// plainValue unescapes a value whose ampersands are "&amp;" or start a "&name=", and returns nil for any other.
func plainValue(value []byte) []byte {
	if bytes.IndexByte(value, '\r') >= 0 || bytes.IndexByte(value, 0) >= 0 {
		return nil
	}
	escaped := false
	for _, rest, found := bytes.Cut(value, []byte("&")); found; _, rest, found = bytes.Cut(rest, []byte("&")) {
		if bytes.HasPrefix(rest, []byte("amp;")) {
			escaped = true
		} else if !bytes.HasPrefix(rest[span(rest, entityBytes):], []byte("=")) {
			return nil
		}
	}
	if escaped {
		return bytes.ReplaceAll(value, []byte("&amp;"), []byte("&"))
	}
	return value
}
