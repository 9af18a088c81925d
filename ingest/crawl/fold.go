package crawl

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// FoldOptions are the options of Fold.
type FoldOptions struct {
	Names name.Rules // the Level Page means Host
	Rank  Ranker
}

// folding is one call of Fold.
type folding struct {
	FoldOptions
	ctx    context.Context
	budget budget.Budget
	eighth int64 // of the memory that the sorters share
	hosts  *Hosts

	copies    *extsort.Records // see copyWriter
	originals *extsort.Records // see addOriginal; nil if nothing is revisited
	writers   []copyWriter     // by worker
}

// Fold folds the parts in some folders into hosts. It takes the whole budget
// while it runs, and the result waits on disk. Callers defer Close.
func Fold(ctx context.Context, b budget.Budget, sources []string, o FoldOptions) (_ *Hosts, err error) {
	paths, total, err := findParts(sources)
	if err != nil {
		return nil, err
	}
	o.Names.Reversed, o.Names.Level = false, max(o.Names.Level, name.Host)
	f := &folding{
		FoldOptions: o, ctx: ctx, budget: b, eighth: (b.Working() - format.Memory(b)) / 8,
		hosts: &Hosts{name: strings.Join(sources, ", ")}, writers: make([]copyWriter, b.Threads),
	}
	defer func() {
		if err != nil {
			f.hosts.Close()
		}
	}()
	f.copies = extsort.NewRecords(ctx, b, 4*f.eighth)
	defer f.copies.Close()
	if total.Revisits > 0 {
		f.originals = extsort.NewRecords(ctx, b, 4*f.eighth)
		defer f.originals.Close()
	}
	if _, err := table.NewReader(b, 0).Read(ctx, "read the pages", paths, f.startPart); err != nil {
		return nil, err
	}
	if f.originals != nil {
		if err := f.resolveRevisits(); err != nil {
			return nil, err
		}
	}
	if err := f.foldCopies(); err != nil {
		return nil, err
	}
	if f.hosts.pages == 0 {
		return nil, fault.At(f.hosts.name, 0, "none of its parts holds a web page; check the archives that kith extract was given")
	}
	return f.hosts, nil
}

// findParts refuses parts whose features or links cannot be compared.
func findParts(sources []string) (paths []string, total Counts, err error) {
	for _, source := range sources {
		files, err := expand([]string{source})
		if err != nil {
			return nil, total, err
		}
		files = slices.DeleteFunc(files, func(file string) bool { return !strings.HasSuffix(file, partSuffix) })
		if len(files) == 0 {
			return nil, total, fault.At(source, 0, "no parts are there; make them with kith extract ARCHIVE... --out DIR")
		}
		paths = append(paths, files...)
	}
	var first recipe
	for i, path := range paths {
		f, err := readFooter(path)
		if i == 0 {
			first = f.recipe
		}
		switch {
		case err != nil:
			return nil, total, err
		case f.Version != partVersion:
			return nil, total, fault.At(path, 0, "another version of kith wrote this part; run kith extract again")
		case f.recipe != first:
			return nil, total, fault.At(path, 0, "--queries or --keep-nofollow differed from those of %s; extract both alike, or delete one", paths[0])
		}
		total.add(f.Counts)
	}
	return paths, total, nil
}

func (f *folding) startPart(in *table.Input) (table.Parser, error) {
	if err := in.Decode(); err != nil {
		return table.Parser{}, err
	}
	header, err := in.Peek()
	if err == nil && string(header) != partHeader {
		err = in.Errorf(1, "%w", errRow)
	}
	in.Skip(len(header))
	return table.Parser{Parse: func(worker int, rows *table.Rows) error {
		var p page.Page
		for line, ok := rows.RawLine(); ok; line, ok = rows.RawLine() {
			if err := parseRow(line, &p); err != nil {
				return in.Errorf(rows.Line, "%w", err)
			}
			if err := errors.Join(f.addCopy(worker, &p), f.addOriginal(worker, &p, line)); err != nil {
				return err
			}
		}
		return nil
	}}, err
}

// dateKey orders dates from the earliest. Its complement orders them from the latest.
func dateKey(p *page.Page) uint64 { return uint64(p.Date.UnixMicro()) ^ 1<<63 }

// addOriginal files a page under its digest, or under its address if it has none,
// and a revisit under both. Under a digest the originals come first. Under an
// address everything goes by date.
func (f *folding) addOriginal(worker int, p *page.Page, line []byte) error {
	if f.originals == nil || p.Kind == page.Redirect || p.Kind == page.Gone {
		return nil
	}
	add := func(subject []byte, date uint64) error {
		w := &f.writers[worker]
		w.key = binary.BigEndian.AppendUint64(append(append(w.key[:0], subject...), 0), date)
		w.key = binary.BigEndian.AppendUint64(append(w.key, byte(p.Kind)), xxh3.Hash(line))
		return f.originals.Add(worker, w.key, line)
	}
	if p.Digest != "" {
		if err := add([]byte(p.Digest), 0); err != nil || p.Kind != page.Revisit {
			return err
		}
	}
	if p.Kind == page.Revisit && len(p.Original) > 0 {
		return add(p.Original, dateKey(p))
	}
	return add(p.URL, dateKey(p))
}

