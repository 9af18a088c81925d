package table

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"kith.example/kith.git/internal/name"
)

// parquetColumn is a cursor over the values of one column.
type parquetColumn struct {
	index  int
	wanted bool
	kind   parquet.Kind
	render func(dst []byte, v parquet.Value) []byte
	plain  bool // whether the values are signed numbers or strings

	pages     parquet.Pages
	page      parquet.Page
	at, count int // the next value and the number of values that are ready

	// A page of a plain column without nulls is read in place, from one of these.
	ints    []int64
	bytes   []byte
	offsets []uint32
	bare    bool    // all bytes are plain, as in name.PlainPrefix
	indexes []int32 // into offsets, if the page has a dictionary
	widened []int64 // the memory of ints, where they are not the page's own

	// Other pages go through the library's values, a few at a time.
	reader parquet.ValueReader
	values []parquet.Value
}

func newParquetColumn(leaf parquet.LeafColumn) parquetColumn {
	c := parquetColumn{index: leaf.ColumnIndex, wanted: true, kind: leaf.Node.Type().Kind(), render: renderer(leaf.Node.Type())}
	if c.render == nil {
		c.render, c.plain = appendPhysical, c.kind == parquet.Int64 || c.kind == parquet.Int32 || c.kind == parquet.ByteArray
	}
	return c
}

func (c *parquetColumn) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close()
		c.pages, c.page, c.reader, c.at, c.count = nil, nil, nil, 0, 0
	}
}

// appendValue appends value i of a page that has no ints.
func (c *parquetColumn) appendValue(dst []byte, i int) []byte {
	if c.reader != nil {
		if c.values[i].IsNull() {
			return dst
		}
		return c.render(dst, c.values[i])
	}
	return appendTSV(dst, c.text(i), true)
}

func (c *parquetColumn) text(i int) []byte {
	if c.indexes != nil {
		i = int(c.indexes[i])
	}
	return c.bytes[c.offsets[i]:c.offsets[i+1]]
}

// appendPlain is appendTSV for a text of plain bytes, and quicker for a short one.
func appendPlain(dst, text []byte) []byte {
	if len(text) == 0 || len(text) > 8 || cap(text) < 8 || text[0]-'0' > 9 && text[0]-'a' > 25 {
		return appendTSV(dst, text, true)
	}
	return appendBytes(dst, binary.LittleEndian.Uint64(text[:8]), len(text))
}

// nextPage makes more values ready, or moves to a page that may have some.
func (c *parquetColumn) nextPage() (err error) {
	if c.at, c.count = 0, 0; c.reader != nil {
		if c.count, err = c.reader.ReadValues(c.values); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if c.count > 0 {
			return nil
		}
	}
	parquet.Release(c.page)
	c.page, c.reader, c.indexes, c.ints, c.bare = nil, nil, nil, nil, false
	page, err := c.pages.ReadPage()
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	if c.page = page; !c.plain || page.NumNulls() > 0 {
		if c.reader = page.Values(); c.values == nil {
			c.values = make([]parquet.Value, 128)
		}
		return nil
	}
	data := page.Data()
	if dictionary := page.Dictionary(); dictionary != nil {
		c.indexes = data.Int32()
		data = dictionary.Page().Data()
	}
	switch c.count = int(page.NumValues()); {
	case c.kind == parquet.ByteArray:
		c.bytes, c.offsets = data.ByteArray()
		c.bare = name.PlainPrefix(c.bytes) == len(c.bytes)
	case c.kind == parquet.Int32:
		c.widened = widen(c.widened[:0], data.Int32(), c.indexes)
		c.ints = c.widened
	case c.indexes != nil:
		c.widened = widen(c.widened[:0], data.Int64(), c.indexes)
		c.ints = c.widened
	default:
		c.ints = data.Int64()
	}
	return nil
}

// widen appends the values at some indexes, or all of them if indexes is nil.
func widen[T int32 | int64](dst []int64, values []T, indexes []int32) []int64 {
	for _, i := range indexes {
		dst = append(dst, int64(values[i]))
	}
	if indexes == nil {
		for _, v := range values {
			dst = append(dst, int64(v))
		}
	}
	return dst
}

// renderer returns the function that writes the values of a logical type as text,
// or nil if they are just what their physical type says.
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
	return nil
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
