package shard

import (
	"cmp"
	"slices"
	"testing"
)

func TestLinksOfSomeNodes(t *testing.T) {
	const nodes = 5000
	arcs, wanted := testArcs(nodes, 250_000), []uint32{0, 1, 2, 255, 256, 1234, nodes / 2, nodes - 1}
	var want []Link
	for _, key := range arcs.keys {
		lo, hi := key.Ends()
		kind := Type(key.Direction() - 1)
		for _, link := range []Link{{lo, hi, kind}, {hi, lo, kind.Mirror()}} {
			if lo != hi && slices.Contains(wanted, link.Node) {
				want = append(want, link)
			}
		}
	}
	order := func(a, b Link) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Neighbour, b.Neighbour)) }
	slices.SortFunc(want, order)
	for _, tileBits := range []int{8, 11, 16} {
		for _, room := range []int64{0, 1 << 30} {
			l, err := Build(t.Context(), testSpace(t, 3, room, 1<<20), arcs, Shape{Nodes: nodes, TileBits: tileBits, Weighted: tileBits == 11})
			must(t, err)
			links, err := l.Links(t.Context(), wanted)
			must(t, err)
			if slices.SortFunc(links, order); !slices.Equal(links, want) {
				t.Errorf("tiles of %d bits, room %d: %d links, want %d, or others", tileBits, room, len(links), len(want))
			}
		}
	}
}
