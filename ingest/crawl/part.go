package crawl

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/internal/fault"
)

const (
	partSuffix = ".tsv.zst"
	// partVersion rises whenever the same archive would give other rows.
	partVersion = 1
	skippable   = 0x184d2a5b // the magic of a zstd frame that decoders pass over
	maxFooter   = 4 << 10
)

// The columns of a part.
const (
	urlColumn = iota
	dateColumn
	kindColumn
	digestColumn
	originalColumn
	featureColumns
	linksColumn    = featureColumns + page.FeatureCount
	relativeColumn = linksColumn + 1
	columnCount    = relativeColumn + 1
)

var partHeader = "url\tdate\tkind\tdigest\toriginal\t" + strings.Join(page.FeatureNames[:], "\t") + "\tlinks\trelative_links\n"

// Counts says what became of the records of archives.
type Counts struct {
	Records   int64 `json:"records"` // whole or damaged
	Pages     int64 `json:"pages"`
	Links     int64 `json:"links"`
	Redirects int64 `json:"redirects"`
	Revisits  int64 `json:"revisits"`
	Gone      int64 `json:"gone"`
	Cut       int64 `json:"cut"` // off at a limit, or by the crawler
	Damaged   int64 `json:"damaged"`
	LostBytes int64 `json:"lost_bytes"` // in which no record can be made out
}

func (c *Counts) add(more Counts) {
	c.Records += more.Records
	c.Pages += more.Pages
	c.Links += more.Links
	c.Redirects += more.Redirects
	c.Revisits += more.Revisits
	c.Gone += more.Gone
	c.Cut += more.Cut
	c.Damaged += more.Damaged
	c.LostBytes += more.LostBytes
}

// recipe is all that a part's rows depend on, beside its archive.
type recipe struct {
	Version      int    `json:"version"`
	Queries      string `json:"queries,omitempty"` // a hash of the words
	KeepNofollow bool   `json:"keep_nofollow,omitempty"`
}

func recipeOf(s page.Settings) recipe {
	r := recipe{Version: partVersion, KeepNofollow: s.KeepNofollow}
	if s.Queries != nil {
		r.Queries = fmt.Sprintf("%016x", s.Queries.Digest())
	}
	return r
}

// footer ends a part.
type footer struct {
	recipe
	Counts
	Size     int64  `json:"archive_size"`
	Checksum string `json:"archive_checksum"`
}

func (f *footer) frame() []byte {
	text, _ := json.Marshal(f) // numbers and strings cannot fail
	size := uint32(len(text) + 4)
	frame := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, skippable), size)
	return binary.LittleEndian.AppendUint32(append(frame, text...), size)
}

func readFooter(path string) (f footer, err error) {
	file, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return f, err
	}
	tail := make([]byte, min(info.Size(), maxFooter))
	if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return f, err
	}
	if end := len(tail) - 4; end > 0 {
		start := int64(len(tail)) - int64(binary.LittleEndian.Uint32(tail[end:]))
		if start >= 8 && start < int64(end) && binary.LittleEndian.Uint32(tail[start-8:]) == skippable && json.Unmarshal(tail[start:end], &f) == nil {
			return f, nil
		}
	}
	return f, fault.At(path, 0, "this is not a whole part from kith extract; copy it again, or run kith extract again")
}

// partName tells archives with the same name apart by a hash of where they are.
func partName(base, identity string) string {
	base = filepath.Base(base)
	return fmt.Sprintf("part-%s-%016x%s", strings.ToValidUTF8(base[:min(len(base), 150)], ""), xxh3.HashString(identity), partSuffix)
}

// appendRow needs no quoting: no cell holds a tab or a line break, or starts with a quote.
func appendRow(dst []byte, p *page.Page) []byte {
	dst = append(append(dst, p.URL...), '\t')
	dst = append(p.Date.AppendFormat(dst, time.RFC3339Nano), '\t')
	dst = append(append(dst, page.KindNames[p.Kind]...), '\t')
	dst = append(append(dst, p.Digest...), '\t')
	dst = append(append(dst, p.Original...), '\t')
	for _, value := range p.Features {
		if !math.IsNaN(float64(value)) {
			dst = strconv.AppendFloat(dst, float64(value), 'f', -1, 32)
		}
		dst = append(dst, '\t')
	}
	dst = append(append(dst, p.Links...), '\t')
	return append(append(dst, p.Relative...), '\n')
}

var errRow = errors.New("kith extract wrote no such row; delete the part and run kith extract again")

// parseRow is the inverse of appendRow, whose line may have lost its last tabs.
// The page points into the line.
func parseRow(line []byte, p *page.Page) (err error) {
	var cells [columnCount][]byte
	for i := range cells {
		cells[i], line, _ = bytes.Cut(line, []byte("\t"))
	}
	kind := slices.Index(page.KindNames, string(cells[kindColumn]))
	*p = page.Page{
		URL: cells[urlColumn], Kind: page.Kind(kind), Digest: string(cells[digestColumn]), Original: cells[originalColumn],
		Features: page.Unknown(), Links: cells[linksColumn], Relative: cells[relativeColumn],
	}
	origin, _, _ := page.SplitURL(p.URL)
	if p.Date, err = time.Parse(time.RFC3339, string(cells[dateColumn])); err != nil || kind < 0 || origin == nil || len(p.URL) > page.MaxURL || len(line) > 0 {
		return errRow
	}
	for i, cell := range cells[featureColumns:linksColumn] {
		if len(cell) > 0 {
			value, err := strconv.ParseFloat(string(cell), 32)
			if err != nil || math.IsInf(value, 0) {
				return errRow
			}
			p.Features[i] = float32(value)
		}
	}
	return nil
}
