package table

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/safefile"
)

// Type is the type of a column's values.
type Type uint8

// The types, each with the methods of Block that write it.
const (
	Text  Type = iota // Name, Text, String, Word
	Int               // Int
	Float             // Float
)

// Column is a column of an output table.
type Column struct {
	Name string
	Type Type
}

// Header says whether TSV and CSV start with the names of the columns.
type Header bool

// The choices of Header.
const (
	WithHeader Header = true
	NoHeader   Header = false
)

// Writer writes a table that appears whole or not at all. Its bytes depend on
// the rows and, if compressed or Parquet, on where the caller ends its blocks.
// Blocks of about 64K rows compress well.
type Writer struct {
	file        *safefile.File
	columns     []Column
	compression string
	appendText  func(dst, text []byte, first bool) []byte
	separator   byte
	keys        [][]byte // for JSON, what comes before each value
	parquet     *parquet.GenericWriter[any]
}

// Create starts a table at path, or on standard output for "-". Callers defer Discard.
func Create(path string, columns []Column, header Header) (*Writer, error) {
	w := &Writer{columns: columns, appendText: appendTSV, separator: '\t'}
	lower := strings.ToLower(path)
	ext := filepath.Ext(lower)
	if ext == ".gz" || ext == ".zst" {
		w.compression, ext = ext, filepath.Ext(strings.TrimSuffix(lower, ext))
	}
	switch {
	case ext == ".xz" || ext == ".bz2" || ext == ".zip" || ext == ".xlsx" || ext == ".xls" || ext == ".json" || ext == ".parquet" && w.compression != "":
		return nil, fault.Usage.Errorf("cannot write %s: use .tsv, .csv or .jsonl, with .gz or .zst if you wish, or .parquet", path)
	case ext == ".csv":
		w.appendText, w.separator = appendCSV, ','
	case ext == ".jsonl" || ext == ".ndjson":
		w.appendText, w.separator, header = appendJSON, ',', NoHeader
		for _, c := range columns {
			w.keys = append(w.keys, append(appendJSON(nil, []byte(c.Name), false), ':'))
		}
		w.keys[0] = append([]byte{'{'}, w.keys[0]...)
	}
	var err error
	if w.file, err = safefile.Create(path); err != nil {
		return nil, err
	}
	if ext == ".parquet" {
		w.parquet = newParquetWriter(w.file, columns)
		return w, nil
	}
	// Even with no header this block is written, since an empty file is not valid gzip.
	first := w.NewBlock()
	if header {
		for _, c := range columns {
			first.String(c.Name)
		}
	}
	if err = first.compress(); err == nil {
		err = w.Append(first)
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// KeepCached says that the table is about to be read.
func (w *Writer) KeepCached() { w.file.KeepCached = true }

// WriteBlocks appends n blocks in order. Workers fill and compress them at once.
func (w *Writer) WriteBlocks(ctx context.Context, workers, n int, fill func(worker, i int, b *Block) error) error {
	blocks := make([]*Block, workers)
	return parallel.Ordered(ctx, workers, n, func(worker, i int) error {
		if blocks[worker] == nil {
			blocks[worker] = w.NewBlock()
		}
		if err := fill(worker, i, blocks[worker]); err != nil {
			return err
		}
		return blocks[worker].Seal()
	}, func(worker, _ int) error { return w.Append(blocks[worker]) })
}

// Append seals a block if need be, writes it and empties it. Calls must not overlap.
func (w *Writer) Append(b *Block) error {
	if err := b.Seal(); err != nil {
		return err
	}
	if b.group != nil {
		return b.group.commit()
	}
	out := b.text
	if w.compression != "" {
		out = b.packed
	}
	b.text, b.packed = b.text[:0], b.packed[:0]
	_, err := w.file.Write(out)
	return err
}

// Commit ends the table and puts it in place.
func (w *Writer) Commit() error {
	if w.parquet != nil {
		if err := w.parquet.Close(); err != nil {
			return err
		}
	}
	return w.file.Commit()
}

// Discard drops the table, unless it was committed.
func (w *Writer) Discard() { w.file.Discard() }

// Seal compresses the rows so far. It is the part of Append that workers can do at once.
func (b *Block) Seal() error {
	switch {
	case b.group != nil:
		return b.group.flush()
	case len(b.text) == 0:
		return nil
	}
	return b.compress()
}

// compress moves the text into one gzip member or zstd frame.
func (b *Block) compress() (err error) {
	switch b.w.compression {
	case "":
		return nil
	case ".zst":
		if b.zstd == nil {
			b.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
				zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
			if err != nil {
				return err
			}
		}
		b.packed = b.zstd.EncodeAll(b.text, b.packed)
	case ".gz":
		if b.gzip == nil {
			if b.gzip, err = gzip.NewWriterLevel(nil, 2); err != nil {
				return err
			}
		}
		packed := bytes.NewBuffer(b.packed)
		b.gzip.Reset(packed)
		if _, err = b.gzip.Write(b.text); err == nil {
			err = b.gzip.Close()
		}
		b.packed = packed.Bytes()
	}
	b.text = b.text[:0]
	return err
}
