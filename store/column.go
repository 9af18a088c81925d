package store

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Column names a series of rows by node id. A node without a row takes no space.
// Other names than these may be used, as for the results of a run.
type Column string

// The columns of the inputs.
const (
	Named         Column = "named"    // ColumnWriter.Named; a node lives while it has a row here
	StatedLabels  Column = "stated"   // ColumnWriter.Class; the labels as the files have them, for ingest alone
	GivenLabels   Column = "given"    // ColumnWriter.Class
	AssumedLabels Column = "assumed"  // ColumnWriter.Class
	Priors        Column = "priors"   // ColumnWriter.Class or Floats, row by row
	Features      Column = "features" // ColumnWriter.Features
)

// chunkRows is the most rows in a chunk. A chunk is a zstd frame of:
//
//	varint   rows
//	varint   the length of gaps, which is 0 if the ids are consecutive from the chunk's mark
//	varint   the length of lengths, which is 0 if all rows are equally long
//	gaps     each id less the one before, as varints
//	lengths  as varints
//	rows
const chunkRows = 1 << 13

// ColumnWriter writes rows in strictly rising order of id. Close reports any error.
type ColumnWriter struct {
	w       *setWriter
	column  Column
	level   int // the set replaces its stack from here up
	classes []string
	next    int64 // the least id that may follow
	rows    rows
	row     []byte
	floats  bool // FloatRows wrote them
}

// WriteColumn replaces a column. Writing nothing removes it.
func (t *Tx) WriteColumn(column Column) *ColumnWriter { return t.writeColumn(column, 0) }

// PatchColumn replaces the rows written, and leaves the others.
func (t *Tx) PatchColumn(column Column) *ColumnWriter {
	if !t.View().Has(column) {
		return t.writeColumn(column, 0)
	}
	return t.writeColumn(column, onTop)
}

// PatchRunColumn is PatchColumn on a column of a kept run, whose rows the next run then shares.
func (t *Tx) PatchRunColumn(run *Snapshot, column Column) *ColumnWriter {
	t.edit(func(c *contents) { c.Columns[column] = run.contents.Columns[column] })
	return t.writeColumn(column, onTop)
}

func (t *Tx) writeColumn(column Column, level int) *ColumnWriter {
	w := &ColumnWriter{w: t.newSet(), column: column, level: level}
	if slices.Contains(classColumns, column) {
		t.edit(func(c *contents) { w.classes = c.Classes })
	}
	return w
}

// Put writes a row of bytes, which it copies. An empty row withdraws the node's row.
func (w *ColumnWriter) Put(id uint32, row []byte) {
	w.expect(id)
	if w.next = int64(id) + 1; len(row) == 0 && w.level == 0 {
		return
	}
	if w.rows.add(id, row); w.room(1) <= 0 {
		w.flush()
	}
}

func (w *ColumnWriter) expect(id uint32) {
	if int64(id) < w.next {
		w.w.tx.fail(errors.New("rows of the column " + string(w.column) + " were written out of order, or twice"))
	}
}

// room returns how many more rows of a size the chunk takes.
func (w *ColumnWriter) room(size int) int {
	return min(chunkRows-len(w.rows.ids), (chunkBytes-len(w.rows.data)+size-1)/size)
}

func (w *ColumnWriter) flush() {
	r, n := &w.rows, len(w.rows.ids)
	if n == 0 {
		return
	}
	var gaps, lengths []byte
	if int(r.ids[n-1]-r.ids[0]) != n-1 {
		for i, id := range r.ids[1:] {
			gaps = binary.AppendUvarint(gaps, uint64(id-r.ids[i]))
		}
	}
	even := true
	for i, end := range r.ends {
		even = even && end == (i+1)*r.ends[0]
	}
	if !even {
		for _, row := range r.all() {
			lengths = binary.AppendUvarint(lengths, uint64(len(row)))
		}
	}
	plain, compress := slices.Concat(header(n, len(gaps), len(lengths)), gaps, lengths, r.data), (*codec).compress
	if w.floats {
		compress = (*codec).compressFloats
	}
	w.w.add(uint64(r.ids[0]), n, func(c *codec) []byte { return compress(c, c.chunk[:0], plain) })
	r.reset()
}

// Close puts the rows in the transaction.
func (w *ColumnWriter) Close() error {
	w.flush()
	return w.w.close(func(c *contents, s set) {
		stack := c.Columns[w.column]
		if stack = stack[:min(w.level, len(stack))]; s.Items > 0 {
			stack = stacked(stack, columnSet{s, w.classes})
		}
		if c.Columns[w.column] = stack; len(stack) == 0 {
			delete(c.Columns, w.column)
		}
		w.w.tx.staleNodes = w.w.tx.staleNodes || w.column == Named || slices.Contains(classColumns, w.column)
	})
}
