package format

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
)

var (
	adjacency = Options{Format: "adjacency"}
	chain     = "1 2\n2 3\n3 4\n4 5\n5 6\n6 7\n7 8\n8 9\n"
	chainArcs = "1>2 2>3 3>4 4>5 5>6 6>7 7>8 8>9"
)

var edgeExamples = []example{
	{title: "no final newline", text: "1\t2\n2\t3", want: "1>2 2>3"},
	{title: "CRLF, padding, empty rows", text: " a , b ,\r\n\r\n,,\r\n\"b\",\"c, d\",\r\n", want: "a>b b>c, d"},
	{title: "old Mac line ends", text: "1,2\r2,3\r", want: "1>2 2>3"},
	{title: "# in a URL", text: "# note\nhttp://a.example/p#x http://b.example/q,r#y\n", want: "http://a.example/p#x>http://b.example/q,r#y"},
	{title: "a space in a name", text: "New York\tSt. Louis\nb\tc\n", want: "New York>St. Louis b>c"},
	{title: "a name alone on a line", text: "a\tb\nNew York\n", want: "!f:2: 1 column"},
	{title: "tabs and spaces", text: "1\t2\n2 3\n3\t\t4\n", want: "1>2 2>3 3>4"},
	{title: "large ids", text: "2147483648 9007199254740993\n9223372036854775808 007\n", want: "2147483648>9007199254740993 9223372036854775808>007"},
	{title: "NA, null, 1e5", text: "NA\tnull\n1e5\ta.example\n", want: "1e5>a.example NA>null"},
	{title: "timestamps", text: "1 2 1700000000\n2 3 1700000500\n", want: "1>2 2>3"},
	{title: "dates", text: "a,b,2024-01-02\n", want: "a>b"},
	{title: "titled times", text: "src,dst,year\n1,2,1996\n", want: "1>2"},
	{title: "times as weights", text: "1 2 1700000000\n", want: "1>2*1.7e+09", options: Options{Columns: Picks{Weight: "3"}}},
	{title: "negative weight", text: "1 2 1\n2 3 -1\n", want: "!f:2: the weight -1"},
	{title: "zero weight", text: "1 2 0\n", want: "!f:1: the weight 0"},
	{title: "NaN weight", text: "a b NaN\nb c 2\n", want: "!f:1: the weight \"NaN\""},
	{title: "weights ignored", text: "1 2 -1\n", want: "1>2", options: Options{Columns: Picks{Weight: "none"}}},
	{title: "tiny weight", text: "1 2 1e-9\n", want: "1>2*1e-06"},
	{title: "some weights", text: "a b\nb c 2\n", want: "a>b b>c*2"},
	{title: "weights or adjacency", text: "1 2\n2 3 4\n", want: "!f:2: 3 columns where other lines have 2; for adjacency"},
	{title: "wide rows", text: "1 2 3 4\n", want: "!--format adjacency"},
	{title: "decimal commas", text: "a;b;1,5\nb;c;1.234,5\n", want: "a>b*1.5 b>c*1234.5"},
	{title: "thousands or not", text: "a\tb\t1,234\n", want: "!fraction or thousands"},
	{title: "both directions", text: "1 2\n2 1\n", want: "1<>2 2<>1", options: Options{Undirected: true}},
	{title: "header", text: "Source,Target\nalice,bob\n", want: "alice>bob"},
	{title: "numbered header", text: "id_1,id_2\n0,1\n", want: "0>1"},
	{title: "unknown header over numbers", text: "Quelle Ziel\n" + chain, want: chainArcs},
	{title: "header or edge", text: "Quelle Ziel\na.example b.example\n", want: "!--header or --no-header"},
	{title: "said to be a header", text: "Quelle Ziel\na.example b.example\n", want: "a.example>b.example", options: Options{Header: true}},
	{title: "said to be an edge", text: "x y\n1 2\n", want: "1>2 x>y", options: Options{NoHeader: true}},
	{title: "--header spares sure data", text: "5 6\n", want: "5>6", options: Options{Header: true}},
	{title: "nodes named like columns", text: "node1 node2\nnode2 node3\n", want: "node1>node2 node2>node3"},
	{title: "nodes called source and target", text: "source target\nsource a\n", want: "!--header or --no-header"},
	{title: "title and repeated header", text: "My crawl,\n\nsrc,dst\na,b\nsrc,dst\nb,c\n", want: "a>b b>c"},
	{title: "title alone", text: "crawl\n1\t2\n2\t3\n", want: "!f:1: the line has 1 column and looks like a title"},
	{title: "title set apart", text: "May crawl\n\n1\t2\n2\t3\n", want: "1>2 2>3"},
	{title: "lists of targets", text: `{"src":1,"dst":[2,3],"crawl":7}`, want: `!column "dst" holds lists`},
	{title: "a later list", text: `{"src":1,"dst":2}` + "\n" + `{"src":1,"dst":[2]}`, want: "!f:2: a value is a list"},
	{title: "columns in any order", text: ",weight,to_url,from_url,note\n0,2,b,a,\"x\ny\"\n", want: "a>b*2"},
	{title: "picked columns", text: "p,q,r\na,b,c\n", want: "c>a", options: Options{Columns: Picks{Src: "r", Dst: "P"}}},
	{title: "picked numbers", text: "1 2 3 4\n", want: "4>2", options: Options{Columns: Picks{Src: "4", Dst: "2"}}},
	{title: "no such column", text: "src,dst\na,b\n", want: "!no such column among src, dst", options: Options{Columns: Picks{Src: "x"}}},
	{title: "stray quote", text: "a,b\n\"c,d\ne,f\n", want: "!f:2: a quote opens"},
	{title: "ids as decimals", text: "1.0,2\n2.0,3\n3.0,4\n4.0,5\n", want: "!written as decimals"},
	{title: "hashtags", text: "#a\t#b\nc\t#a\n", want: "!f:1: names start with #"},
	{title: "hashtags as rows", text: "#a\t#b\n", want: "#a>#b", options: Options{NoComments: true}},
	{title: "reversed", text: "example.a.www\texample.b\n", want: "www.a.example>b.example", options: Options{Names: name.Rules{Reversed: true}}},
	{title: "long name", text: "a " + strings.Repeat("b", name.MaxLen+1), want: "!longer than the limit"},
	{title: "JSON Lines", text: `{"to":"b\u00e9","from":9007199254740993,"x":{"y":[1,"]"]}}` + "\n" + `{"from":"c","to":"d","weight":2}`, want: "9007199254740993>bé c>d*2"},
	{title: "JSON arrays", text: "[1,2]\n[2,3]\n", want: "1>2 2>3"},
	{title: "titles above words", text: "u v\n" + strings.Repeat("ann bob\n", manyRows), want: "!--header or --no-header"},
	{title: "Markdown", text: "| src | dst |\n|:--|--:|\n| a | b |\n", want: "a>b"},
	{title: "underlined header", text: "src dst\n--- ---\n1 2\n", want: "1>2"},
	{title: "pandas without titles", text: ",0,1\n0,5,6\n1,6,7\n", want: "5>6 6>7"},
	{title: "colons after sources", text: "1: 2 3\n2: 3 1\n", want: "1>2 1>3 2>1 2>3"},
	{title: "tuples", text: "(1, 2)\n(2, 3)\n", want: "!f:1: the names of column 1 have brackets"},
	{title: "single quotes", text: "'a','b'\n", want: "!single quotes"},
	{title: "single quotes kept", text: "'a','b'\n", want: "'a'>'b'", options: Options{Names: name.Rules{Exact: true}}},
	{title: "a comment in a cell", text: "1,2\n2,3 # new\n", want: `!f:2: "3 # new" ends in a comment`},
	{title: "slashes", text: "// crawl\n1 2\n// more\n2 3\n", want: "1>2 2>3"},
	{title: "a header as a comment", text: "#dst src\n1 2\n", want: "2>1"},
	{title: "a comment too long for a header", text: "#dst" + strings.Repeat(" ", maxComment) + "src\n1 2\n", want: "1>2"},
	{title: "one JSON document", text: `[{"src":1,"dst":2}]`, want: "!one JSON document"},
}

