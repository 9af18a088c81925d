package page

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/zeebo/xxh3"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/extsort"
)

// text collects words. A word may span calls of add.
type text struct {
	words    []byte   // each with a space after it
	hashes   []uint64 // one for each word
	start    int      // of the unfinished word
	anchor   bool     // whether a link is open
	anchored int      // words that start in a link
}

func (t *text) reset() { *t = text{words: t.words[:0], hashes: t.hashes[:0]} }

// asciiWord maps letters and digits to lower case, and all else to 0.
var asciiWord = func() (table [256]byte) {
	for c := range rune(utf8.RuneSelf) {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			table[c] = byte(unicode.ToLower(c))
		}
	}
	return table
}()

func (t *text) add(chars []byte) {
	for i := 0; i < len(chars); {
		switch c := chars[i]; {
		case asciiWord[c] != 0:
			t.begin()
			words := t.words
			for ; i < len(chars) && asciiWord[chars[i]] != 0; i++ {
				words = append(words, asciiWord[chars[i]])
			}
			t.words = words
		case c < utf8.RuneSelf:
			t.part()
			i++
		default:
			r, size := utf8.DecodeRune(chars[i:])
			t.addRune(r)
			i += size
		}
	}
}

func (t *text) addRune(r rune) {
	const softHyphen, firstKana = 0xad, 0x3040
	switch {
	case r >= firstKana && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		t.part()
		t.begin()
		t.words = utf8.AppendRune(t.words, r)
		t.part()
	case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && len(t.words) > t.start:
		t.begin()
		t.words = utf8.AppendRune(t.words, unicode.ToLower(r))
	case r != softHyphen:
		t.part()
	}
}

func (t *text) begin() {
	if t.anchor && len(t.words) == t.start {
		t.anchored++
	}
}

// part ends the unfinished word, if there is one.
func (t *text) part() {
	if len(t.words) > t.start {
		t.finish()
	}
}

func (t *text) finish() {
	t.hashes = append(t.hashes, xxh3.Hash(t.words[t.start:]))
	t.words = append(t.words, ' ')
	t.start = len(t.words)
}

// Queries is the set of words that people search for. The zero value is empty.
type Queries struct{ hashes map[uint64]struct{} }

// Add adds the words of a line.
func (q *Queries) Add(line []byte) {
	var t text
	t.add(line)
	t.part()
	if q.hashes == nil {
		q.hashes = map[uint64]struct{}{}
	}
	for _, hash := range t.hashes {
		q.hashes[hash] = struct{}{}
	}
}

// Len returns the number of distinct words.
func (q *Queries) Len() int { return len(q.hashes) }

// Digest returns a hash of the set.
func (q *Queries) Digest() uint64 {
	var all []byte
	for _, hash := range slices.Sorted(maps.Keys(q.hashes)) {
		all = binary.LittleEndian.AppendUint64(all, hash)
	}
	return xxh3.Hash(all)
}

// meter works out features from words.
type meter struct {
	deflate *flate.Writer
	size    byteCount
	keys    []uint64
}

type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

// ratio is NaN for 0 over 0.
func ratio(a, b int) float32 { return float32(float64(a) / float64(b)) }

// measure spoils t's hashes.
func (m *meter) measure(t *text, pageSize int, queries *Queries) Features {
	f, n := Unknown(), len(t.hashes)
	f[Words] = float32(n)
	f[WordLength] = ratio(utf8.RuneCount(t.words)-n, n)
	f[AnchorFraction] = ratio(t.anchored, n)
	f[VisibleFraction] = ratio(len(t.words)-n, pageSize)
	if n > 0 {
		f[CompressionRate] = ratio(len(t.words), m.gzipped(t.words))
	}
	if queries != nil {
		m.keys = m.keys[:0]
		for _, hash := range t.hashes {
			if _, found := queries.hashes[hash]; found {
				m.keys = append(m.keys, hash)
			}
		}
		f[QueryPrecision] = ratio(len(m.keys), n)
		slices.Sort(m.keys)
		f[QueryRecall] = ratio(len(slices.Compact(m.keys)), queries.Len())
	}
	if n >= 3 {
		f[TrigramEntropy] = m.entropy(t.hashes)
	}
	return f
}

func (m *meter) gzipped(data []byte) int {
	const frame = 18 // gzip's header and trailer
	if m.deflate == nil {
		m.deflate, _ = flate.NewWriter(nil, flate.BestSpeed) // only a wrong level fails
	}
	m.size = frame
	m.deflate.Reset(&m.size)
	_, _ = m.deflate.Write(data)
	_ = m.deflate.Close()
	return int(m.size)
}

// entropy is log n - sum(c log c) / n, for n trigrams of which each distinct one occurs c times.
func (m *meter) entropy(words []uint64) float32 {
	trigrams := words[:len(words)-2]
	for i := range trigrams {
		trigrams[i] += bits.RotateLeft64(words[i+1], 21) + bits.RotateLeft64(words[i+2], 42)
	}
	m.keys = slices.Grow(m.keys[:0], len(trigrams))
	extsort.Sort(trigrams, m.keys[:len(trigrams)])
	sum, count := 0.0, 0.0
	for i, trigram := range trigrams {
		if count++; i+1 < len(trigrams) && trigrams[i+1] == trigram {
			continue
		}
		if count > 1 {
			sum += float64(count * exact.Log2(count))
		}
		count = 0
	}
	n := float64(len(trigrams))
	return float32((float64(n*exact.Log2(n)) - sum) / n)
}
