package name

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// Level says how much of a URL names a node. It is a command-line flag.
type Level uint8

// The levels, from fine to coarse.
const (
	Page   Level = iota // the whole URL
	Host                // its host and port
	Domain              // its registered domain
)

var levels = []string{"page", "host", "domain"}

func (l Level) String() string { return levels[l] }

// Type names the flag's value in help.
func (Level) Type() string { return "level" }

// Set parses a level.
func (l *Level) Set(s string) error {
	i := slices.Index(levels, s)
	if i < 0 {
		return errors.New("want page, host or domain")
	}
	*l = Level(i)
	return nil
}

// Rules map the spellings of a node to one name. The zero value folds the case
// of host names, writes them in ASCII (IDNA) without a final dot, and lets a URL
// with no path name its host. A name is a host name if it is a URL's host, or
// has a dot inside and no space, slash or at sign. Other names never change.
type Rules struct {
	Exact    bool  // keep case, Unicode and pathless URLs as they are
	Reversed bool  // hosts are written example.a.www
	Level    Level // fold URLs into hosts or domains
}

// The reasons for which Add refuses a name.
var (
	ErrEmpty   = errors.New("a name is empty")
	ErrTooLong = fmt.Errorf("a name is longer than the limit of %d bytes", MaxLen)
)

// Add normalises a name and appends it to l.
func (r Rules) Add(l *List, text []byte) error {
	if len(text) == 0 {
		return ErrEmpty
	}
	if len(text) > MaxLen {
		return ErrTooLong
	}
	start := len(l.Text)
	l.Text = r.Append(l.Text, text)
	text = l.Text[start:]
	if len(text) > MaxLen {
		return ErrTooLong
	}
	if n, ok := Number(text); ok {
		l.Text = l.Text[:start]
		l.AddNumber(n)
	} else {
		l.Refs = append(l.Refs, TextRef(start, len(text)))
	}
	return nil
}

// PlainPrefix returns the length of the run of lower-case letters, digits, dots,
// hyphens, underscores and backquotes that text starts with. It takes eight
// bytes at a time.
func PlainPrefix(text []byte) int {
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if other := notPlain(binary.LittleEndian.Uint64(text[n:])); other != 0 {
			return n + bits.TrailingZeros64(other)/8
		}
	}
	for n < len(text) && notPlain(uint64(text[n]))&0x80 == 0 {
		n++
	}
	return n
}

// notPlain sets the top bit of each byte that is outside the three plain ranges.
// Adding 0x80-c to a byte sets that bit if it is c or more, and a byte inside a
// range passes an odd number of the six bounds.
func notPlain(word uint64) uint64 {
	const ones = 0x0101010101010101
	low := word & (0x7f * ones)
	inside := (low + (0x80-'-')*ones) ^ (low + (0x80-'/')*ones) ^ (low + (0x80-'0')*ones) ^
		(low + (0x80-':')*ones) ^ (low + (0x80-'_')*ones) ^ (low + (0x80-'{')*ones)
	return (^inside | word) & (0x80 * ones)
}

func isPlain(text []byte) bool {
	return len(text) > 0 && PlainPrefix(text) == len(text) && text[len(text)-1] != '.'
}

// KeepsPlain reports whether the rules leave a name as it is if all of it is a
// PlainPrefix that does not end in a dot.
func (r Rules) KeepsPlain() bool { return r.Level != Domain && !r.Reversed }

// Append appends the normalised form of a name to dst.
func (r Rules) Append(dst, text []byte) []byte {
	if r.Level != Domain && isPlain(text) {
		if r.Reversed {
			return appendReversed(dst, text)
		}
		return append(dst, text...)
	}
	a, ok := parse(text)
	if rest, relative := bytes.CutPrefix(text, []byte("//")); relative && r.Level != Page { // a link that keeps its page's scheme
		a, ok = parse(rest)
	}
	if !ok || r.Level == Page && len(a.path) > 0 && len(a.scheme) == 0 || r.Level == Page && r.Exact && len(a.scheme) > 0 {
		return append(dst, text...)
	}
	page := r.Level == Page && len(a.path) > 0
	if page {
		dst = append(appendLower(dst, a.scheme), "://"...)
		dst = append(dst, a.user...)
	}
	if r.Reversed && len(a.scheme) == 0 {
		a.host = appendReversed(nil, a.host)
	}
	start := len(dst)
	if r.Exact {
		dst = append(dst, a.host...)
	} else {
		dst = appendFolded(dst, a.host)
	}
	if r.Level == Domain {
		return append(dst[:start], registered(dst[start:])...)
	}
	if !a.defaultPort() {
		dst = append(dst, a.port...)
	}
	if page {
		dst = append(dst, a.path...)
	}
	return dst
}

