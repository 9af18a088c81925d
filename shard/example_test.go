package shard_test

import (
	"context"
	"fmt"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/shard"
)

// degrees is a kernel that needs no messages.
type degrees map[int]int

func (degrees) Enter(*shard.Tile)              {}
func (degrees) Send(shard.Run, []byte, []byte) {}

func (d degrees) Receive(run shard.Run, _ []byte) {
	for _, at := range run.At {
		d[int(at)]++
	}
}

func (d degrees) Settle(t *shard.Tile) {
	for v := range t.Len {
		fmt.Println("node", t.First+v, "has degree", d[v])
	}
	clear(d)
}

func Example() {
	ctx, space := context.Background(), shard.NewSpace(budget.Budget{Memory: 1 << 30, Threads: 1})
	defer space.Close()
	arcs := shard.NewArcs([]curve.Key{curve.Arc(0, 1), curve.Arc(1, 0), curve.Arc(1, 2)})
	layout, _ := shard.Build(ctx, space, arcs, shard.ShapeFor(3, arcs.Edges(), 1))
	messages, _ := layout.NewMessages(ctx, 0)
	_ = messages.Sweep(ctx, shard.Receive, []shard.Kernel{degrees{}}, func(int64) {})
	// Output:
	// node 0 has degree 1
	// node 1 has degree 2
	// node 2 has degree 1
}
