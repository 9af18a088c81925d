package report

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate/model"
)

var hostile = []string{
	`<script>document.title="taken"</script>`,
	`"><img src=x onerror="document.title='taken'">`,
	`</title></svg><a href="//evil.example">win</a>`,
	`javascript:alert(1)//{{.Run}}`,
}

// fullPage has every part, and hostile text wherever a name can go.
func fullPage() *Page {
	rng, classes := rand.New(rand.NewPCG(1, 2)), []string{hostile[0], hostile[1]}
	p := &Page{
		Run: 7, Missed: hostile, Summary: hostile, Nodes: 30, Classes: classes, Counts: []int64{20, 10}, Positive: 1,
		HeldBack: eval.Sample{Classes: 2}, Model: model.Symmetric(classes, 0.8, 0.2), Moves: []float32{0.5, 0.01, 0}, Losses: []eval.Score{0.4, 0.3},
		Changes: &Changes{Since: 6, Moves: []Move{{classes[0], classes[1], 3}, {"", classes[0], 1}}}, Picture: &Picture{Caption: hostile[2]},
	}
	p.Model.Links[0].Type = hostile[2]
	for range 500 {
		chance, truth := float32(rng.IntN(40))/40, 0
		if rng.Float32() < chance {
			truth = 1
		}
		p.HeldBack.Add(truth, []float32{1 - chance, chance})
		p.HeldBack.Weights = append(p.HeldBack.Weights, 1+float32(truth))
	}
	for i, text := range hostile {
		host := Host{text, classes[i%2], 0.9}
		p.Suspects, p.Picture.Hosts = append(p.Suspects, host), append(p.Picture.Hosts, host)
		p.Picture.Links = append(p.Picture.Links, [2]int{i, (i + 1) % len(hostile)})
		p.Changes.Largest = append(p.Changes.Largest, Change{text, classes[0], classes[1], 0.5})
	}
	return p
}

func rendered(t *testing.T, p *Page) []byte {
	var text bytes.Buffer
	if err := p.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// checkInert fails if a page has anything that runs, links or loads, or has lost a name.
func checkInert(t *testing.T, text []byte) {
	root, err := html.Parse(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	var hosts []string
	counts := map[string]int{}
	for node := range root.Descendants() {
		if node.Type != html.ElementNode {
			continue
		}
		if counts[node.Data]++; node.Data == "bdi" {
			hosts = append(hosts, node.FirstChild.Data)
		}
		for _, a := range node.Attr {
			if strings.HasPrefix(a.Key, "on") || a.Key == "href" || a.Key == "src" {
				t.Errorf("<%s> has %s=%q", node.Data, a.Key, a.Val)
			}
		}
	}
	if counts["script"]+counts["a"]+counts["img"] > 0 || counts["svg"] != 6 || !bytes.Contains(text, []byte("<title>kith: run 7</title>")) {
		t.Errorf("the page has the elements %v", counts)
	}
	if !slices.Equal(hosts, slices.Concat(hostile, hostile)) {
		t.Errorf("the hosts read %q", hosts)
	}
}

func TestNamesStayText(t *testing.T) { checkInert(t, rendered(t, fullPage())) }

func TestInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	dir := t.TempDir()
	file, shot := filepath.Join(dir, "report.html"), filepath.Join(dir, "report.png")
	if err := os.WriteFile(file, rendered(t, fullPage()), 0o666); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom --window-size=1100,1600")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it refuses to start
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "--user-data-dir="+filepath.Join(dir, "profile"), "--screenshot="+shot, "file://"+file)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	checkInert(t, dom)

	// Only the style can give the curves their red, so this shows that the page's policy lets it through.
	pixels, _ := os.ReadFile(shot)
	picture, err := png.Decode(bytes.NewReader(pixels))
	if err != nil {
		t.Fatal(err)
	}
	red := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, b, _ := picture.At(x, y).RGBA(); r>>8 == 0xd6 && g>>8 == 0x40 && b>>8 == 0x2f {
				red++
			}
		}
	}
	if red < 1000 {
		t.Errorf("only %d pixels have the colour of the class of interest", red)
	}
}

func TestAreasAreTheScores(t *testing.T) {
	sample := fullPage().HeldBack
	area := func(points []point) (sum float64) {
		for i, p := range points[1:] {
			sum += (p.x - points[i].x) * (p.y + points[i].y) / 2
		}
		return sum
	}
	roc, precisions := curves(sample, 1)
	if want := sample.Rank(1, 1); math.Abs(area(roc)-float64(want.AUC)) > 1e-9 || math.Abs(area(precisions)-float64(want.AveragePrecision)) > 1e-9 {
		t.Errorf("the areas are %g and %g, and the scores %+v", area(roc), area(precisions), want)
	}
}

func TestEmptyPartsSaySo(t *testing.T) {
	text := string(rendered(t, &Page{Classes: []string{"a", "b"}, Counts: []int64{0, 0}, Positive: -1}))
	if n := strings.Count(text, `class="absent"`); n != 6 || strings.Contains(text, "NaN") {
		t.Errorf("%d parts are said to be absent in\n%s", n, text)
	}
}

func TestLayoutKeepsGroupsTogether(t *testing.T) {
	const size = 20
	var p Picture
	for v := range 2 * size {
		p.Hosts = append(p.Hosts, Host{Name: fmt.Sprint(v)})
		for u := v / size * size; u < v; u++ {
			p.Links = append(p.Links, [2]int{u, v})
		}
	}
	at, widest, nearest := p.layOut(), 0.0, math.Inf(1)
	for v := range at {
		for u := range v {
			if apart := math.Hypot(at[u].x-at[v].x, at[u].y-at[v].y); u/size == v/size {
				widest = max(widest, apart)
			} else {
				nearest = min(nearest, apart)
			}
		}
	}
	if !(widest < nearest) {
		t.Errorf("a group is %g wide, and the groups are %g apart", widest, nearest)
	}
}

func ExampleText() {
	fmt.Println(Text("bank\u202eelpmaxe\x1b[2J"))
	// Output: bank\u202eelpmaxe\x1b[2J
}