func TestEdgeLists(t *testing.T) { checkExamples(t, "edges", edgeExamples) }

var graphExamples = []example{
	{title: "SNAP", text: "# Undirected graph: x\r\n# FromNodeId\tToNodeId\r\n1\t2\r\n", want: "1<>2"},
	{title: "KONECT", text: "% sym positive\n% 2 3 3\n1 2 3 1700000000\n2 3\n", want: "1<>2*3 2<>3"},
	{title: "KONECT, bipartite", text: "% bip unweighted\n1 1\n", want: "!bipartite"},
	{title: "Matrix Market", text: "%%MatrixMarket matrix coordinate real general\n% c\n3 3 2\n1 2 .5\n3 1 2e0\n", want: "1>2*0.5 3>1*2"},
	{title: "symmetric pattern", text: "%MatrixMarket matrix coordinate pattern symmetric \n2 2 1\n2 1\n", want: "2<>1"},
	{title: "too few entries", text: "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n2 1\n", want: "!f:2: the line promises 2 entries"},
	{title: "index 0", text: "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n0 1\n", want: "!f:3: the index 0"},
	{title: "dense matrix", text: "%%MatrixMarket matrix array real general\n1 1\n1\n", want: "!coordinate"},
	{title: "UK2006", text: "0 -> 1:2 2:1\n1 ->\n2 -> 0:5,1:1\n", want: "0>1*2 0>2 1 2>0*5 2>1"},
	{title: "arrows between hosts", text: "a.example -> b.example:81 c.example\n", want: "a.example>b.example:81 a.example>c.example"},
	{title: "UK2007", text: "4\n\n0:2, 2:1\n0:1\n\n", want: "0 1>0*2 1>2 2>0 3"},
	{title: "last empty line unended", text: "3\n1 2 0\n\n", want: "0>0 0>1 0>2 1 2"},
	{title: "too few lines", text: "5\n1\n2\n", want: "!f:1: the line promises 5 nodes"},
	{title: "too many lines", text: "1\n0\n0\n", want: "!f:3: there are more lines"},
	{title: "target beyond the count", text: "2\n1\n2\n", want: "!f:3: the target 2"},
	{title: "a short first line", text: "2\n0 1\n1 0\n", want: "!f:1: 1 column"},
	{title: "adjacency", text: "1: 2 3\n2\n3\t1,2\n", want: "1>2 1>3 2 3>1 3>2", options: adjacency},
	{title: "adjacency of names", text: "a b\t\"c\"\td\ne\tf\n", want: "a b>c a b>d e>f", options: adjacency},
	{title: "adjacency with a header", text: "node neighbors\n1 2 3\n", want: "1>2 1>3", options: adjacency},
}

