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
