//go:build linux

package main

import (
	"io"
	"strconv"

	"kith.example/kith.git/ingest/crawl/crawltest"
)

// writeCrawl writes a generated archive with ten pages on each of so many hosts.
func writeCrawl(w io.Writer, hosts string) error {
	count, err := strconv.Atoi(hosts)
	if err == nil {
		_, err = io.WriteString(w, crawltest.Gzip(crawltest.NewCrawl(1, count, 10).Records...))
	}
	return err
}
