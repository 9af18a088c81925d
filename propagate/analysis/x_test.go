package analysis

import (
	"fmt"
	"iter"
	"kith/propagate/model"
	"testing"
	"time"
)

func first[T any](s iter.Seq[T], n int) (r []T) {
	for x := range s {
		r = append(r, x)
		if len(r) == n {
			break
		}
	}
	return
}
func show(g Graph, n int) {
	for _, b := range []int{1, 2, 3, 4, 8} {
		t0 := time.Now()
		r := first(g.Schedule(b), n)
		fmt.Print(b, " ", time.Since(t0)/time.Duration(n), " ")
		for _, x := range r {
			fmt.Printf("%.5f ", x.Node)
		}
		fmt.Printf("%.3v %.3v\n", r[1].Cuts, r[n-1].Cuts)
	}
	t0 := time.Now()
	r := first(g.Beliefs(), n)
	fmt.Print("bp ", time.Since(t0)/time.Duration(n), " ")
	for _, x := range r {
		fmt.Printf("%.5f ", x.Node)
	}
	fmt.Println()
	if g.Evidence == nil {
		for _, x := range first(g.Votes(), n) {
			fmt.Printf("%.5f/%d ", x.Node, x.Lead)
		}
		fmt.Println()
	}
	fmt.Println()
}
func TestX(t *testing.T) {
	c := []string{"a", "b"}
	for _, p := range [][3]float64{{20, .7, .3}, {20, .7, .45}, {1e5, .502, .4}, {.01, .7, .3}, {3, 1, .3}, {20, .3, .3}} {
		for _, x := range first(Symmetric(p[0], p[1], p[2]), 6) {
			fmt.Printf("%.5f/%d ", x.Node, x.Lead)
		}
		fmt.Println()
		show(Graph{Model: model.Symmetric(c, p[1], p[2]), Links: []Links{{"out", p[0] / 2}, {"in", p[0] / 2}}}, 6)
	}
	show(Graph{Model: model.Symmetric(c, .7, .3), Links: []Links{{"any", 20}}, Evidence: WithLabels(nil, .01)}, 8)
	m := model.Symmetric(c, .7, .08)
	m.Shares = []float64{.9, .1}
	m.Links[0].Matrix = model.Matrix{{.95, .05}, {.45, .55}}
	show(Graph{Model: m, Links: []Links{{"any", 6}}}, 6)
	m.Confusion = model.Diagonal(2, .7)
	show(Graph{Model: m, Links: []Links{{"any", 6}}}, 6)
	for _, k := range []int{8, 256} {
		t0 := time.Now()
		g := Graph{Model: model.Symmetric(make([]string, k), .3, .5), Links: []Links{{"any", 20}}}
		for _, x := range first(g.Votes(), 4) {
			fmt.Printf("%.5f/%d ", x.Node, x.Lead)
		}
		fmt.Println(time.Since(t0) / 4)
		for _, x := range first(g.Nearest(), 4) {
			fmt.Printf("%.5f/%d ", x.Node, x.Lead)
		}
		fmt.Println()
	}
}