func TestGraphFormats(t *testing.T) { checkExamples(t, "edges", graphExamples) }

func TestRecrawled(t *testing.T) {
	checkExamples(t, "recrawled", []example{
		{title: "only sources", text: "2\n1\n", want: "1 2"},
		{title: "source first", text: "a.example\nb.example\nc.example\td.example\t2\ne.example\t\n", want: "a.example b.example c.example>d.example*2 e.example"},
		{title: "words", text: "a\n1,2\n", want: "1>2 a"},
	})
}

func TestAHubFillsSeveralBatchesOrNone(t *testing.T) {
	hub := strings.Repeat(" 7", 3*batchArcs)
	path := write(t, t.TempDir(), "f", "a b\nbad"+hub+" \xff\nhub"+hub+"\n")
	l := newListing(t, Options{Format: "adjacency", SkipBadLines: 1}, 1)
	_, err := l.list("edges", path)
	if must(t, err); len(l.items) != 1+3*batchArcs || l.lines["hub>7"] != 3 || l.lines["a>b"] != 1 {
		t.Errorf("%d arcs on lines %v", len(l.items), l.lines)
	}
}

// A blank before each line keeps it off the fast path.
func TestTheFastPathAgreesWithTheGeneralOne(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	cell := func() string {
		if random.IntN(3) == 0 {
			return []string{"0", "00", "012", "a.example", "A.example", "a.example.", "1a", "h7", "é"}[random.IntN(9)]
		}
		return fmt.Sprint(random.Uint64() >> random.IntN(64))
	}
	for round := range 24 {
		separator, end := string("\t, "[round%3]), []string{"\n", "\r\n"}[round/3%2]
		o := Options{Names: name.Rules{Reversed: round >= 12}}
		var fast, slow strings.Builder
		for range 500 {
			line := cell() + separator + cell()
			if round/6%2 == 1 {
				line += separator + []string{"1", "23", "0.5", "123456789012"}[random.IntN(4)]
			}
			fast.WriteString(line + end)
			slow.WriteString(" " + line + end)
		}
		a, b := newListing(t, o, 1), newListing(t, o, 1)
		got, err := a.list("edges", write(t, dir, "fast", fast.String()))
		must(t, err)
		want, err := b.list("edges", write(t, dir, "slow", slow.String()))
		if must(t, err); got != want || len(a.items) != 500 || fmt.Sprint(a.lines) != fmt.Sprint(b.lines) {
			t.Fatalf("round %d differs", round)
		}
	}
}