// resolveRevisits adds a copy for each revisit whose original is known. Any other
// leaves the page's earlier copies to speak for it.
func (f *folding) resolveRevisits() error {
	var (
		group, row, moved []byte // the original's key up to its date, and its row
		revisit, p        page.Page
	)
	return f.originals.Each(func(key, line []byte) error {
		subject, dated := key[:len(key)-orderLen], key[:len(key)-orderLen+8]
		if page.Kind(key[len(dated)]) != page.Revisit {
			if !bytes.Equal(dated, group) {
				group, row = append(group[:0], dated...), append(row[:0], line...)
			}
			return nil
		}
		if !bytes.HasPrefix(group, subject) {
			return nil
		}
		if err := errors.Join(parseRow(line, &revisit), parseRow(row, &p)); err != nil {
			return err
		}
		origin, _, _ := page.SplitURL(revisit.URL)
		moved = moved[:0]
		for link := range bytes.FieldsSeq(p.Relative) {
			if _, _, path := page.SplitURL(link); len(moved) < page.MaxLinks {
				moved = append(append(append(moved, origin...), path...), ' ')
			}
		}
		p.URL, p.Date, p.Relative = revisit.URL, revisit.Date, moved
		if string(subject[:len(subject)-1]) != revisit.Digest {
			// A revisit may find two originals, and the one with its digest has to win.
			p.Date = p.Date.Add(-time.Microsecond)
		}
		return f.addCopy(0, &p)
	})
}

// orderLen is the length of what orders the copies of a page: date, kind and hash.
const orderLen = 8 + 1 + 8

// copyWriter encodes copies so that a host's pages sort together, its root first,
// and each page's latest copy first. Pages are known to links by a hash of their address.
//
//	key:    node 0 path 0 origin 0 date kind hash
//	value:  features, number of links, their hashes, then for each other node: links, length, name
type copyWriter struct {
	key, value, node []byte
	origins          [][]byte
}

func (f *folding) addCopy(worker int, p *page.Page) error {
	if p.Kind == page.Revisit {
		return nil
	}
	w := &f.writers[worker]
	origin, _, path := page.SplitURL(p.URL)
	w.key = f.Names.Append(w.key[:0], origin)
	own := len(w.key)

	w.value, w.origins = w.value[:0], w.origins[:0]
	for _, value := range p.Features {
		w.value = binary.LittleEndian.AppendUint32(w.value, math.Float32bits(value))
	}
	w.value = append(w.value, 0, 0, 0, 0)
	for _, list := range [][]byte{p.Links, p.Relative} {
		for link := range bytes.SplitSeq(list, []byte(" ")) {
			to, _, _ := page.SplitURL(link)
			if to == nil || len(to) > page.MaxURL {
				continue
			}
			if w.value = binary.LittleEndian.AppendUint64(w.value, xxh3.Hash(link)); !bytes.Equal(to, origin) {
				w.origins = append(w.origins, to)
			}
		}
	}
	binary.LittleEndian.PutUint32(w.value[featuresLen:], uint32(len(w.value)-featuresLen-4)/8)
	slices.SortFunc(w.origins, bytes.Compare)
	for start, end := 0, 0; start < len(w.origins); start = end {
		for end < len(w.origins) && bytes.Equal(w.origins[end], w.origins[start]) {
			end++
		}
		if w.node = f.Names.Append(w.node[:0], w.origins[start]); !bytes.Equal(w.node, w.key[:own]) {
			w.value = appendSized(binary.AppendUvarint(w.value, uint64(end-start)), w.node)
		}
	}

	w.key = fmt.Appendf(w.key, "\x00%s\x00%s\x00", path, origin)
	w.key = append(binary.BigEndian.AppendUint64(w.key, ^dateKey(p)), byte(p.Kind))
	w.key = binary.BigEndian.AppendUint64(w.key, xxh3.Hash(w.value))
	return f.copies.Add(worker, w.key, w.value)
}

const featuresLen = 4 * page.FeatureCount

// pageCopy is a decoded record of a copyWriter.
type pageCopy struct {
	node, path, origin     []byte
	kind                   page.Kind
	features, links, nodes []byte
}

func decodeCopy(key, value []byte) (c pageCopy) {
	c.node, c.path, _ = bytes.Cut(key[:len(key)-orderLen-1], []byte{0})
	c.path, c.origin, _ = bytes.Cut(c.path, []byte{0})
	c.kind = page.Kind(key[len(key)-orderLen+8])
	end := featuresLen + 4 + 8*int(binary.LittleEndian.Uint32(value[featuresLen:]))
	c.features, c.links, c.nodes = value[:featuresLen], value[featuresLen+4:end], value[end:]
	return c
}
