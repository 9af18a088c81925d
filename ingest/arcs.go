package ingest

import (
	"slices"
	"sync"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/extsort"
)

// An arc on its way to the store is a curve.Key whose two lowest bits say how
// it was listed. The lowest is set if it was listed from lo to hi.
const (
	listedUp       = uint64(curve.Up)
	listedDown     = uint64(curve.Down)
	undirectedUp   = listedUp ^ undirectedBit
	undirectedDown = listedDown ^ undirectedBit
	undirectedBit  = 2 // flips between a directed and an undirected listing
)

// listedDirections holds the arcs that each way of listing stands for.
var listedDirections = [4]curve.Direction{listedUp: curve.Up, listedDown: curve.Down, undirectedUp: curve.Mutual, undirectedDown: curve.Mutual}

func arcKey(src, dst uint32, undirected bool) uint64 {
	if undirected {
		return uint64(curve.Arc(src, dst)) ^ undirectedBit
	}
	return uint64(curve.Arc(src, dst))
}

// arcKeys is arcKey for each two ends, in the memory of keys.
func arcKeys[T ~uint32 | ~uint64](keys []uint64, ends []T, undirected bool) []uint64 {
	keys = slices.Grow(keys[:0], len(ends)/2)[:len(ends)/2]
	curve.Arcs(keys, ends)
	for i := 0; i < len(keys) && undirected; i++ {
		keys[i] ^= undirectedBit
	}
	return keys
}

// mostWeight is where sums stop, in whatever order they are taken.
const mostWeight = 1<<63 - 1

// plus adds two weights, up to mostWeight.
func plus(a, b curve.Weight) curve.Weight { return min(a+b, mostWeight) }

// listings sums the weights of one pair by how they were listed.
type listings [4]curve.Weight

func (l *listings) add(key uint64, weight curve.Weight) { l[key&3] = plus(l[key&3], weight) }

// weights returns the Up and the Down weight of the pair. An undirected edge
// that is listed both ways is still one edge, and takes the larger weight.
func (l *listings) weights(pair curve.Key) [2]curve.Weight {
	undirected := max(l[undirectedUp], l[undirectedDown])
	if lo, hi := pair.Ends(); lo == hi {
		return [2]curve.Weight{plus(l[listedUp], undirected), 0}
	}
	return [2]curve.Weight{plus(l[listedUp], undirected), plus(l[listedDown], undirected)}
}

// arcSorter sorts the arcs of one layer, with weights only once an arc has one.
type arcSorter struct {
	j      *job
	memory int64

	changing sync.RWMutex
	bare     *extsort.Numbers[uint64]
	weighted *extsort.Numbers[extsort.Pair] // nil while bare is in use
	pairs    [][]extsort.Pair               // by worker
}

func (j *job) newArcSorter(memory int64) *arcSorter {
	a := &arcSorter{j: j, memory: memory, bare: extsort.NewNumbers[uint64](j.ctx, j.budget, memory), pairs: make([][]extsort.Pair, j.budget.Threads)}
	j.closers = append(j.closers, a.close)
	return a
}

// add takes arcs, whose weights are empty if all are One.
func (a *arcSorter) add(worker int, keys []uint64, weights []curve.Weight) error {
	a.changing.RLock()
	if a.weighted == nil && len(weights) > 0 {
		a.changing.RUnlock()
		if err := a.weigh(worker); err != nil {
			return err
		}
		a.changing.RLock()
	}
	defer a.changing.RUnlock()
	if a.weighted == nil {
		return a.bare.Add(worker, keys...)
	}
	return a.addWeighted(worker, keys, weights)
}

func (a *arcSorter) addWeighted(worker int, keys []uint64, weights []curve.Weight) error {
	pairs := a.pairs[worker][:0]
	for i, key := range keys {
		weight := curve.One
		if len(weights) > 0 {
			weight = weights[i]
		}
		if pairs = append(pairs, extsort.Pair{Key: key, Value: uint64(weight)}); len(pairs) == arcsAtOnce || i == len(keys)-1 {
			if err := a.weighted.Add(worker, pairs...); err != nil {
				return err
			}
			pairs = pairs[:0]
		}
	}
	a.pairs[worker] = pairs
	return nil
}

// arcsAtOnce is how many arcs are handled together while they are in cache.
const arcsAtOnce = 4096

// weigh moves the arcs so far to a sorter that has room for weights.
func (a *arcSorter) weigh(worker int) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.weighted != nil {
		return nil
	}
	a.weighted = extsort.NewNumbers[extsort.Pair](a.j.ctx, a.j.budget, a.memory/2)
	if err := a.bare.Limit(a.memory / 2); err != nil {
		return err
	}
	if err := a.bare.Each(func(keys []uint64) error { return a.addWeighted(worker, keys, nil) }); err != nil {
		return err
	}
	return a.weighted.Limit(a.memory)
}

func (a *arcSorter) limit(memory int64) error {
	a.changing.Lock()
	defer a.changing.Unlock()
	if a.memory = memory; a.weighted != nil {
		return a.weighted.Limit(memory)
	}
	return a.bare.Limit(memory)
}

// disk returns the bytes that have spilled.
func (a *arcSorter) disk() int64 {
	a.changing.RLock()
	defer a.changing.RUnlock()
	if a.weighted != nil {
		return a.weighted.Disk()
	}
	return a.bare.Disk()
}

// rewrite changes every key in place. No arc may have spilled.
func (a *arcSorter) rewrite(change func(key uint64) uint64) error {
	if a.weighted != nil {
		return a.weighted.Rewrite(func(pairs []extsort.Pair) {
			for i := range pairs {
				pairs[i].Key = change(pairs[i].Key)
			}
		})
	}
	return a.bare.Rewrite(func(keys []uint64) {
		for i, key := range keys {
			keys[i] = change(key)
		}
	})
}

// each visits the arcs in order, a piece at a time. Visit may change a piece.
func (a *arcSorter) each(visit func(keys []uint64, weights []curve.Weight) error) error {
	if a.weighted == nil {
		return a.bare.Each(func(keys []uint64) error { return visit(keys, nil) })
	}
	var keys []uint64
	var weights []curve.Weight
	return a.weighted.Each(func(pairs []extsort.Pair) error {
		for len(pairs) > 0 {
			keys, weights = keys[:0], weights[:0]
			for _, p := range pairs[:min(len(pairs), arcsAtOnce)] {
				keys, weights = append(keys, p.Key), append(weights, curve.Weight(p.Value))
			}
			if err := visit(keys, weights); err != nil {
				return err
			}
			pairs = pairs[len(keys):]
		}
		return nil
	})
}

func (a *arcSorter) close() {
	if a.bare.Close(); a.weighted != nil {
		a.weighted.Close()
	}
}
