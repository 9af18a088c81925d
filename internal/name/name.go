// Package name holds the names of nodes: how they travel, sort and hash, and
// which spellings mean the same node.
//
// A name is text. A canonical whole number (digits only, no leading zero) below
// 2^63 always travels as a number and never as text, so equal names have equal
// forms. Output order puts whole numbers of any size first, by value, and then
// all other names by their bytes.
package name

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/zeebo/xxh3"
)

// MaxLen is the length of the longest name, in bytes.
const MaxLen = 16 << 10

// Ref is one name of a List: a number, or with the top bit set an offset (47
// bits) and a length (16 bits) in the list's Text.
type Ref uint64

// IsNumber reports whether r is the name itself.
func (r Ref) IsNumber() bool { return r>>63 == 0 }

// TextRef refers to Text[offset:offset+length], which must not be a number.
func TextRef(offset, length int) Ref { return 1<<63 | Ref(offset)<<16 | Ref(length) }

// List is a batch of names. Text may hold bytes that no Ref points to.
type List struct {
	Refs []Ref
	Text []byte
}

// Len returns the number of names.
func (l *List) Len() int { return len(l.Refs) }

// Reset empties the list and keeps its memory.
func (l *List) Reset() { l.Refs, l.Text = l.Refs[:0], l.Text[:0] }

// Add appends a name exactly as it is spelled, of at most MaxLen bytes.
func (l *List) Add(text []byte) {
	if n, ok := Number(text); ok {
		l.AddNumber(n)
		return
	}
	l.addText(text)
}

func (l *List) addText(text []byte) {
	l.Refs = append(l.Refs, TextRef(len(l.Text), len(text)))
	l.Text = append(l.Text, text...)
}

// AddNumber appends a number below 2^63.
func (l *List) AddNumber(n uint64) { l.Refs = append(l.Refs, Ref(n)) }

// AddFrom appends name i of another list.
func (l *List) AddFrom(from *List, i int) {
	if r := from.Refs[i]; r.IsNumber() {
		l.Refs = append(l.Refs, r)
	} else {
		l.addText(from.Bytes(r))
	}
}

// Bytes returns the text that r, which is not a number, points to.
func (l *List) Bytes(r Ref) []byte {
	offset := int(r << 1 >> 17)
	end := offset + int(uint16(r))
	return l.Text[offset:end:end]
}

// Append appends the text of name i to dst.
func (l *List) Append(dst []byte, i int) []byte {
	r := l.Refs[i]
	if r.IsNumber() {
		return strconv.AppendUint(dst, uint64(r), 10)
	}
	return append(dst, l.Bytes(r)...)
}

// At returns name i as a string.
func (l *List) At(i int) string { return string(l.Append(nil, i)) }

// Number returns the value of a name that travels as a number.
func Number(text []byte) (n uint64, ok bool) {
	if len(text) > 19 || !isWhole(text) {
		return 0, false
	}
	for _, c := range text {
		n = n*10 + uint64(c-'0')
	}
	return n, n <= math.MaxInt64
}

func isWhole(text []byte) bool {
	return allDigits(text) && (text[0] != '0' || len(text) == 1)
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
	}
	return len(text) > 0
}

// A key starts with one byte: 0 to 8 for a number of that many big-endian
// bytes, or one of these.
const (
	keyHuge = 9  // a whole number from 2^63 up: two bytes of length, then its digits
	keyText = 10 // any other name: its bytes
)

// AppendKey appends a byte string whose bytewise order is the output order of
// names. One key may be a prefix of another.
func AppendKey(dst, text []byte) []byte {
	if !isWhole(text) {
		return append(append(dst, keyText), text...)
	}
	if n, ok := Number(text); ok {
		return AppendNumberKey(dst, n)
	}
	return append(binary.BigEndian.AppendUint16(append(dst, keyHuge), uint16(len(text))), text...)
}

// AppendNumberKey is AppendKey for a number below 2^63.
func AppendNumberKey(dst []byte, n uint64) []byte {
	size := (bits.Len64(n) + 7) / 8
	dst = binary.BigEndian.AppendUint64(append(dst, byte(size)), n<<(64-8*size))
	return dst[:len(dst)-8+size]
}

// AppendKey appends the key of name i.
func (l *List) AppendKey(dst []byte, i int) []byte {
	r := l.Refs[i]
	if r.IsNumber() {
		return AppendNumberKey(dst, uint64(r))
	}
	return AppendKey(dst, l.Bytes(r))
}

// AddKey appends the name that a key stands for: the inverse of AppendKey.
func (l *List) AddKey(key []byte) {
	switch key[0] {
	case keyText:
		l.addText(key[1:])
	case keyHuge:
		l.addText(key[3:])
	default:
		var n uint64
		for _, c := range key[1:] {
			n = n<<8 | uint64(c)
		}
		l.AddNumber(n)
	}
}

// OfKey returns the name that a key stands for.
func OfKey(key []byte) string {
	var l List
	l.AddKey(key)
	return l.At(0)
}

// Hash returns a hash of a name that is the same on every machine and in every
// release, because folds, draws and ties follow it.
func Hash(text []byte) uint64 {
	if n, ok := Number(text); ok {
		return HashNumber(n)
	}
	return xxh3.Hash(text)
}

// HashNumber is Hash for a number below 2^63: one step of SplitMix64.
func HashNumber(n uint64) uint64 {
	n += 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

// Hash returns the hash of name i.
func (l *List) Hash(i int) uint64 {
	r := l.Refs[i]
	if r.IsNumber() {
		return HashNumber(uint64(r))
	}
	return xxh3.Hash(l.Bytes(r))
}