// address is a URL or a host name in pieces. The user ends with its at sign and
// the port starts with its colon. A path that is only a slash is empty.
type address struct{ scheme, user, host, port, path []byte }

func parse(text []byte) (a address, ok bool) {
	if scheme, rest, found := bytes.Cut(text, []byte("://")); found && isScheme(scheme) {
		a.scheme, text = scheme, rest
	}
	if i := bytes.IndexAny(text, "/?#"); i >= 0 {
		text, a.path = text[:i], text[i:]
		if string(a.path) == "/" {
			a.path = nil
		}
	}
	if i := bytes.LastIndexByte(text, '@'); i >= 0 {
		a.user, text = text[:i+1], text[i+1:]
	}
	a.host, a.port = cutPort(text)
	inner := bytes.Trim(a.host, ".")
	if len(a.scheme) > 0 {
		return a, len(inner) > 0
	}
	return a, len(a.user) == 0 && bytes.ContainsAny(inner, ".。．") && !bytes.ContainsFunc(text, unicode.IsSpace)
}

func isScheme(text []byte) bool {
	for i, c := range text {
		letter := (c|0x20)-'a' < 26
		if !letter && (i == 0 || c-'0' > 9 && c != '+' && c != '-' && c != '.') {
			return false
		}
	}
	return len(text) > 0
}

func cutPort(text []byte) (host, port []byte) {
	if i := bytes.LastIndexByte(text, ':'); i >= 0 && allDigits(text[i+1:]) {
		return text[:i], text[i:]
	}
	return text, nil
}

func (a address) defaultPort() bool {
	return string(a.port) == ":80" && bytes.EqualFold(a.scheme, []byte("http")) ||
		string(a.port) == ":443" && bytes.EqualFold(a.scheme, []byte("https"))
}

// lookup is the mapping that browsers apply, which lets underscores through.
var lookup = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// maxUnicodeHost is the most UTF-8 that a host name of 253 letters can take.
// Punycode takes quadratic time, so longer ones are left in Unicode.
const maxUnicodeHost = 4 * 253

func appendFolded(dst, host []byte) []byte {
	if slices.ContainsFunc(host, func(c byte) bool { return c >= utf8.RuneSelf }) && len(host) <= maxUnicodeHost && utf8.Valid(host) {
		ascii, err := lookup.ToASCII(string(host))
		if a, ok := parse([]byte(ascii)); err == nil && ok && len(a.host) == len(ascii) {
			host = a.host
		}
	}
	return appendLower(dst, bytes.TrimRight(host, "."))
}

func appendLower(dst, text []byte) []byte {
	for _, c := range text {
		if c-'A' < 26 {
			c |= 0x20
		}
		dst = append(dst, c)
	}
	return dst
}

func appendReversed(dst, host []byte) []byte {
	end := len(host)
	for i := end - 1; i >= 0; i-- {
		if host[i] == '.' {
			dst = append(append(dst, host[i+1:end]...), '.')
			end = i
		}
	}
	return append(dst, host[:end]...)
}

// HostOf returns the host of a normalised name, without its port, or nil if the
// name is neither a URL nor a host name.
func HostOf(text []byte) []byte {
	if isPlain(text) && bytes.IndexByte(text[1:], '.') >= 0 {
		return text
	}
	if a, ok := parse(text); ok {
		return a.host
	}
	return nil
}

// RegisteredDomain returns the part of a normalised name that its owner
// registered: a.co.uk for www.a.co.uk:8080. A name with no host is its own domain.
func RegisteredDomain(text []byte) []byte {
	if host := HostOf(text); host != nil {
		return registered(host)
	}
	return text
}

// registered leaves IP addresses and public suffixes whole.
func registered(host []byte) []byte {
	if allDigits(host[bytes.LastIndexByte(host, '.')+1:]) {
		return host
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(string(appendLower(nil, host)))
	if err != nil {
		return host
	}
	return host[len(host)-len(domain):]
}

// AppendTwin appends a normalised host name with "www." taken off or put on.
// Other names have no twin.
func AppendTwin(dst, text []byte) (twin []byte, ok bool) {
	a, ok := parse(text)
	if !ok || len(a.scheme)+len(a.path) > 0 || len(text)+4 > MaxLen || allDigits(a.host[bytes.LastIndexByte(a.host, '.')+1:]) {
		return dst, false
	}
	if bare, found := bytes.CutPrefix(text, []byte("www.")); found && HostOf(bare) != nil {
		return append(dst, bare...), true
	}
	return append(append(dst, "www."...), text...), true
}
