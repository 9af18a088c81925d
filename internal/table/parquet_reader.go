package table

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquetText renders a Parquet file as tab-separated lines, one for each row,
// so that every reader of tables reads Parquet too.
type parquetText struct {
	in      *Input
	file    *parquet.File
	source  io.ReaderAt
	group   int // the next to open
	columns []parquetColumn
	rows    int64 // left in the current group
	text    []byte
	unread  []byte
}

// openParquet takes over from r, which has only been peeked at.
func (in *Input) openParquet(r io.Reader) (err error) {
	defer catchDamage(&err)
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
	// An offset outside the file is damage, and must not reach the system as an I/O error.
	whole := io.NewSectionReader(source, 0, size)
	file, err := parquet.OpenFile(whole, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	p := &parquetText{in: in, file: file, source: whole}
	in.Columns = []string{}
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		title := strings.Join(path, ".")
		if leaf.Node == nil || leaf.MaxRepetitionLevel > 0 {
			in.leaveList(path[0])
			continue
		}
		in.Columns = append(in.Columns, title)
		p.columns = append(p.columns, newParquetColumn(leaf))
	}
	if len(p.columns) == 0 || len(p.columns) > MaxColumns {
		return in.Errorf(0, "the file has %d plain columns, and must have from 1 to %d", len(p.columns), MaxColumns)
	}
	in.parquet, in.text, in.started = p, &expansion{Reader: p, packed: &in.meter}, true
	in.cleanup = append(in.cleanup, p.closeGroup)
	return nil
}

// catchDamage turns an index that a damaged file sends out of range into an error.
func catchDamage(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = cause
	default:
		panic(cause)
	}
}

func (p *parquetText) only(wanted []int) {
	for i := range p.columns {
		if !slices.Contains(wanted, i) {
			p.columns[i].wanted = false
		}
	}
}

// textBatch is how much text is rendered at a time.
const textBatch = 16 << 10

func (p *parquetText) Read(out []byte) (n int, err error) {
	defer catchDamage(&err)
	if len(p.unread) == 0 {
		p.text = p.text[:0]
		for len(p.text) < textBatch && (p.rows > 0 || p.group < len(p.file.RowGroups())) {
			step := p.renderRows
			if p.rows <= 0 {
				step = p.nextGroup
			}
			if err := step(); err != nil {
				return 0, err
			}
		}
		if p.unread = p.text; len(p.text) == 0 {
			return 0, io.EOF
		}
	}
	n = copy(out, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *parquetText) nextGroup() error {
	p.closeGroup()
	group, layout := p.file.RowGroups()[p.group], p.file.Metadata().RowGroups[p.group].Columns
	p.group, p.rows = p.group+1, group.NumRows()
	var size, unread int64
	for i := range layout {
		unread += layout[i].MetaData.TotalCompressedSize
	}
	for i := range p.columns {
		if c := &p.columns[i]; c.wanted && p.rows > 0 {
			n, err := pageMemory(p.source, &layout[c.index].MetaData)
			if err != nil {
				return err
			}
			size, c.pages = size+n, group.ColumnChunks()[c.index].Pages()
			unread -= layout[c.index].MetaData.TotalCompressedSize
		}
	}
	p.in.meter.stage.Add(unread) // or the share that is done would come out too low
	if limit := p.in.share.window; size > limit {
		return p.in.Errorf(0, "a page of each column takes %d MiB in all, and the limit is %d; raise --memory, or write smaller row groups or fewer columns", size>>20, limit>>20)
	}
	return nil
}

// pageMemory returns the size of a column chunk's dictionary and largest page.
// The library allocates whatever a page's header asks for, so the headers are
// looked at first.
func pageMemory(source io.ReaderAt, chunk *format.ColumnMetaData) (int64, error) {
	at := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	var dictionary, largest int64
	buffer := bufio.NewReaderSize(nil, 256)
	for end := at + chunk.TotalCompressedSize; at < end; {
		section := io.NewSectionReader(source, at, end-at)
		buffer.Reset(section)
		var h format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer)).Decode(&h); err != nil {
			return 0, errors.New("a page's header cannot be read: " + err.Error()) // an EOF in it is no end of the text
		}
		values := max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues, h.DictionaryPageHeader.V.NumValues)
		size := max(int64(h.UncompressedPageSize), int64(h.CompressedPageSize), 4*int64(values))
		if h.Type == format.DictionaryPage {
			dictionary = max(dictionary, size)
		} else {
			largest = max(largest, size)
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		at += read - int64(buffer.Buffered()) + int64(uint32(h.CompressedPageSize))
	}
	return dictionary + largest, nil
}

func (p *parquetText) closeGroup() {
	for i := range p.columns {
		p.columns[i].close()
	}
}

// renderRows renders as many rows as every column has ready, up to a batch of text.
func (p *parquetText) renderRows() error {
	ready := int(min(p.rows, textBatch))
	for i := range p.columns {
		if c := &p.columns[i]; c.wanted {
			for c.at >= c.count {
				if err := c.nextPage(); err != nil {
					return err
				}
			}
			ready = min(ready, c.count-c.at)
		}
	}
	text, columns, row := p.text, p.columns, 0
	for ; row < ready && len(text) < textBatch; row++ {
		for i := range columns {
			switch c := &columns[i]; {
			case !c.wanted:
			case c.bare:
				text = appendPlain(text, c.text(c.at+row))
			case c.ints == nil:
				text = c.appendValue(text, c.at+row)
			case uint64(c.ints[c.at+row]) < 1e8:
				text = appendSpread(text, spread(uint64(c.ints[c.at+row])))
			default:
				text = appendInt(text, c.ints[c.at+row])
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
	}
	for i := range columns {
		columns[i].at += row
	}
	p.text, p.rows = text, p.rows-int64(row)
	return nil
}
