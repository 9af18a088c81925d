package page

import (
	"bytes"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// standing says whether a page vouches for a link.
type standing uint8

const (
	followed    standing = iota
	disowned             // by its rel attribute
	redirecting          // which counts even on a nofollow page
)

func standingOf(rel string) standing {
	if hasWord(rel, "nofollow", "ugc", "sponsored") {
		return disowned
	}
	return followed
}

func forbidsFollowing(robots string) bool { return hasWord(robots, "nofollow", "none") }

// hasWord looks in a list. The word after "name:" is a value, and does not count.
func hasWord(list string, words ...string) bool {
	value := false
	for word := range strings.FieldsFuncSeq(list, isListSeparator) {
		if !value && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) }) {
			return true
		}
		value = strings.HasSuffix(word, ":")
	}
	return false
}

// links collects references as they are written. They are resolved at the end
// of the page, because <base> and <meta> also hold for those before them.
type links struct {
	text       []byte
	references []reference
	base       []byte
	based      bool
	nofollow   bool
	seen       map[uint64]struct{}
}

type reference struct {
	end      int32 // in text
	standing standing
}

func (l *links) reset() {
	if l.seen == nil || len(l.seen) > 1024 { // clearing takes as long as the table is large
		l.seen = map[uint64]struct{}{}
	}
	clear(l.seen)
	*l = links{text: l.text[:0], references: l.references[:0], base: l.base[:0], seen: l.seen}
}

func (l *links) add(ref []byte, standing standing) {
	if len(ref) > 0 && ref[0] != '#' {
		l.text = append(l.text, ref...)
		l.references = append(l.references, reference{int32(len(l.text)), standing})
	}
}

func (l *links) setBase(ref []byte) {
	if ref != nil && !l.based {
		l.base, l.based = append(l.base, ref...), true
	}
}

func (l *links) meta(name, equiv, content string) {
	switch {
	case strings.EqualFold(name, "robots"):
		l.nofollow = l.nofollow || forbidsFollowing(content)
	case strings.EqualFold(equiv, "refresh"):
		l.refresh(content)
	}
}

// refresh adds the target of a value such as "0; url='/new'".
func (l *links) refresh(value string) {
	const blanks = " \t\r\n"
	target := strings.TrimLeft(value, "0123456789."+blanks)
	if len(target) == len(value) {
		return
	}
	target = strings.TrimLeft(target, ";,"+blanks)
	if name, rest, found := strings.Cut(target, "="); found && strings.EqualFold(strings.TrimRight(name, blanks), "url") {
		target = strings.TrimLeft(rest, blanks)
	}
	if strings.HasPrefix(target, "'") || strings.HasPrefix(target, `"`) {
		target, _, _ = strings.Cut(target[1:], target[:1])
	}
	l.add([]byte(target), redirecting)
}

// resolve gives a page its distinct links, other than to itself.
func (l *links) resolve(page *Page, keepNofollow bool) {
	from, ownHost := base{url: page.URL}, true
	if len(l.base) > 0 {
		if url := appendURL(nil, &from, l.base); len(url) > 0 {
			from, ownHost = base{url: url}, !namesHost(l.base)
		}
	}
	l.seen[xxh3.Hash(page.URL)] = struct{}{}
	start := int32(0)
	for _, r := range l.references {
		ref := l.text[start:r.end]
		start = r.end
		if !keepNofollow && (r.standing == disowned || r.standing == followed && l.nofollow) {
			continue
		}
		list := &page.Links
		if ownHost && !namesHost(ref) {
			list = &page.Relative
		}
		longer := appendURL(*list, &from, ref)
		url := longer[len(*list):]
		hash := xxh3.Hash(url)
		if _, repeated := l.seen[hash]; repeated || len(url) == 0 {
			continue
		}
		if len(page.Links)+len(page.Relative)+len(url) >= MaxLinks {
			page.Cut = true
			break
		}
		l.seen[hash] = struct{}{}
		longer = append(longer, ' ')
		*list = longer
	}
	page.Links, page.Relative = bytes.TrimSuffix(page.Links, []byte(" ")), bytes.TrimSuffix(page.Relative, []byte(" "))
}
