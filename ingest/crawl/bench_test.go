package crawl

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sys/unix"

	"kith.example/kith.git/ingest/crawl/crawltest"
	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/ingest/crawl/warc"
	"kith.example/kith.git/internal/budget"
)

// BenchmarkExtract reports, for one archive of HTML records, the speed on one
// core as a share of that of decompressing it, and the gain from a second core.
func BenchmarkExtract(b *testing.B) {
	b.Run("generated", func(b *testing.B) { benchmarkExtract(b, crawltest.NewCrawl(1, 200, 10).Records) })
	for _, name := range []string{"archive-org-2008.warc.gz", "whirlwind.warc.gz"} {
		b.Run(name, func(b *testing.B) { benchmarkExtract(b, realPages(b, name)) })
	}
}

func realPages(b *testing.B, name string) (records []string) {
	data, err := os.ReadFile(realArchive(b, name))
	check(b, err)
	reader, parser := warc.NewReader(b.Context(), bytes.NewReader(data), int64(len(data))), page.NewParser(page.Settings{})
	for record, err := reader.Next(); err == nil; record, err = reader.Next() {
		if page.Wanted(&record) {
			if p, err := parser.Parse(&record); err == nil && p.Kind == page.HTML {
				records = append(records, crawltest.Record("response", record.Target, string(record.Block), "Content-Type: "+record.ContentType))
			}
		}
	}
	return records
}

// clocks is the time of the wall and of the process.
type clocks struct{ wall, cpu time.Duration }

func (c *clocks) measure(cores int, work func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	cpu := func() time.Duration {
		var usage unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start, used := time.Now(), cpu()
	work()
	c.wall, c.cpu = c.wall+time.Since(start), c.cpu+cpu()-used
}

func benchmarkExtract(b *testing.B, records []string) {
	size := len(strings.Join(records, ""))
	copies := 64<<20/size + 1
	packed := strings.Repeat(crawltest.Gzip(records...), copies)
	path := writeFile(b, filepath.Join(b.TempDir(), "a.warc.gz"), packed)
	var inflating, one, two clocks
	for b.Loop() {
		inflating.measure(1, func() {
			text, err := gzip.NewReader(strings.NewReader(packed))
			check(b, err)
			_, err = io.Copy(io.Discard, text)
			check(b, err)
		})
		for i, c := range []*clocks{&one, &two} {
			c.measure(i+1, func() {
				_, err := Extract(b.Context(), budget.Budget{Memory: 256 << 20, Threads: i + 1}, []string{path}, Options{Dir: b.TempDir()})
				check(b, err)
			})
		}
	}
	megabytes := float64(b.N*copies*size) / 1e6
	b.ReportMetric(megabytes/inflating.cpu.Seconds(), "gunzip-MB/s")
	b.ReportMetric(megabytes/one.cpu.Seconds(), "extract-MB/s")
	b.ReportMetric(inflating.cpu.Seconds()/one.cpu.Seconds(), "of-gunzip")
	b.ReportMetric(one.wall.Seconds()/two.wall.Seconds(), "two-core-gain")
	b.ReportMetric(two.cpu.Seconds()/one.cpu.Seconds(), "two-core-cpu")
}
