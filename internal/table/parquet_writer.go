package table

import (
	"io"

	"github.com/parquet-go/parquet-go"
)

// orderedGroup keeps its columns in order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquetWriter(out io.Writer, columns []Column) *parquet.GenericWriter[any] {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := [...]parquet.Node{
			Text: parquet.String(), Int: parquet.Leaf(parquet.Int64Type),
			Float: parquet.Leaf(parquet.FloatType),
		}[c.Type]
		// Plain values in version 1 pages under Snappy are what every reader knows.
		node = parquet.Encoded(node, &parquet.Plain)
		root.Group[c.Name] = node
		root.fields = append(root.fields, parquet.Group{c.Name: node}.Fields()...)
	}
	return parquet.NewGenericWriter[any](out, parquet.NewSchema("kith", root), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1))
}

// rowGroup is the Parquet form of a Block.
type rowGroup struct {
	writer  *parquet.ConcurrentRowGroupWriter
	pending [][]parquet.Value // by column
	text    []byte            // holds the bytes of pending values
	column  int
	filled  bool
	err     error
}

const pendingRows = 256

func newRowGroup(w *parquet.GenericWriter[any], columns int) *rowGroup {
	return &rowGroup{writer: w.BeginRowGroup(), pending: make([][]parquet.Value, columns)}
}

func (g *rowGroup) addText(text []byte) {
	g.text = append(g.text, text...)
	g.add(parquet.ByteArrayValue(g.text[len(g.text)-len(text):]))
}

func (g *rowGroup) add(v parquet.Value) {
	g.pending[g.column] = append(g.pending[g.column], v)
	if g.column++; g.column == len(g.pending) {
		g.column, g.filled = 0, true
		if len(g.pending[0]) == pendingRows {
			g.hand()
		}
	}
}

// hand gives the pending values to the library.
func (g *rowGroup) hand() {
	for i, column := range g.writer.ColumnWriters() {
		if g.err == nil && len(g.pending[i]) > 0 {
			_, g.err = column.WriteRowValues(g.pending[i])
		}
		g.pending[i] = g.pending[i][:0]
	}
	g.text = g.text[:0]
}

func (g *rowGroup) flush() error {
	if g.hand(); g.err != nil {
		return g.err
	}
	return g.writer.Flush()
}

func (g *rowGroup) commit() error {
	if !g.filled {
		return nil
	}
	g.filled = false
	_, err := g.writer.Commit()
	return err
}
