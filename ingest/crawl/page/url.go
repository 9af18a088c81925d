package page

import (
	"bytes"

	"github.com/nlnwa/whatwg-url/url"
)

// base is a normalised address that references are resolved against.
type base struct {
	url    []byte
	parsed *url.Url // once a reference needs it
}

// SplitURL cuts a normalised address into "scheme://host" and the rest, and also
// returns the host with its port. All are empty if the text is no such address.
func SplitURL(address []byte) (origin, host, path []byte) {
	start := schemeLen(address)
	end := bytes.IndexByte(address[start:], '/')
	if start == 0 || end <= 0 {
		return nil, nil, nil
	}
	return address[:start+end], address[start : start+end], address[start+end:]
}

func schemeLen(address []byte) int {
	switch {
	case bytes.HasPrefix(address, []byte("http://")):
		return len("http://")
	case bytes.HasPrefix(address, []byte("https://")):
		return len("https://")
	}
	return 0
}

// hasScheme errs on the side of yes.
func hasScheme(ref []byte) bool {
	for _, c := range ref {
		if c == ':' || c == '/' || c == '?' || c == '#' {
			return c == ':'
		}
	}
	return false
}

// namesHost reports whether a reference leads to the same host from every page.
func namesHost(ref []byte) bool {
	ref = bytes.TrimSpace(ref)
	return len(ref) > 1 && (ref[0] == '/' || ref[0] == '\\') && (ref[1] == '/' || ref[1] == '\\') || hasScheme(ref)
}

// appendURL appends what a reference means to a browser, if that is an address on
// the web of at most MaxURL bytes. Without a base, the reference must be absolute.
func appendURL(dst []byte, from *base, ref []byte) []byte {
	if len(ref) == 0 || len(ref) > MaxURL {
		return dst
	}
	longer, ok := appendPlainURL(dst, from, ref)
	if !ok {
		longer = appendAnyURL(dst, from, ref)
	}
	if len(longer)-len(dst) > MaxURL {
		return dst
	}
	return longer
}

func appendAnyURL(dst []byte, from *base, ref []byte) []byte {
	var (
		u   *url.Url
		err error
	)
	if from != nil && from.parsed == nil {
		from.parsed, _ = url.Parse(string(from.url))
	}
	if from != nil && from.parsed != nil {
		u, err = from.parsed.Parse(string(ref))
	} else {
		u, err = url.Parse(string(ref))
	}
	if err != nil || u.Scheme() != "http" && u.Scheme() != "https" || u.Host() == "" {
		return dst
	}
	return append(dst, u.Scheme()+"://"+u.Host()+u.Pathname()+u.Search()...)
}

// The bytes that the URL standard leaves as they are.
var (
	plainHost  = byteSet("abcdefghijklmnopqrstuvwxyz0123456789.-_")
	plainPath  = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!$%&'()*+,-./:;=@[]_~")
	plainQuery = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!$%&()*+,-./:;=?@[]^_{|}~")
)

func byteSet(members string) *[256]bool {
	set := new([256]bool)
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

func span(text []byte, set *[256]bool) int {
	for i, c := range text {
		if !set[c] {
			return i
		}
	}
	return len(text)
}

// appendPlainURL is appendAnyURL for the references that need no escaping or
// folding. They are nearly all, and the URL parser would take longer than the rest of the page.
func appendPlainURL(dst []byte, from *base, ref []byte) (_ []byte, ok bool) {
	ref, _, _ = bytes.Cut(ref, []byte("#"))
	host := schemeLen(ref) // where it starts, if ref has one
	var prefix []byte
	switch {
	case host > 0:
	case bytes.HasPrefix(ref, []byte("javascript:")) || bytes.HasPrefix(ref, []byte("mailto:")):
		return dst, true
	case from == nil || len(ref) == 0 || hasScheme(ref):
		return nil, false
	case bytes.HasPrefix(ref, []byte("//")):
		host, prefix = 2, from.url[:schemeLen(from.url)-2]
	case ref[0] == '/':
		prefix, _, _ = SplitURL(from.url)
	default:
		if prefix, _, _ = bytes.Cut(from.url, []byte("?")); ref[0] != '?' {
			prefix, ref = climb(prefix[:bytes.LastIndexByte(prefix, '/')+1], ref)
		}
	}
	start := 0
	if host > 0 {
		if start = host + span(ref[host:], plainHost); !isPlainHost(ref[host:start]) || start < len(ref) && ref[start] != '/' && ref[start] != '?' {
			return nil, false
		}
	}
	end := start + span(ref[start:], plainPath)
	path, query := ref[start:end], ref[end:]
	if len(query) > 0 && (query[0] != '?' || span(query, plainQuery) < len(query)) || mayHaveDotSegment(path) {
		return nil, false
	}
	dst = append(append(dst, prefix...), ref[:end]...)
	if host > 0 && len(path) == 0 {
		dst = append(dst, '/')
	}
	if len(query) > 1 {
		dst = append(dst, query...)
	}
	return dst, true
}

// climb applies the "./" and "../" that a reference starts with to the address of a folder.
func climb(folder, ref []byte) (above, rest []byte) {
	origin, _, _ := SplitURL(folder)
	for ref = bytes.TrimPrefix(ref, []byte("./")); bytes.HasPrefix(ref, []byte("../")); ref = ref[len("../"):] {
		if len(folder) > len(origin)+1 {
			folder = folder[:bytes.LastIndexByte(folder[:len(folder)-1], '/')+1]
		}
	}
	return folder, ref
}

// isPlainHost is false for what may be an IP address or Punycode.
func isPlainHost(host []byte) bool {
	last := host[bytes.LastIndexByte(host, '.')+1:]
	return len(last) > 0 && last[0] >= 'a' && !bytes.Contains(host, []byte("xn--"))
}

func mayHaveDotSegment(path []byte) bool {
	for i, c := range path {
		if (c == '.' || c == '%' && bytes.HasPrefix(path[i:], []byte("%2"))) && (i == 0 || path[i-1] == '/') {
			return true
		}
	}
	return false
}
