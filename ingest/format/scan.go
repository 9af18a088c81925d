package format

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

// scanner is the fast path of an edge list. It takes the lines that need no
// thought, "src SEP dst [SEP whole weight]" with numbers or lower-case host names,
// and stops at any other, which the general path then reads or refuses.
type scanner struct {
	separator byte
	weighted  bool
	optional  bool // whether a line may lack the weight
	rules     name.Rules
	title     string // the first cell of a repeated header
}

// scanner returns nil if the layout has no fast path.
func (e *edgeList) scanner() *scanner {
	if e.src != 0 || e.dst != 1 || e.weight > 2 || e.check != nil || e.Dialect.Split != nil {
		return nil
	}
	s := &scanner{separator: e.Dialect.Separator, weighted: e.weight == 2 && e.width != 2, optional: !e.open, rules: e.options.Names}
	if s.separator == ' ' && slices.Contains(e.firstLine(), '\t') {
		s.separator = '\t'
	}
	if e.repeats {
		s.title = e.header[0]
	}
	return s
}

// lines appends the arcs of the first lines of data, and returns their length.
func (s *scanner) lines(data []byte, a *Arcs) int {
	at := 0
	if !s.weighted {
		a.Ends.Refs, at = scanPairs(data, s.separator, a.Ends.Refs)
	}
	for {
		next := s.line(data, at, a)
		if next < 0 {
			return at
		}
		at = next
	}
}

const (
	ones = 0x0101010101010101
	// reach is more than the bytes that reading two numbers and a line end looks at.
	reach = 48
)

// leadingDigits returns how many of eight bytes, from the lowest, are digits.
func leadingDigits(word uint64) uint {
	word ^= '0' * ones
	return uint(bits.TrailingZeros64((word+0x76*ones|word)&(0x80*ones))) / 8
}

// digitsValue returns the number in the lowest n bytes, 1 to 8, by three multiplications.
func digitsValue(word uint64, n uint) uint64 {
	word = word << ((64 - 8*n) & 63) & (0x0f * ones)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

var wholePowers = [8]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// moreDigits goes on from eight digits to as many as fifteen.
func moreDigits(value, word uint64) (uint64, uint) {
	n := leadingDigits(word) & 7
	if n == 0 {
		return value, 8
	}
	return value*wholePowers[n] + digitsValue(word, n), 8 + n
}

// padded reports whether n digits are none, or have a leading zero.
func padded(word uint64, n uint) bool { return n == 0 || byte(word) == '0' && n > 1 }

// scanPairs is the loop for lines of two numbers, which most large files are.
func scanPairs(data []byte, separator byte, refs []name.Ref) ([]name.Ref, int) {
	at := 0
	for at+reach <= len(data) {
		line := (*[reach]byte)(data[at:])
		first := binary.LittleEndian.Uint64(line[:])
		n := leadingDigits(first)
		src := digitsValue(first, n)
		if n == 8 {
			src, n = moreDigits(src, binary.LittleEndian.Uint64(line[8:]))
		}
		rest := (*[reach - 16]byte)(line[n&15+1:])
		second := binary.LittleEndian.Uint64(rest[:])
		m := leadingDigits(second)
		dst := digitsValue(second, m)
		if m == 8 {
			dst, m = moreDigits(dst, binary.LittleEndian.Uint64(rest[8:]))
		}
		if line[n&15] != separator || padded(first, n) || padded(second, m) {
			break
		}
		if rest[m&15] != '\n' {
			if rest[m&15] != '\r' || rest[m&15+1] != '\n' {
				break
			}
			m++
		}
		refs = append(refs, name.Ref(src), name.Ref(dst))
		at += int(n + m + 2)
	}
	return refs, at
}

// scanNumber returns the canonical number of up to fifteen digits at a place,
// and its end. There may be more digits. If there is none, end is the place itself.
func scanNumber(data []byte, at int) (value uint64, end int) {
	if at+reach > len(data) {
		return 0, at
	}
	word := binary.LittleEndian.Uint64(data[at:])
	n := leadingDigits(word)
	if padded(word, n) {
		return 0, at
	}
	if value = digitsValue(word, n); n == 8 {
		value, n = moreDigits(value, binary.LittleEndian.Uint64(data[at+8:]))
	}
	return value, at + int(n)
}

// name appends the name at a place, and returns its end or -1.
func (s *scanner) name(data []byte, at int, list *name.List) int {
	if n, end := scanNumber(data, at); end > at && (data[end] == s.separator || data[end] < ' ') {
		list.AddNumber(n)
		return end
	}
	end := at + name.PlainPrefix(data[at:])
	text := data[at:end]
	if end == at || len(text) > name.MaxLen || text[0] == '`' || string(text) == s.title {
		return -1
	}
	if last := text[len(text)-1]; last > '9' && s.rules.KeepsPlain() {
		list.Refs = append(list.Refs, name.TextRef(len(list.Text), len(text)))
		list.Text = append(list.Text, text...)
	} else if s.rules.Add(list, text) != nil {
		return -1
	}
	return end
}

// line appends the arc of the line at a place, and returns the next line's place or -1.
func (s *scanner) line(data []byte, at int, a *Arcs) int {
	refs, text := len(a.Ends.Refs), len(a.Ends.Text)
	if at = s.name(data, at, &a.Ends); at >= 0 && data[at] == s.separator {
		if at = s.name(data, at+1, &a.Ends); at >= 0 {
			if w, next := s.lineEnd(data, at); next >= 0 {
				a.weighLast(w)
				return next
			}
		}
	}
	a.Ends.Refs, a.Ends.Text = a.Ends.Refs[:refs], a.Ends.Text[:text]
	return -1
}

func (s *scanner) lineEnd(data []byte, at int) (w curve.Weight, next int) {
	w = curve.One
	if s.weighted && data[at] == s.separator {
		n, end := scanNumber(data, at+1)
		if n == 0 || n > MaxWeight {
			return 0, -1
		}
		w, at = curve.Weight(n)*curve.One, end
	} else if s.weighted && !s.optional {
		return 0, -1
	}
	if data[at] == '\r' {
		at++
	}
	if data[at] != '\n' {
		return 0, -1
	}
	return w, at + 1
}
