package crawl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/table"
)

// archive is an open archive.
type archive struct {
	file     *os.File
	name     string // for messages
	part     string
	size     int64
	checksum string
}

// expand returns each file of the sources once.
func expand(sources []string) (paths []string, err error) {
	seen := map[string]bool{}
	for _, source := range sources {
		files, err := table.Expand(source)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if id := identity(file); !seen[id] {
				seen[id], paths = true, append(paths, file)
			}
		}
	}
	return paths, nil
}

// identity is the same for every path to a file.
func identity(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

// openArchive reads an archive once, for its checksum. A pipe goes to a
// temporary file, since recovering from damage means going back, and its part is
// named by its content.
func openArchive(ctx context.Context, b budget.Budget, path string) (_ *archive, err error) {
	a := &archive{file: os.Stdin, name: "standard input"}
	if path != table.Stdin {
		if a.file, err = os.Open(path); err != nil {
			return nil, fault.At(path, 0, "%w", errors.Unwrap(err))
		}
		a.name = path
	}
	defer func() {
		if err != nil {
			_ = a.file.Close()
		}
	}()
	info, err := a.file.Stat()
	if err != nil {
		return nil, err
	}
	hash := xxh3.New()
	from, to := a.file, io.Writer(hash)
	piped := path == table.Stdin || !info.Mode().IsRegular()
	if piped {
		defer from.Close()
		if a.file, err = b.TempFile(); err != nil {
			return nil, err
		}
		to = io.MultiWriter(hash, a.file)
	}
	for err == nil {
		var n int64
		if n, err = io.CopyN(to, from, 16<<20); err == nil {
			err = ctx.Err()
		}
		a.size += n
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	a.checksum = fmt.Sprintf("%016x", hash.Sum64())
	if id := identity(path); piped {
		a.part = partName("pipe", a.checksum)
	} else {
		a.part = partName(id, id)
	}
	return a, nil
}

// graceBytes is the loss that any archive may have, however small it is.
const graceBytes = 64 << 10

// judge refuses an archive of which more than a share is damaged. Unless the
// share is zero, one damaged record among others is never too many.
func (a *archive) judge(c Counts, share float64) error {
	const advice = "copy it again, or raise --max-damaged"
	switch {
	case c.Records == c.Damaged:
		return fault.At(a.name, 0, "no whole WARC record is in it; give WARC or WAT files, plain or gzipped")
	case float64(c.Damaged) > share*float64(c.Records) && (c.Damaged > 1 || share == 0):
		return fault.At(a.name, 0, "%d of its %d records are damaged, which is over %.4g%%; %s", c.Damaged, c.Records, 100*share, advice)
	case float64(c.LostBytes) > max(share*float64(a.size), graceBytes):
		return fault.At(a.name, 0, "%d of its %d bytes are damaged past reading, which is over %.4g%%; %s", c.LostBytes, a.size, 100*share, advice)
	}
	return nil
}

// MaxQueryWords is the most distinct words in the queries, which stay in memory.
const MaxQueryWords = 500_000

// ReadQueries reads lists of words, or logs with one query a line. It composes
// their accents, as web pages do.
func ReadQueries(ctx context.Context, b budget.Budget, sources []string) (*page.Queries, error) {
	paths, err := expand(sources)
	if err != nil {
		return nil, err
	}
	queries := new(page.Queries)
	b.Threads = 1
	_, err = table.NewReader(b, 0).Read(ctx, "read the queries", paths, func(in *table.Input) (table.Parser, error) {
		return table.Parser{Parse: func(_ int, rows *table.Rows) error {
			for line, ok := rows.NextLine(); ok; line, ok = rows.NextLine() {
				if queries.Add(norm.NFC.Bytes(line)); queries.Len() > MaxQueryWords {
					return in.Errorf(rows.Line, "the queries have more than the limit of %d distinct words; keep the commonest", MaxQueryWords)
				}
			}
			return nil
		}}, in.Decode()
	})
	if err == nil && queries.Len() == 0 {
		err = fault.At(sources[0], 0, "no words are in it; give one word or query a line")
	}
	return queries, err
}
