package table

import (
	"math"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"kith.example/kith.git/internal/name"
)

// Block collects rows, cell by cell from left to right. One goroutine uses it at a time.
type Block struct {
	w            *Writer
	column       int
	text, packed []byte
	scratch      []byte
	gzip         *gzip.Writer
	zstd         *zstd.Encoder
	group        *rowGroup
}

// NewBlock returns an empty block.
func (w *Writer) NewBlock() *Block {
	b := &Block{w: w}
	if w.parquet != nil {
		b.group = newRowGroup(w.parquet, len(w.columns))
	}
	return b
}

// open returns the text so far, ready for the next value.
func (b *Block) open() []byte {
	if b.w.keys != nil {
		return append(b.text, b.w.keys[b.column]...)
	}
	return b.text
}

// close takes the text back with the value in it.
func (b *Block) close(text []byte) {
	end := b.w.separator
	if b.column++; b.column == len(b.w.columns) {
		b.column, end = 0, '\n'
		if b.w.keys != nil {
			text = append(text, '}')
		}
	}
	text = append(text, end)
	b.text = text
}

// Name adds name i of a list, as text. In a column of type Int it must be a number.
func (b *Block) Name(list *name.List, i int) {
	switch r := list.Refs[i]; {
	case b.w.columns[b.column].Type == Int:
		b.Int(int64(r))
	case !r.IsNumber():
		b.Text(list.Bytes(r))
	case b.group != nil || b.w.keys != nil:
		b.scratch = AppendUint(b.scratch[:0], uint64(r))
		b.Text(b.scratch)
	default:
		b.close(AppendUint(b.text, uint64(r)))
	}
}

// Names adds every name of a list, which fill whole rows.
func (b *Block) Names(list *name.List) {
	if b.group == nil && b.w.keys == nil && len(b.w.columns) == 2 && len(list.Text) == 0 {
		b.text = appendPairs(b.text, list.Refs, b.w.separator)
		return
	}
	for i := range list.Refs {
		b.Name(list, i)
	}
}

// Text adds a text cell.
func (b *Block) Text(text []byte) {
	if b.group != nil {
		b.group.addText(text)
		return
	}
	b.close(b.w.appendText(b.open(), text, b.column == 0))
}

// String is Text for a string.
func (b *Block) String(text string) { b.Text(unsafe.Slice(unsafe.StringData(text), len(text))) }

// Word is a text that many rows have, and that is examined only once.
type Word struct {
	text  []byte
	plain bool // TSV and CSV write it as it is
}

// NewWord prepares a text.
func NewWord(text string) Word {
	b := []byte(text)
	return Word{b, string(appendTSV(nil, b, true)) == text && string(appendCSV(nil, b, true)) == text}
}

// Word is Text for a Word.
func (b *Block) Word(w *Word) {
	if w.plain && b.group == nil && b.w.keys == nil {
		b.close(append(b.text, w.text...))
	} else {
		b.Text(w.text)
	}
}

// Int adds a whole number.
func (b *Block) Int(n int64) {
	if b.group != nil {
		b.group.add(parquet.Int64Value(n))
		return
	}
	b.close(appendInt(b.open(), n))
}

// Float adds a number with seven significant digits. In text, a value that is
// not finite is missing: an empty cell, or JSON's null.
func (b *Block) Float(v float32) {
	switch {
	case b.group != nil:
		b.group.add(parquet.FloatValue(v))
	case v >= -math.MaxFloat32 && v <= math.MaxFloat32:
		b.close(appendFloat(b.open(), v))
	default:
		b.missing()
	}
}

func (b *Block) missing() {
	text := b.open()
	if b.w.keys != nil {
		text = append(text, "null"...)
	}
	b.close(text)
}
