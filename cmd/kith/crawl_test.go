package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kith/ingest/crawl/crawltest"
)

func (rig folder) write(name, content string) {
	rig.t.Helper()
	if err := os.WriteFile(filepath.Join(rig.dir, name), []byte(content), 0o666); err != nil {
		rig.t.Fatal(err)
	}
}

// generatedCrawl fills a folder with archives, popular.txt, and labels in train.tsv and test.tsv.
func generatedCrawl(t *testing.T, hosts, archives int) folder {
	rig, crawl := newFolder(t), crawltest.NewCrawl(1, hosts, 4)
	for i, records := range slices.Collect(slices.Chunk(crawl.Records, len(crawl.Records)/archives)) {
		rig.write(fmt.Sprint(i, ".warc.gz"), crawltest.Gzip(records...))
	}
	var labels [2]string
	for i, host := range crawl.Hosts {
		labels[i%7%2] += host.Name + map[bool]string{true: "\tspam\n", false: "\tnormal\n"}[host.Spam]
	}
	rig.write("train.tsv", labels[0])
	rig.write("test.tsv", labels[1])
	rig.write("popular.txt", crawl.Queries)
	return rig
}

func TestExtractUnderXargs(t *testing.T) {
	rig := generatedCrawl(t, 120, 6)
	rig.run("kith extract *.warc.gz --queries popular.txt --out one")
	rig.run("find . -name '*.warc.gz' -print0 | xargs -0 -n 2 -P 3 kith extract --queries popular.txt --out many --threads 1")
	rig.run("diff -r one many")
	rig.run("mkdir half && mv many/part-[135]* half")
	one := rig.run("kith run --store s1 --crawl one --labels train.tsv -o - && kith export --store s1 -o -")
	many := rig.run("kith run --store s2 --crawl half --crawl many --labels train.tsv --threads 1 --memory 128MiB -o - && kith export --store s2 -o -")
	if one != many || strings.Count(one, "\n") < 2*120 {
		t.Errorf("one run gives\n%.500s\nand several give\n%.500s", one, many)
	}
}

func TestBombsStayWithinTheBudget(t *testing.T) {
	rig, megabyte := newFolder(t), strings.Repeat("a b ", 1<<18)
	// The page of a gigabyte is one record in a thousand gzip members.
	head := "HTTP/1.1 " + crawltest.HTML + "\r\n\r\n"
	start := strings.Replace(crawltest.Record("response", "http://long.example/", ""), ": 0\r\n\r\n\r\n\r\n", fmt.Sprintf(": %d\r\n\r\n", len(head)+1<<30), 1)
	long := crawltest.Gzip(start+head) + strings.Repeat(crawltest.Gzip(megabyte), 1<<10) + crawltest.Gzip("\r\n\r\n")
	var attributes strings.Builder
	for i := range 400_000 {
		attributes.WriteString(" " + fmt.Sprintf("%x", i))
	}
	others := crawltest.Gzip(
		crawltest.Response("http://bomb.example/", crawltest.HTML+"\r\nContent-Encoding: gzip", crawltest.Gzip(strings.Repeat(megabyte, 64))),
		crawltest.Response("http://deep.example/", crawltest.HTML, strings.Repeat("<div>", 100_000)),
		crawltest.Response("http://wide.example/", crawltest.HTML, "<p ! "+attributes.String()+">"),
		crawltest.Response("http://plain.example/", crawltest.HTML, "<a href=//long.example>"),
	)
	rig.write("a.warc.gz", long+strings.Repeat(others, 4))

	command := rig.shell("exec kith extract a.warc.gz --out pages --memory 256MiB --threads 8 --json")
	output, err := command.Output()
	var summary struct{ Pages, Cut, Damaged int }
	if err != nil || json.Unmarshal(output, &summary) != nil || summary.Pages != 17 || summary.Cut != 13 || summary.Damaged != 0 {
		t.Fatalf("extract gives %s and %v", output, err)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		peak <<= 10
	}
	if t.Logf("the peak is %d MiB", peak>>20); peak > 256<<20*5/4 {
		t.Errorf("the peak is over the budget")
	}
}