// bitString spells WebGraph's codes as zeros and ones, from their definitions.
type bitString struct{ strings.Builder }

func (s *bitString) unary(n int) { s.WriteString(strings.Repeat("0", n) + "1") }

func (s *bitString) gamma(values ...int) {
	for _, n := range values {
		fmt.Fprintf(s, "%0*b", 2*bits.Len(uint(n+1))-1, n+1)
	}
}

func (s *bitString) zeta3(values ...int) {
	for _, n := range values {
		h := (bits.Len(uint(n+1)) - 1) / 3
		s.unary(h)
		if least := 1 << (3 * h); n+1-least < least {
			fmt.Fprintf(s, "%0*b", 3*h+2, n+1-least)
		} else {
			fmt.Fprintf(s, "%0*b", 3*h+3, n+1)
		}
	}
}

const bvProperties = "#BVGraph properties\nnodes=40\narcs=9\nwindowsize=7\nminintervallength=3\ncompressionflags=\n"

func smallBV() string {
	var s bitString
	s.gamma(5) // node 0: the interval 2..4, then 9 and 39
	s.unary(0)
	s.gamma(1, 4, 0)
	s.zeta3(18, 29)
	s.gamma(0, 4) // node 1: nothing; node 2: copy one of node 0's, skip two, copy the rest, and add 0
	s.unary(2)
	s.gamma(2, 1, 1, 0)
	s.zeta3(3)
	s.gamma(make([]int, 37)...)
	data := make([]byte, (s.Len()+7)/8)
	for i, c := range s.String() {
		data[i/8] |= byte(c-'0') << (7 - i%8)
	}
	return string(data)
}

func TestBV(t *testing.T) {
	dir, graph := t.TempDir(), smallBV()
	write(t, dir, "g.properties", bvProperties)
	write(t, dir, "g.graph", graph)
	l := newListing(t, Options{}, 2)
	_, err := l.list("edges", dir)
	must(t, err)
	arcs := slices.DeleteFunc(slices.Clone(l.items), func(item string) bool { return !strings.Contains(item, ">") })
	if got := strings.Join(arcs, " "); got != "0>2 0>3 0>39 0>4 0>9 2>0 2>2 2>39 2>9" || len(l.items) != 9+38 {
		t.Errorf("got %v", l.items)
	}
	for _, source := range []string{"g", "g.properties"} {
		other := newListing(t, Options{}, 1)
		if _, err := other.list("edges", filepath.Join(dir, source)); err != nil || !slices.Equal(other.items, l.items) {
			t.Errorf("%s gives %v and %v", source, other.items, err)
		}
	}
	if _, err := l.list("edges", write(t, dir, "alone.graph", graph)); err == nil || !strings.Contains(err.Error(), "alone.properties beside it") {
		t.Errorf("a graph without properties gives %v", err)
	}
	if _, err := l.list("edges", write(t, dir, "g.graph", graph[:len(graph)-2])); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Errorf("a truncated graph gives %v", err)
	}
}

func FuzzBV(f *testing.F) {
	f.Add(smallBV())
	dir := f.TempDir()
	write(f, dir, "g.properties", bvProperties)
	f.Fuzz(func(t *testing.T, graph string) {
		if _, err := newListing(t, Options{}, 1).list("edges", write(t, dir, "g.graph", graph)); err != nil && fault.KindOf(err) != fault.BadInput {
			t.Fatal(err)
		}
	})
}

func TestRealGraphs(t *testing.T) {
	data := os.Getenv("KITH_DATA")
	if data == "" {
		t.Skip("KITH_DATA does not name the data folder")
	}
	read := func(path string) (ends []name.Ref) {
		_, err := newListing(t, Options{}, 1).Arcs(t.Context(), []string{filepath.Join(data, path)}, func(_ int, b *Arcs) error {
			ends = append(ends, b.Ends.Refs...)
			return nil
		})
		must(t, err)
		return ends
	}
	if bv := read("cnr-2000/cnr-2000.graph"); len(bv) != 2*3_216_152 || !slices.Equal(bv, read("cnr-2000/cnr-2000.graph-txt.gz")) {
		t.Error("cnr-2000 differs from its text twin")
	}
	for path, want := range map[string]int{"edge-lists/Wiki-Vote.txt": 103_689, "edge-lists/web-spam.mtx": 37_375, "ukwa-1996/host-links.tsv.gz": 184_433} {
		if got := len(read(path)) / 2; got != want {
			t.Errorf("%s has %d arcs, want %d", path, got, want)
		}
	}
}
