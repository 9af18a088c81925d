package crawltest_test

import (
	"fmt"
	"strings"

	"kith.example/kith.git/ingest/crawl/crawltest"
)

func ExampleRecord() {
	record := crawltest.Record("resource", "http://a.example/", "hello")
	fmt.Println(strings.ReplaceAll(record, "\r", ""))
	// Output:
	// WARC/1.0
	// WARC-Type: resource
	// WARC-Target-URI: http://a.example/
	// WARC-Date: 2024-01-01T00:00:00Z
	// Content-Length: 5
	//
	// hello
}
