// Command example writes the invented crawl in examples/. The README there
// states the model.
package main

//go:generate go run . ../../examples

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kith.example/kith.git/ingest/crawl/crawltest"
	"kith.example/kith.git/internal/exact"
)

const (
	hostCount = 300
	newHosts  = 6 // found by the night's crawl
	farmCount = 4
)

var (
	plainNames = [2]string{
		"oak elm bay river hill north city open daily old green blue star lake west red",
		"news press club books radio school cafe maps arts farm labs bikes films wiki post music",
	}
	loudNames = [2]string{"best cheap top free fast easy hot win", "pills loans bets deals keys seo cash slots"}
)

type host struct {
	name  string
	spam  bool
	group int // a topic, or a link farm
}

func (h host) class() string {
	if h.spam {
		return "spam"
	}
	return "normal"
}

type crawl struct {
	*rand.Rand
	hosts []host
	files map[string][]string
}

func (c *crawl) row(file, format string, cells ...any) {
	c.files[file] = append(c.files[file], fmt.Sprintf(format, cells...))
}

// addHost invents a host. Half of the spam has an innocent name.
func (c *crawl) addHost() host {
	h := host{spam: c.IntN(5) == 0, group: c.IntN(farmCount)}
	for h.name == "" || slices.ContainsFunc(c.hosts, func(other host) bool { return other.name == h.name }) {
		words := plainNames
		if h.spam && c.IntN(2) == 0 {
			words = loudNames
		}
		first, second := strings.Fields(words[0]), strings.Fields(words[1])
		h.name = first[c.IntN(len(first))] + []string{"", "-"}[c.IntN(2)] + second[c.IntN(len(second))] + ".example"
	}
	c.hosts = append(c.hosts, h)
	return h
}

// link draws a host's out-links. Early hosts are the popular ones.
func (c *crawl) link(file string, from host) {
	toSpam := 6 // in a hundred
	if from.spam {
		toSpam = 45
	}
	seen := map[string]bool{from.name: true}
	for links := 2 + c.IntN(6); len(seen) <= links; {
		spam, near := c.IntN(100) < toSpam, c.IntN(3) > 0
		to := from
		for seen[to.name] || to.spam != spam || near && to.group != from.group {
			to = c.hosts[min(c.IntN(len(c.hosts)), c.IntN(len(c.hosts)))]
		}
		seen[to.name] = true
		c.row(file, "%s\t%s\t%d", from.name, to.name, 1+c.IntN(1+c.IntN(20)))
	}
}

// describe draws a host's features, and the prior of a classifier that reads them.
func (c *crawl) describe(folder string, h host) {
	var signs [3]float64 // each a little higher for spam
	logOdds := -1.4 - 0.8*0.8*3/2
	for i := range signs {
		if signs[i] = c.NormFloat64(); h.spam {
			signs[i] += 0.8
		}
		logOdds += 0.8 * signs[i]
	}
	spam := min(max(int(100/(1+exact.Exp(-logOdds))), 1), 99)
	c.row(folder+"priors.tsv", "%s\t0.%02d\t0.%02d", h.name, 100-spam, spam)
	c.row(folder+"features.tsv", "%s\t%.1f\t%.2f\t%.0f\t%d", h.name, 7+1.5*signs[0], 2.4+0.3*signs[1], 900*exact.Exp(-0.6*signs[2]), 1+c.IntN(400))
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: example FOLDER")
	}
	c := &crawl{Rand: rand.New(rand.NewPCG(1, 2)), files: map[string][]string{}}
	for range hostCount {
		c.addHost()
	}
	for i, h := range c.hosts {
		c.link("edges.tsv", h)
		c.describe("", h)
		switch {
		case i%10 < 3:
			c.row("checked.tsv", "%s\t%s", h.name, h.class())
		case i >= hostCount-3:
			c.row("night/gone.txt", "%s", h.name)
		default:
			c.row("truth.tsv", "%s\t%s", h.name, h.class())
			if i%50 == 5 {
				c.row("night/checked.tsv", "%s\t%s", h.name, h.class())
			} else if h.spam && i%5 == 4 {
				c.row("blocklist.txt", "%s", h.name)
			}
		}
	}
	c.hosts = c.hosts[:hostCount-3]
	for range newHosts {
		c.describe("night/", c.addHost())
	}
	for i, h := range c.hosts {
		if i%30 == 7 || i >= len(c.hosts)-newHosts {
			c.link("night/recrawled.tsv", h)
		}
	}

	const arcs, classes = "src\tdst\tweight\n", "node\tclass\n"
	headers := map[string]string{
		"edges.tsv": arcs, "recrawled.tsv": arcs, "checked.tsv": classes, "truth.tsv": classes,
		"priors.tsv": "node\tp_normal\tp_spam\n", "features.tsv": "node\ttitle_words\tcompression\tage_days\tpages\n",
	}
	for file, rows := range c.files {
		slices.Sort(rows)
		write(file, headers[filepath.Base(file)]+strings.Join(rows, "\n")+"\n")
	}
	for file, content := range crawltest.NewCrawl(1, 80, 2).Files(3) {
		write("archives/"+file, content)
	}
}

func write(file, content string) {
	if err := os.WriteFile(filepath.Join(os.Args[1], file), []byte(content), 0o666); err != nil {
		log.Fatal(err)
	}
}
