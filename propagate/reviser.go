package propagate

import (
	"context"
	"slices"

	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/store"
)

// reviser takes a region through the rounds of an earlier run. An open node hears all its
// links anew. A node on the rim hears what it did before, plus the difference along the
// links that are followed. Once that changes what it would send, it is opened.
type reviser struct {
	region
	wires    []*wire   // by worker
	numbers  int       // in a message
	messages []float64 // by link: its two of the earlier run, then today's two
	// What each node hears in a round, or on the rim how much more than before: in bits times
	// vec.Unit, and in neighbours that evidence has just reached.
	sums, ways []int64
}

func newReviser(b *Beliefs, past Past) *reviser {
	r := &reviser{region: newRegion(b, past)}
	for range b.graph.Space().Workers() {
		r.wires = append(r.wires, past.newWire())
	}
	r.numbers = r.wires[0].numbers
	return r
}

func (r *reviser) revise(ctx context.Context, nodes []renewed, edges *store.EdgeChanges) error {
	moved, err := r.start(ctx, nodes, edges)
	if err != nil {
		return err
	}
	for _, slot := range moved {
		r.stand(r.row(r.after, slot), 0, r.evidence(r.own, slot), make([]float32, r.width))
	}
	for slot, n := range r.nodes {
		temper(r.row(r.after, int32(slot))[:1], []uint32{n.degree}, tuningOf(r.past.Model))
	}
	for round := 1; round < len(r.past.Rounds); round++ {
		if err := r.open(ctx, moved); err != nil {
			return err
		}
		if err := r.pass(ctx, round); err != nil {
			return err
		}
		r.addUp(round)
		if moved, err = r.settle(ctx, round); err != nil {
			return err
		}
	}
	return nil
}

// inBatches visits the numbers below n on all workers.
func (r *reviser) inBatches(ctx context.Context, n int, visit func(worker, i int)) error {
	const batch = 1024
	return parallel.Each(ctx, len(r.wires), (n+batch-1)/batch, func(worker, at int) error {
		for i := at * batch; i < min(n, (at+1)*batch); i++ {
			visit(worker, i)
		}
		return nil
	})
}

// messagesOf returns a link's two messages in the earlier run (0) or today (1).
func (r *reviser) messagesOf(link, when int) []float64 {
	return r.messages[(2*link+when)*2*r.numbers:][:2*r.numbers]
}

// pass brings every link's messages to a round. One that is newly followed catches up.
func (r *reviser) pass(ctx context.Context, round int) error {
	r.messages = append(r.messages, make([]float64, 4*r.numbers*len(r.links)-len(r.messages))...)
	return r.inBatches(ctx, len(r.links), func(worker, i int) {
		l := &r.links[i]
		for when, rows := range [2][]float32{r.before, r.after} {
			if l.types[when] == noLink || when == 0 && r.nodes[l.ends[0]].open && r.nodes[l.ends[1]].open {
				continue
			}
			for next := int(l.round) + 1; next <= round; next++ {
				r.wires[worker].exchange(r.messagesOf(i, when), l.types[when], r.row(rows, l.ends[0]), r.row(rows, l.ends[1]), next)
			}
		}
		l.round = uint8(round)
	})
}

// addUp sums what the links say to each node.
func (r *reviser) addUp(round int) {
	r.sums, r.ways = make([]int64, len(r.nodes)*r.numbers), make([]int64, len(r.nodes))
	offsets, index := r.past.Rounds[round].Offsets, &r.wires[0].index
	for i, l := range r.links {
		for end, slot := range l.ends {
			other := &r.nodes[l.ends[1-end]]
			for when, linkType := range l.types {
				if linkType == noLink || when == 0 && r.nodes[slot].open {
					continue
				} else if end == 1 {
					linkType = linkType.Mirror()
				}
				sign := int64(2*when - 1)
				r.ways[slot] += sign * int64(oneIf([2]Reached{other.reachedOnce, other.reached}[when].at(round-1)))
				for class, bits := range r.messagesOf(i, when)[end*r.numbers:][:r.numbers] {
					if offsets != nil {
						bits -= float64(offsets[index[linkType]][class])
					}
					r.sums[int(slot)*r.numbers+class] += sign * int64(bits*vec.Unit)
				}
			}
		}
	}
}

// settle has every node take its stance on what it heard, and returns those of the rim that moved.
func (r *reviser) settle(ctx context.Context, round int) (moved []int32, err error) {
	last := round == len(r.past.Rounds)-1
	comparers, byWorker := make([]*comparer, len(r.wires)), make([][]int32, len(r.wires))
	for i, w := range r.wires {
		comparers[i] = newComparer(w, min(round, r.past.Stances-1))
	}
	err = r.inBatches(ctx, len(r.nodes), func(worker, i int) {
		slot, c := int32(i), comparers[worker]
		before, after, own := r.row(r.before, slot), r.row(r.after, slot), r.evidence(r.own, slot)
		nearer := r.nodes[slot].arrive(round, r.ways[slot])
		var differs bool
		if heard := r.evidence(r.heard, slot); last {
			r.hear(slot, heard)
			differs = r.past.AtRest && (nearer && r.nodes[slot].reached != 0 || c.restless(after, own, heard))
		} else {
			for class, field := range r.stance(before, round) {
				c.heard[class] = field - own[class]
			}
			r.hear(slot, c.heard)
			r.stand(after, round, own, c.heard)
			differs = !r.nodes[slot].open && (nearer || c.grows(before, after) || c.sendsOtherwise(before, after))
		}
		if differs {
			byWorker[worker] = append(byWorker[worker], slot)
		}
	})
	if moved = slices.Concat(byWorker...); err == nil && last && len(moved) > 0 {
		err = Unrevisable("the beliefs need more rounds than before to come to rest")
	}
	return moved, err
}

// hear replaces what a node heard in the earlier run with what it hears today.
func (r *reviser) hear(slot int32, heard []float32) {
	before, weight := float64(r.row(r.before, slot)[0]), float64(r.row(r.after, slot)[0])
	for class, sum := range r.sums[int(slot)*r.numbers:][:r.numbers] {
		bits := float64(weight * (float64(sum) / vec.Unit))
		if !r.nodes[slot].open && before > 0 {
			bits += float64(float64(heard[class]) * (weight / before))
		}
		heard[class] = float32(bits)
	}
}

// arrive takes the node's ways to evidence in a round, as addUp counts them. It reports
// whether the round reaches the node only today, or did so only before.
func (n *member) arrive(round int, ways int64) bool {
	if n.reached.within(round - 1) {
		return false
	}
	if !n.open && n.reachedOnce.at(round) {
		ways += n.reachedOnce.ways()
	}
	if ways > 0 {
		n.reached = newReached(round, ways)
	} else if n.reached.at(round) {
		n.reached = 0
	}
	return n.reached.at(round) != n.reachedOnce.at(round)
}

func (r rows) stance(row []float32, round int) []float32 { return row[1+round*r.width:][:r.width] }

// stand sets a node's stance in a round, as the coders note it.
func (r rows) stand(row []float32, round int, own, heard []float32) {
	stance := r.stance(row, round)
	if vec.Sum(stance, own, heard); r.width > 1 {
		vec.Lower(stance, r.width)
	}
}
