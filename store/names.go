package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

// A chunk of names is a zstd frame of:
//
//	varint  numbers, which come first
//	varint  texts
//	varint  the length of the next two fields
//	gaps    each number less the one before, as varints
//	shapes  for each text, the bytes that it shares with the one before and the bytes that follow, as varints
//	tails   those bytes
//
// Its mark is its first name's place in the segment.

// NameWriter writes a segment of names, in strictly rising output order.
type NameWriter struct {
	w              *setWriter
	first          int64
	numbers, texts int
	spelled        int // bytes of text that the chunk stands for
	fields, tails  []byte
	number         uint64 // the chunk's last
	text           []byte // the chunk's last
	last           name.List
}

// WriteNames gives the next ids to names that the store does not have. Only one
// NameWriter may be open at a time.
func (t *Tx) WriteNames() *NameWriter {
	return &NameWriter{w: t.newSet(), first: int64(t.View().IDs())}
}

// Next returns the id that the next name will get.
func (w *NameWriter) Next() uint32 {
	return uint32(w.first + w.w.set.Items + int64(w.numbers+w.texts))
}

// Append copies a batch of names.
func (w *NameWriter) Append(names *name.List) error {
	if int64(w.Next())+int64(names.Len()) > curve.MaxNodes {
		w.w.tx.fail(fmt.Errorf("more than %d nodes, which is all that a store holds", int64(curve.MaxNodes)))
	}
	// A scan holds a chunk of every segment, so later segments have smaller chunks.
	mostNames, mostText := chunkRows, chunkBytes
	if w.first > 0 {
		mostNames, mostText = mostNames/4, mostText/4
	}
	before, at := &w.last, w.last.Len()-1
	for i, ref := range names.Refs {
		if at >= 0 && compareNames(before, at, names, i) >= 0 {
			w.w.tx.fail(errors.New("names were written out of order, or twice"))
			break
		}
		if before, at = names, i; ref.IsNumber() {
			w.fields = binary.AppendUvarint(w.fields, uint64(ref)-w.number)
			w.number = uint64(ref)
			w.numbers++
		} else {
			w.addText(names.Bytes(ref))
		}
		if w.numbers+w.texts == mostNames || w.spelled >= mostText {
			w.flush()
		}
	}
	if before == names {
		w.last.Reset()
		w.last.AddFrom(names, at)
	}
	return w.w.tx.Err()
}

func (w *NameWriter) addText(text []byte) {
	shared := 0
	for shared < min(len(text), len(w.text)) && text[shared] == w.text[shared] {
		shared++
	}
	w.fields = binary.AppendUvarint(binary.AppendUvarint(w.fields, uint64(shared)), uint64(len(text)-shared))
	w.tails = append(w.tails, text[shared:]...)
	w.text = append(w.text[:shared], text[shared:]...)
	w.texts++
	w.spelled += len(text)
}

func (w *NameWriter) flush() {
	if n := w.numbers + w.texts; n > 0 {
		w.w.addPlain(uint64(w.w.set.Items), n, header(w.numbers, w.texts, len(w.fields)), w.fields, w.tails)
		w.numbers, w.texts, w.spelled, w.number = 0, 0, 0, 0
		w.fields, w.tails, w.text = w.fields[:0], w.tails[:0], w.text[:0]
	}
}

// Close puts the names in the transaction. Their nodes are dead until Named has a row for them.
func (w *NameWriter) Close() error {
	w.flush()
	return w.w.close(func(c *contents, s set) {
		if s.Items > 0 {
			c.Segments = stacked(c.Segments, s)
		}
	})
}

// compareNames orders name i of a and name j of b as the output does.
func compareNames(a *name.List, i int, b *name.List, j int) int {
	x, y := a.Refs[i], b.Refs[j]
	if x.IsNumber() || y.IsNumber() {
		return cmp.Compare(x, y) // the Ref of a text is above every number
	}
	s, t := a.Bytes(x), b.Bytes(y)
	if len(s) > 0 && len(t) > 0 && (s[0]-'0' > 9 || len(s) < 19) && (t[0]-'0' > 9 || len(t) < 19) {
		// A whole number that is too large for a Ref starts with a digit and has 19 or more.
		return bytes.Compare(s, t)
	}
	var keys [2][64]byte
	return bytes.Compare(name.AppendKey(keys[0][:0], s), name.AppendKey(keys[1][:0], t))
}

// nameChunk is a decoded chunk of names.
type nameChunk struct {
	name.List
	plain []byte
}

var nameChunks pool[nameChunk]

func (c *nameChunk) read(from source, segment set, chunk int) (err error) {
	if c.plain, err = readExpanded(from, segment, chunk, c.plain); err != nil {
		return err
	}
	c.Reset()
	r := varints(c.plain)
	numbers, texts, fieldBytes := r.next(), r.next(), r.next()
	tails, number := r[fieldBytes:], uint64(0)
	for range numbers {
		number += r.next()
		c.AddNumber(number)
	}
	before := 0
	for range texts {
		shared, rest, start := int(r.next()), int(r.next()), len(c.Text)
		c.Text = append(append(c.Text, c.Text[before:before+shared]...), tails[:rest]...)
		c.Refs = append(c.Refs, name.TextRef(start, shared+rest))
		before, tails = start, tails[rest:]
	}
	return nil
}

// eachName passes visit the names of the n ids from first up, a stretch at a time.
func (s *Snapshot) eachName(first uint32, n int, visit func(names *name.List)) error {
	c := nameChunks.get()
	defer nameChunks.put(c)
	lo, hi := int64(first), int64(first)+int64(n) // from the start of the segment
	for _, segment := range s.contents.Segments {
		if lo < segment.Items && hi > 0 {
			marks, err := s.marksOf(segment)
			if err != nil {
				return err
			}
			for i := chunkAt(marks, uint64(max(lo, 0))); i < len(marks) && int64(marks[i]) < hi; i++ {
				if err := c.read(s.from, segment, i); err != nil {
					return err
				}
				mark := int64(marks[i])
				visit(&name.List{Refs: c.Refs[max(lo-mark, 0):min(hi-mark, int64(c.Len()))], Text: c.Text})
			}
		}
		lo, hi = lo-segment.Items, hi-segment.Items
	}
	return nil
}

// Names replaces the contents of names with those of the n ids from first up, as far as there are ids.
func (s *Snapshot) Names(first uint32, n int, names *name.List) error {
	names.Reset()
	return s.eachName(first, n, func(from *name.List) {
		for i := range from.Refs {
			names.AddFrom(from, i)
		}
	})
}

// Hashes reads the name.Hash of each node's name.
func (s *Snapshot) Hashes(first uint32, hashes []uint64) error {
	return s.eachName(first, len(hashes), func(from *name.List) {
		for i := range from.Refs {
			hashes[i] = from.Hash(i)
		}
		hashes = hashes[from.Len():]
	})
}
