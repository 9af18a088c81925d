package curve

// Weight is the weight of an arc in millionths. Whole numbers add up to the
// same total in any order.
type Weight uint64

// One is the weight of an arc that states none.
const One Weight = 1_000_000

// Batch is a stretch of a graph's edges, sorted by Pair. A pair appears at most
// once in each layer.
type Batch struct {
	Keys []Key
	// Weights holds each edge's Up and Down weight, zero for an arc that it
	// lacks. It is empty when every arc in the batch weighs One.
	Weights [][2]Weight
	// Layers holds each edge's layer: 0 for links, more for the other senses of
	// "linked". It is empty when every edge in the batch is a link.
	Layers []uint8
}

var unitWeights = [4][2]Weight{Up: {One, 0}, Down: {0, One}, Mutual: {One, One}}

// UnitWeights returns the Up and the Down weight of an edge that states none.
func (d Direction) UnitWeights() [2]Weight { return unitWeights[d&Mutual] }

// WeightsOf returns the Up and the Down weight of edge i.
func (b *Batch) WeightsOf(i int) [2]Weight {
	if len(b.Weights) > 0 {
		return b.Weights[i]
	}
	return b.Keys[i].Direction().UnitWeights()
}

// PadWeights gives unit weights to those of the first n edges that Weights does not reach yet.
func (b *Batch) PadWeights(n int) {
	weights := b.Weights
	for _, key := range b.Keys[len(weights):n] {
		weights = append(weights, key.Direction().UnitWeights())
	}
	b.Weights = weights
}

// Reset empties the batch, keeps its memory, and returns it.
func (b *Batch) Reset() *Batch {
	b.Keys, b.Weights, b.Layers = b.Keys[:0], b.Weights[:0], b.Layers[:0]
	return b
}
