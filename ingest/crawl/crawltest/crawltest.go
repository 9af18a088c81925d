// Package crawltest writes WARC records and whole crawls, for tests.
package crawltest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Record returns a record with a type, a target, a block and further header lines.
// Its date is the start of 2024 unless one of those lines says otherwise.
func Record(kind, target, block string, fields ...string) string {
	header := strings.Join(append(slices.Clip(fields), ""), "\r\n")
	if !strings.Contains(header, "WARC-Date") {
		header += "WARC-Date: 2024-01-01T00:00:00Z\r\n"
	}
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: %s\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n", kind, target, header, len(block), block)
}

// Response returns a response record. The head is a status and then lines, as in "200 OK\r\nA: b".
func Response(target, head, body string, fields ...string) string {
	return Record("response", target, "HTTP/1.1 "+head+"\r\n\r\n"+body, append([]string{"Content-Type: application/http; msgtype=response"}, fields...)...)
}

// HTML is the head of a page's response.
const HTML = "200 OK\r\nContent-Type: text/html; charset=utf-8"

// Gzip makes a gzip member of each text.
func Gzip(texts ...string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(nil)
	for _, text := range texts {
		w.Reset(&out)
		_, _ = w.Write([]byte(text)) // a Buffer takes everything
		_ = w.Close()
	}
	return out.String()
}

// Host is a host of a Crawl.
type Host struct {
	Name string
	Spam bool
}

// Crawl is a generated crawl. Of its spam hosts a third stuff their pages with
// popular words, a third belong to link farms, and a third do both. So neither
// content nor links alone find them all.
type Crawl struct {
	Hosts   []Host
	Records []string
	Queries string // the popular words, one a line
}

const (
	vocabulary = 5000
	popular    = 50 // words, the rarest in honest text
	farmSize   = 12
)

// NewCrawl draws a crawl with so many hosts, and pages on each.
func NewCrawl(seed uint64, hosts, pages int) *Crawl {
	random, c := rand.New(rand.NewPCG(seed, 0)), new(Crawl)
	for i := range popular {
		c.Queries += word(vocabulary-i) + "\n"
	}
	var farmed []int
	for i := range hosts {
		c.Hosts = append(c.Hosts, Host{fmt.Sprintf("%s%d.example", word(random.IntN(vocabulary)), i), i%10 < 3})
		if i%10 == 1 || i%10 == 2 {
			farmed = append(farmed, i)
		}
	}
	for i, host := range c.Hosts {
		for number := range pages {
			var links []string
			for range 3 {
				links = append(links, path(random.IntN(pages)))
			}
			for range 1 + random.IntN(3) {
				to := random.IntN(hosts)
				if i%10 == 1 || i%10 == 2 {
					farm := farmed[i/10*2/farmSize*farmSize:]
					to = farm[random.IntN(min(farmSize, len(farm)))]
				}
				links = append(links, "http://"+c.Hosts[to].Name+path(random.IntN(pages)))
			}
			c.Records = append(c.Records, Response("http://"+host.Name+path(number), HTML, html(random, links, i%10 == 0 || i%10 == 1)))
		}
	}
	random.Shuffle(len(c.Records), func(i, j int) { c.Records[i], c.Records[j] = c.Records[j], c.Records[i] })
	return c
}

// Files deals the crawl into archives, named 0.warc.gz and so on. Beside them are
// popular.txt, the labels of four hosts in seven in checked.tsv, and the rest in truth.tsv.
func (c *Crawl) Files(archives int) map[string]string {
	files := map[string]string{"popular.txt": c.Queries}
	for i := range archives {
		files[fmt.Sprint(i, ".warc.gz")] = Gzip(c.Records[i*len(c.Records)/archives : (i+1)*len(c.Records)/archives]...)
	}
	for i, host := range c.Hosts {
		class := "normal"
		if host.Spam {
			class = "spam"
		}
		files[[]string{"checked.tsv", "truth.tsv"}[i%7%2]] += host.Name + "\t" + class + "\n"
	}
	return files
}

func path(number int) string {
	if number == 0 {
		return "/"
	}
	return fmt.Sprintf("/page/%d.html", number)
}

// word spells a number in syllables.
func word(n int) (text string) {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	for ; text == "" || n > 0; n /= len(consonants) * len(vowels) {
		text += string(consonants[n%len(consonants)]) + string(vowels[n/len(consonants)%len(vowels)])
	}
	return text
}

func html(random *rand.Rand, links []string, stuffed bool) string {
	var page strings.Builder
	words := func(n int) {
		for range n {
			if stuffed && random.IntN(4) == 0 {
				page.WriteString(word(vocabulary-random.IntN(popular)) + " ")
			} else {
				page.WriteString(word(random.IntN(1+random.IntN(1+random.IntN(vocabulary)))) + " ")
			}
		}
	}
	page.WriteString("<!DOCTYPE html><html><head><title>")
	words(2 + random.IntN(6))
	page.WriteString("</title></head><body>\n")
	for _, link := range links {
		page.WriteString(`<div class="story"><p>`)
		words(10 + random.IntN(40))
		fmt.Fprintf(&page, `<a href="%s">`, link)
		words(1 + random.IntN(3))
		page.WriteString("</a></p></div>\n")
	}
	return page.String() + "</body></html>\n"
}
