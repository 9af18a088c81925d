package warc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/ingest/crawl/crawltest"
)

// read returns the blocks of the whole records.
func read(t *testing.T, archive string) (blocks []string, damage Damage) {
	t.Helper()
	r := NewReader(t.Context(), strings.NewReader(archive), int64(len(archive)))
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return blocks, r.Damage()
		} else if err != nil {
			t.Fatal(err)
		}
		blocks = append(blocks, string(record.Block))
	}
}

func sample(n int) (blocks, records []string) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range n {
		var block []byte
		for range 20 + random.IntN(300) {
			block = fmt.Appendf(block, "%d ", random.IntN(1000))
		}
		blocks = append(blocks, string(block))
		records = append(records, crawltest.Record("resource", fmt.Sprintf("http://a.example/%d", i), string(block)))
	}
	return blocks, records
}

var packings = map[string]func(records ...string) string{
	"plain":      func(records ...string) string { return strings.Join(records, "") },
	"per record": crawltest.Gzip,
	"whole":      func(records ...string) string { return crawltest.Gzip(strings.Join(records, "")) },
	"in blocks": func(records ...string) (packed string) {
		for block := range slices.Chunk([]byte(strings.Join(records, "")), 40_000) {
			packed += crawltest.Gzip(string(block))
		}
		return packed
	},
}

func TestPackingsAndVersions(t *testing.T) {
	want, records := sample(200)
	records[1] = strings.Replace(records[1], "WARC/1.0", "WARC/0.17", 1)
	records[2] = strings.ReplaceAll(strings.Replace(records[2], "WARC/1.0", "WARC/0.18", 1), "\r\n", "\n")
	records[3] = crawltest.Record("resource", "http://a.example/WARC/1.0", want[3], "WARC-Block-Digest: blake3:00")
	want[4] = records[5] // an archive in an archive
	records[4] = crawltest.Record("resource", "http://a.example/a.warc", want[4])
	records[199] = strings.TrimSpace(records[199]) + " "
	for name, pack := range packings {
		if got, damage := read(t, pack(records...)); !slices.Equal(got, want) || damage != (Damage{}) {
			t.Errorf("%s: %d records, and the damage %+v", name, len(got), damage)
		}
	}
}

func TestDamageCostsOneRecord(t *testing.T) {
	blocks, records := sample(6)
	length := func(text string) func(string) string {
		return func(r string) string { return strings.Replace(r, "Content-Length: ", "Content-Length: "+text, 1) }
	}
	for harm, spoil := range map[string]func(string) string{
		"block truncated":  func(r string) string { return r[:len(r)-50] },
		"header truncated": func(r string) string { return r[:40] },
		"no version":       func(r string) string { return "XXXX" + r[4:] },
		"too short":        func(r string) string { return r[:len(r)-4] + "more\r\n\r\n" },
		"too long":         length("1"),
		"far too long":     length("9999999"),
		"negative":         length("-"),
		"no number":        length("x"),
		"endless header":   func(r string) string { return r[:10] + strings.Repeat("A: b\r\n", MaxHeader/6) + r[10:] },
	} {
		for name, pack := range packings {
			for _, i := range []int{0, 3, 5} {
				spoiled := slices.Clone(records)
				spoiled[i] = spoil(spoiled[i])
				if got, damage := read(t, pack(spoiled...)); !slices.Equal(got, slices.Delete(slices.Clone(blocks), i, i+1)) || damage.Records != 1 {
					t.Errorf("%s, %s, record %d: %d records, and the damage %+v", harm, name, i, len(got), damage)
				}
			}
		}
	}
}

func TestDamagedMembers(t *testing.T) {
	blocks, records := sample(5)
	for _, i := range []int{0, 2, 4} {
		before, member, after := crawltest.Gzip(records[:i]...), crawltest.Gzip(records[i]), crawltest.Gzip(records[i+1:]...)
		want := slices.Delete(slices.Clone(blocks), i, i+1)
		for at := 1; at < len(member); at++ {
			flipped := []byte(member)
			flipped[at] ^= 0x10
			for _, spoiled := range []string{member[:at], string(flipped)} {
				got, damage := read(t, before+spoiled+after)
				harmless := slices.Equal(got, blocks) && damage.Records <= 1 // to the member's date, or past the record's end
				if !harmless && (!slices.Equal(got, want) || damage.Records < 1 || damage.Records > 2) {
					t.Fatalf("member %d, byte %d of %d, length %d: %d records, and the damage %+v", i, at, len(member), len(spoiled), len(got), damage)
				}
			}
		}
	}
}

func TestTruncatedStreamKeepsItsStart(t *testing.T) {
	blocks, records := sample(100)
	whole := packings["whole"](records...)
	if got, damage := read(t, whole[:len(whole)/2]); len(got) < 40 || !slices.Equal(got, blocks[:len(got)]) || damage != (Damage{Records: 1}) {
		t.Errorf("%d records, and the damage %+v", len(got), damage)
	}
}

func TestLongRecordIsCut(t *testing.T) {
	blocks, records := sample(2)
	long := strings.Repeat(records[0], 2*MaxBlock/len(records[0]))
	for name, pack := range packings {
		got, damage := read(t, pack(records[0], crawltest.Record("resource", "http://a.example/", long), records[1]))
		if !slices.Equal(got, []string{blocks[0], long[:MaxBlock], blocks[1]}) || damage != (Damage{}) {
			t.Errorf("%s: %d records, and the damage %+v", name, len(got), damage)
		}
		// This length ends inside the long record, so the reader has to go back.
		liar := strings.Replace(records[0], fmt.Sprint("Length: ", len(blocks[0])), fmt.Sprint("Length: ", MaxBlock+100_001), 1)
		got, damage = read(t, pack(liar, records[1], crawltest.Record("resource", "http://a.example/", strings.Repeat("x", 2*MaxBlock)), records[1]))
		if len(got) != 3 || got[0] != blocks[1] || got[2] != blocks[1] || damage.Records != 1 {
			t.Errorf("%s, after a wrong length: %d records, and the damage %+v", name, len(got), damage)
		}
	}
}

func FuzzReader(f *testing.F) {
	record := crawltest.Record("resource", "http://a.example/", "abc")
	f.Add(record + record)
	f.Add(crawltest.Gzip(record, record))
	f.Fuzz(func(t *testing.T, archive string) {
		blocks, _ := read(t, archive)
		for _, block := range blocks {
			if !strings.Contains(archive, block) && !strings.Contains(archive, string(gzipMagic)) {
				t.Errorf("%q is not in the archive", block)
			}
		}
	})
}

func Example() {
	archive := []byte("WARC/1.0\r\nWARC-Type: resource\r\nContent-Length: 900\r\n\r\ncut sho" +
		"WARC/1.0\r\nWARC-Type: resource\r\nWARC-Target-URI: <http://a.example/>\r\nContent-Length: 5\r\n\r\nhello\r\n\r\n")
	r := NewReader(context.Background(), bytes.NewReader(archive), int64(len(archive)))
	for record, err := r.Next(); err == nil; record, err = r.Next() {
		fmt.Println(record.Target, string(record.Block))
	}
	fmt.Println(r.Damage().Records, "damaged")
	// Output:
	// http://a.example/ hello
	// 1 damaged
}
