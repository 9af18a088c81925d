package ingest

import (
	"bytes"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
)

// A record of the table of names has the key of an id. Its value is one byte that
// says whether that id is a name in the table too, and the key of its name. A
// number that is only a name has a record with no more than that byte.
const (
	onlyID byte = iota
	alsoName
)

// readNames replaces the table of names.
func (j *job) readNames(sources []string) error {
	if len(sources) == 0 {
		return nil
	}
	byID, first := j.newRecords(8*j.eighth), len(j.sources)
	reports, err := j.reader.Names(j.ctx, sources, func(worker int, b *format.Names) error {
		s := &j.scribes[worker]
		for row, ref := range b.Names.Refs {
			s.key = b.IDs.AppendKey(s.key[:0], row)
			s.value = b.Names.AppendKey(appendMention(s.value[:0], first+b.Index, uint64(b.Line(row))), row)
			err := byID.Add(worker, s.key, s.value)
			if err == nil && ref.IsNumber() {
				err = byID.Add(worker, b.Names.AppendKey(s.key[:0], row), nil)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	rows := j.addFiles("names", reports, source{})
	files := j.files[len(j.files)-len(reports):]
	if rows == 0 {
		return emptyInput(files, "names")
	}
	for _, file := range files {
		file.Matched = file.Rows
	}
	return j.writeNames(byID, rows)
}

func (j *job) writeNames(byID *extsort.Records, rows int64) error {
	stage := progress.Start(j.ctx, "sorting names", rows)
	defer stage.End()
	w := j.tx.WriteBlob(namesBlob)
	var id, value, out []byte
	var stated spot
	flush := func() {
		if len(id) > 0 {
			out = appendRecord(out, id, value)
		}
	}
	err := byID.Each(func(key, record []byte) (err error) {
		if !bytes.Equal(key, id) {
			flush()
			id, value = append(id[:0], key...), append(value[:0], onlyID)
		}
		if len(record) == 0 {
			value[0] = alsoName
		} else if m := parseMention(record); len(value) == 1 {
			value, stated = append(value, m.payload...), m.spot()
			stage.Add(1)
		} else if !bytes.Equal(value[1:], m.payload) {
			return j.clash(stated, m.spot(), "the id "+name.OfKey(id)+" has two names, "+both(name.OfKey(value[1:]), name.OfKey(m.payload)), "give the names of one crawl only")
		}
		if len(out) > 64<<10 {
			_, err = w.Write(out)
			out = out[:0]
		}
		return err
	})
	if err != nil {
		return err
	}
	flush()
	if _, err := w.Write(out); err != nil {
		return err
	}
	return w.Close()
}
