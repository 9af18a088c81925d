package ingest

import (
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/store"
)

// edgeBuffer collects edges for a writer, and spells out weights only if one is not One.
type edgeBuffer struct {
	w *store.EdgeWriter
	curve.Batch
}

func directionOf(weights [2]curve.Weight) curve.Direction {
	return curve.Direction(min(weights[0], 1) | min(weights[1], 1)<<1)
}

// put adds the pair with the arcs that have a weight.
func (e *edgeBuffer) put(pair curve.Key, weights [2]curve.Weight) {
	key := pair | curve.Key(directionOf(weights))
	if weights != key.Direction().UnitWeights() {
		e.PadWeights(len(e.Keys))
		e.Weights = append(e.Weights, weights)
	}
	e.Keys = append(e.Keys, key)
}

// take empties the buffer. Its edges last until the next put.
func (e *edgeBuffer) take() (keys []curve.Key, weights [][2]curve.Weight) {
	if len(e.Weights) > 0 {
		e.PadWeights(len(e.Keys))
	}
	keys, weights = e.Keys, e.Weights
	e.Keys, e.Weights = keys[:0], weights[:0]
	return keys, weights
}

func (e *edgeBuffer) flush() error { return e.w.Append(e.take()) }

func (e *edgeBuffer) close() error {
	if err := e.flush(); err != nil {
		return err
	}
	return e.w.Close()
}

// summer turns sorted arcs into edges.
type summer struct {
	edgeBuffer
	pair     curve.Key
	sums     listings
	open     bool
	repeated int64 // arcs that an earlier one had listed
	bothWays int64 // undirected edges that were listed in both directions
}

func (s *summer) add(keys []uint64, weights []curve.Weight) error {
	for i := 0; i < len(keys); i++ {
		if s.open && curve.Key(keys[i]).Pair() != s.pair {
			s.end()
		}
		if !s.open && len(weights) == 0 {
			i += s.addSingles(keys[i:])
		}
		weight := curve.One
		if len(weights) > 0 {
			weight = weights[i]
		}
		s.repeated += int64(min(s.sums[keys[i]&3], 1))
		s.sums.add(keys[i], weight)
		s.pair, s.open = curve.Key(keys[i]).Pair(), true
	}
	return s.flush()
}

// addSingles is the fast path, for the leading keys that are alone in their pair
// and need no care as loops. It returns how many it took. It leaves the last key,
// whose pair may go on in the next piece.
func (s *summer) addSingles(keys []uint64) (n int) {
	edges := s.Keys
	for ; n+1 < len(keys); n++ {
		key := keys[n]
		if curve.Key(key).Pair() == curve.Key(keys[n+1]).Pair() || key&3 == undirectedUp && curve.Key(key).MayLoop() {
			break
		}
		edges = append(edges, curve.Key(key).Pair()|curve.Key(listedDirections[key&3]))
	}
	s.Keys = edges
	return n
}

func (s *summer) end() {
	s.bothWays += int64(min(s.sums[undirectedUp], s.sums[undirectedDown], 1))
	s.put(s.pair, s.sums.weights(s.pair))
	s.sums, s.open = listings{}, false
}

// write replaces a layer with the sorter's arcs. It reports each piece to done.
func (a *arcSorter) write(layer string, done func(arcs int64)) (*summer, error) {
	s := &summer{edgeBuffer: edgeBuffer{w: a.j.tx.WriteEdges(layer)}}
	err := a.each(func(keys []uint64, weights []curve.Weight) error {
		done(int64(len(keys)))
		return s.add(keys, weights)
	})
	if err != nil {
		return nil, err
	}
	if s.open {
		s.end()
	}
	return s, s.close()
}
