package table

import (
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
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
			in.leaveList(path[0])
			continue
		}
		in.Columns = append(in.Columns, title)
		p.columns = append(p.columns, newParquetColumn(leaf))
	}
	if len(p.columns) == 0 || len(p.columns) > MaxColumns {
		return in.Errorf(0, "the file has %d plain columns, and must have from 1 to %d", len(p.columns), MaxColumns)
	}
	in.parquet, in.text, in.started = p, p, true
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

func (p *parquetText) Read(out []byte) (n int, err error) {
	defer catchDamage(&err)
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
	n = copy(out, p.unread)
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
		p.columns[i].close()
	}
}

func (p *parquetText) renderRow() error {
	text := p.text
	for i := range p.columns {
		if c := &p.columns[i]; c.wanted {
			for c.at == c.count {
				if err := c.nextPage(); err != nil {
					return err
				}
			}
			text = c.appendNext(text)
		}
		text = append(text, '\t')
	}
	text[len(text)-1] = '\n'
	p.text = text
	p.rows--
	return nil
}
