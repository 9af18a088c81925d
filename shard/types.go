package shard

import "kith.example/kith.git/internal/curve"

// Direction is how a node sees one of its edges.
type Direction uint8

// The directions.
const (
	Out    Direction = iota // the node links to its neighbour
	In                      // the neighbour links to the node
	Mutual                  // both
	directions
)

func (d Direction) String() string { return [...]string{"out", "in", "mutual"}[d] }

// Band sorts edges by the weight of their heavier arc.
type Band uint8

// The bands.
const (
	Light  Band = iota // below 4
	Medium             // below 32
	Heavy
	bands
)

func (b Band) String() string { return [...]string{"light", "medium", "heavy"}[b] }

// MaxLayers is the number of layers whose types fit in a byte.
const MaxLayers = 256 / int(directions) / int(bands)

// Type is the kind of an edge, as seen from one of its ends.
type Type uint8

func typeOf(layer uint8, band Band, d Direction) Type {
	return Type((layer*uint8(bands)+uint8(band))*uint8(directions) + uint8(d))
}

// Direction returns who links to whom.
func (t Type) Direction() Direction { return Direction(t) % directions }

// Band returns how heavy the edge is.
func (t Type) Band() Band { return Band(t/Type(directions)) % bands }

// Layer returns the sense in which the nodes are linked: 0 for links.
func (t Type) Layer() int { return int(t) / int(directions) / int(bands) }

// Mirror returns the type as the other end sees it.
func (t Type) Mirror() Type {
	switch t.Direction() {
	case Out:
		return t + 1
	case In:
		return t - 1
	}
	return t
}

// LowTypes returns the type of each edge as its lower node sees it. It reuses the memory of types.
func LowTypes(types []Type, batch *curve.Batch) []Type {
	types = resize(types, len(batch.Keys))
	for i, key := range batch.Keys {
		types[i] = Type(key.Direction() - 1) // Up is Out, Down is In
	}
	for i := range batch.Weights {
		switch weight := max(batch.Weights[i][0], batch.Weights[i][1]); {
		case weight < 4*curve.One:
		case weight < 32*curve.One:
			types[i] += typeOf(0, Medium, 0)
		default:
			types[i] += typeOf(0, Heavy, 0)
		}
	}
	for i, layer := range batch.Layers {
		types[i] += typeOf(layer, 0, 0)
	}
	return types
}
