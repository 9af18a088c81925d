package table

import (
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetText renders a Parquet file as tab-separated lines, one for each row,
// so that every reader of tables reads Parquet too.
type parquetText struct {
	groups  []parquet.RowGroup
	columns []parquetColumn
	rows    int64 // left in the current group
	text    []byte
	unread  []byte
}

// parquetColumn is a cursor over the values of one column.
type parquetColumn struct {
	index  int
	render func(dst []byte, v parquet.Value) []byte // nil if the column is not wanted
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer []parquet.Value
	values []parquet.Value
}

// openParquet takes over from r, which has only been peeked at.
func (in *Input) openParquet(r io.Reader) error {
	info, err := in.meter.file.Stat()
	if err != nil {
		return err
	}
	var source io.ReaderAt = &in.meter
	size := info.Size()
	if !info.Mode().IsRegular() || in.compression != "" { // the index is at the end, so a stream is copied first
		copied, err := in.share.budget.TempFile()
		if err != nil {
			return err
		}
		in.cleanup = append(in.cleanup, func() { _ = copied.Close() })
		if size, err = io.Copy(copied, r); err != nil {
			return err
		}
		source = copied
	}
	in.compression, in.Format, in.Dialect.Separator = "Parquet", "parquet", '\t'
	file, err := parquet.OpenFile(source, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	p := &parquetText{groups: file.RowGroups()}
	in.Columns = []string{}
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		title := strings.Join(path, ".")
		if leaf.Node == nil || leaf.MaxRepetitionLevel > 0 {
			in.Notef("column %q holds lists and is left out", title)
			continue
		}
		in.Columns = append(in.Columns, title)
		p.columns = append(p.columns, parquetColumn{index: leaf.ColumnIndex, render: renderer(leaf.Node.Type())})
	}
	if len(p.columns) == 0 || len(p.columns) > MaxColumns {
		return in.Errorf(0, "the file has %d plain columns, and must have from 1 to %d", len(p.columns), MaxColumns)
	}
	in.parquet, in.text, in.started = p, p, true
	in.cleanup = append(in.cleanup, p.closeGroup)
	return nil
}

func (p *parquetText) only(wanted []int) {
	for i := range p.columns {
		if !slices.Contains(wanted, i) {
			p.columns[i].render = nil
		}
	}
}

func (p *parquetText) Read(out []byte) (int, error) {
	if len(p.unread) == 0 {
		p.text = p.text[:0]
		for len(p.text) < 16<<10 && (p.rows > 0 || p.nextGroup()) {
			if err := p.renderRow(); err != nil {
				return 0, err
			}
		}
		if p.unread = p.text; len(p.text) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(out, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *parquetText) nextGroup() bool {
	for p.rows <= 0 && len(p.groups) > 0 {
		p.closeGroup()
		chunks := p.groups[0].ColumnChunks()
		for i := range p.columns {
			p.columns[i].pages = chunks[p.columns[i].index].Pages()
		}
		p.rows, p.groups = p.groups[0].NumRows(), p.groups[1:]
	}
	return p.rows > 0
}

func (p *parquetText) closeGroup() {
	for i := range p.columns {
		if c := &p.columns[i]; c.pages != nil {
			parquet.Release(c.page)
			_ = c.pages.Close()
			c.pages, c.page, c.reader, c.values = nil, nil, nil, nil
		}
	}
}

func (p *parquetText) renderRow() error {
	text := p.text
	for i := range p.columns {
		if c := &p.columns[i]; c.render != nil {
			if len(c.values) == 0 {
				if err := c.refill(); err != nil {
					return err
				}
			}
			if v := c.values[0]; !v.IsNull() {
				text = c.render(text, v)
			}
			c.values = c.values[1:]
		}
		text = append(text, '\t')
	}
	text[len(text)-1] = '\n'
	p.text = text
	p.rows--
	return nil
}

func (c *parquetColumn) refill() error {
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, 128)
	}
	for {
		if c.reader != nil {
			n, err := c.reader.ReadValues(c.buffer)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if c.values = c.buffer[:n]; n > 0 {
				return nil
			}
		}
		parquet.Release(c.page)
		c.page, c.reader = nil, nil
		page, err := c.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		if err != nil {
			return err
		}
		c.page, c.reader = page, page.Values()
	}
}

// renderer returns the function that writes the values of a type as text.
func renderer(t parquet.Type) func([]byte, parquet.Value) []byte {
	if logical := t.LogicalType(); logical != nil {
		switch l := logical.Value.(type) {
		case *format.IntType:
			if mask := uint64(math.MaxUint64) >> (64 - uint8(l.BitWidth)); !l.IsSigned {
				return func(dst []byte, v parquet.Value) []byte { return AppendUint(dst, v.Uint64()&mask) }
			}
		case *format.DecimalType:
			return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, l.Scale) }
		case *format.DateType:
			return func(dst []byte, v parquet.Value) []byte {
				return time.Unix(int64(v.Int32())*86400, 0).UTC().AppendFormat(dst, time.DateOnly)
			}
		case *format.UUIDType:
			return func(dst []byte, v parquet.Value) []byte {
				for i, c := range v.ByteArray() {
					if i == 4 || i == 6 || i == 8 || i == 10 {
						dst = append(dst, '-')
					}
					dst = append(dst, hexDigits[c>>4], hexDigits[c&15])
				}
				return dst
			}
		}
	}
	return appendPhysical
}

func appendPhysical(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Int64:
		return appendInt(dst, v.Int64())
	case parquet.Int32:
		return appendInt(dst, int64(v.Int32()))
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Float:
		return strconv.AppendFloat(dst, float64(v.Float()), 'g', -1, 32)
	case parquet.Double:
		return appendFloat64(dst, v.Double())
	case parquet.Int96: // Spark's timestamps: nanoseconds, then the Julian day
		const epoch = 2440588
		t := v.Int96()
		return time.Unix((int64(t[2])-epoch)*86400, int64(t[1])<<32|int64(t[0])).UTC().AppendFormat(dst, time.RFC3339)
	}
	return appendTSV(dst, v.ByteArray(), true)
}

// appendDecimal writes the digits as they are, and the scale as an exponent.
func appendDecimal(dst []byte, v parquet.Value, scale int32) []byte {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		dst = appendPhysical(dst, v)
	} else {
		raw := v.ByteArray() // big-endian, two's complement
		n := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		dst = n.Append(dst, 10)
	}
	if scale != 0 {
		dst = appendInt(append(dst, 'e'), -int64(scale))
	}
	return dst
}
