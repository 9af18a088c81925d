package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kith.example/kith.git/ingest/crawl/crawltest"
)

func (rig folder) write(name, content string) {
	rig.t.Helper()
	if err := os.WriteFile(filepath.Join(rig.dir, name), []byte(content), 0o666); err != nil {
		rig.t.Fatal(err)
	}
}

// generatedCrawl fills a folder with the files of a crawltest.Crawl.
func generatedCrawl(t *testing.T, hosts, archives int) folder {
	rig := newFolder(t)
	for name, content := range crawltest.NewCrawl(1, hosts, 4).Files(archives) {
		rig.write(name, content)
	}
	return rig
}

func TestContentAndLinksBeatEitherAlone(t *testing.T) {
	rig := generatedCrawl(t, 400, 2)
	rig.run("kith extract *.warc.gz --queries popular.txt --out pages && kith ingest --store s --crawl pages --labels checked.tsv")
	auc := func(labelling string) float64 {
		var scores struct{ AUC float64 }
		check(t, json.Unmarshal([]byte(rig.run(labelling+" -o labels.tsv && kith eval --predictions labels.tsv --truth truth.tsv --json")), &scores))
		return scores.AUC
	}
	content := auc("kith propagate --store s --method prior")
	links := auc("kith export --store s | kith run --edges - --labels checked.tsv")
	both := auc("kith propagate --store s")
	if t.Logf("the AUC of content is %.3f, of links %.3f, and of both %.3f", content, links, both); min(content, links) < 0.7 || both < max(content, links)+0.05 {
		t.Error("each alone should find some of the spam, and both much more")
	}
}

func TestExtractUnderXargs(t *testing.T) {
	rig := generatedCrawl(t, 120, 6)
	rig.run("kith extract *.warc.gz --queries popular.txt --out one")
	rig.run("find . -name '*.warc.gz' -print0 | xargs -0 -n 2 -P 3 kith extract --queries popular.txt --out many --threads 1")
	rig.run("diff -r one many")
	rig.run("mkdir half && mv many/part-[135]* half")
	one := rig.run("kith run --store s1 --crawl one --labels checked.tsv -o - && kith export --store s1 -o -")
	many := rig.run("kith run --store s2 --crawl half --crawl many --labels checked.tsv --threads 1 --memory 128MiB -o - && kith export --store s2 -o -")
	if one != many || strings.Count(one, "\n") < 2*120 {
		t.Errorf("one run gives\n%.500s\nand several give\n%.500s", one, many)
	}
}

func TestBombsStayWithinTheBudget(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies the resident set")
	}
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

	// On Linux a child's peak starts at its parent's, so this one goes back to what is in use.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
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
