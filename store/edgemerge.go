package store

import (
	"kith.example/kith.git/internal/curve"
)

// mergeRule says what an edge of the upper batch does to the same pair in the lower.
type mergeRule int

const (
	interleave mergeRule = iota // it follows it
	replace                     // it takes its place
	apply                       // as replace, but without a direction it leaves nothing
)

func mergeEdges(dst, lower, upper *curve.Batch, rule mergeRule) {
	dst.Reset()
	at, keys := 0, lower.Keys
	for i, key := range upper.Keys {
		end := at
		for end < len(keys) && keys[end] <= key|3 {
			end++
		}
		keep := end
		if rule != interleave && end > at && keys[end-1].Pair() == key.Pair() {
			keep--
		}
		appendEdges(dst, lower, at, keep)
		if at = end; rule != apply || !removed(key) {
			appendEdges(dst, upper, i, i+1)
		}
	}
	appendEdges(dst, lower, at, len(keys))
}

// appendEdges copies some edges. If either batch has Weights or Layers, dst gets them for all its edges.
func appendEdges(dst, src *curve.Batch, start, end int) {
	if start == end {
		return
	}
	had := len(dst.Keys)
	dst.Keys = append(dst.Keys, src.Keys[start:end]...)
	if len(src.Weights) > 0 {
		dst.PadWeights(had)
		dst.Weights = append(dst.Weights, src.Weights[start:end]...)
	} else if len(dst.Weights) > 0 {
		dst.PadWeights(len(dst.Keys))
	}
	if len(src.Layers) > 0 {
		dst.Layers = append(append(dst.Layers, make([]uint8, had-len(dst.Layers))...), src.Layers[start:end]...)
	} else if len(dst.Layers) > 0 {
		dst.Layers = append(dst.Layers, make([]uint8, end-start)...)
	}
}

func removed(key curve.Key) bool { return key.Direction() == 0 }

func dropRemoved(b *curve.Batch) {
	all := *b
	mergeEdges(b, &curve.Batch{}, &all, apply) // it writes no further than it has read
}
