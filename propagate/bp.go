package propagate

import (
	"sync"

	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/shard"
)

// pairCode is belief propagation for two classes (section 2.3). A message is one
// float32: the evidence that it gives the receiver for class 1 against class 0.
type pairCode struct {
	in    *inference
	links [256]*vec.Link // by the type that the sender sees
}

func newPairCode(in *inference) *pairCode {
	c := &pairCode{in: in}
	for i, t := range in.graph.Types {
		var matrix [2][2]float64
		for a, row := range in.matrices[i] {
			for b, chance := range row {
				matrix[a][b] = max(chance, leastChance)
			}
		}
		c.links[t.Mirror()] = vec.NewLink(matrix)
	}
	return c
}

func (*pairCode) bits() int { return 32 }
func (*pairCode) begin(int) {}

func (c *pairCode) coder() coder { return &pairCoder{pairCode: c, pairNodes: newPairNodes(c.in)} }

type pairCoder struct {
	*pairCode
	*pairNodes
}

func (c *pairCoder) Receive(run shard.Run, in []byte) {
	vec.Accumulate(&c.sums, run.At, raw.As[float32](in))
}

func (c *pairCoder) Send(run shard.Run, in, out []byte) {
	for first := 0; first < len(run.At); first += chunk {
		at := run.At[first:min(first+chunk, len(run.At))]
		vec.Relay(raw.As[float32](out)[first:], floatsOrSilence(in, first, len(at)), at, &c.senders, c.links[run.Type])
	}
}

func (c *pairCoder) likeliest(run shard.Run, in []byte, classes []uint8) {
	for i, at := range run.At {
		classes[i] = c.likelier(at, floatsOrSilence(in, i, 1)[0])
	}
}

// pairNodes is the tile of a coder that reads each message as one number.
type pairNodes struct {
	sums    [vec.TileSize]int64
	senders [vec.TileSize]vec.Sender
	odds    float32 // of class 1 among all nodes, in bits
}

var sparePairNodes = sync.Pool{New: func() any { return new(pairNodes) }}

func newPairNodes(in *inference) *pairNodes {
	n, _ := sparePairNodes.Get().(*pairNodes)
	n.odds = in.ofChances(func(class int) float64 { return in.Model.Shares[class] })[0]
	return n
}

func (n *pairNodes) Recycle(nodes int) {
	clear(n.sums[:nodes])
	sparePairNodes.Put(n)
}

func (n *pairNodes) collect(_ *shard.Tile, heard []float32) { takeSums(heard, n.sums[:len(heard)]) }

// takeSums turns sums of messages into bits, and leaves zeros.
func takeSums(heard []float32, sums []int64) {
	for v, sum := range sums[:len(heard)] {
		heard[v] = float32(sum) / vec.Unit
	}
	clear(sums)
}

func (n *pairNodes) load(tile settled) {
	fields, weights := tile.fields, tile.weights
	for v, field := range fields {
		n.senders[uint16(v)] = vec.Sender{Field: field, Weight: weights[v] / vec.Unit}
	}
}

// likelier returns a node's likelier class without one of its messages.
func (n *pairNodes) likelier(at uint16, message float32) uint8 {
	if s := n.senders[at]; s.Field-float32(s.Weight*message)+n.odds > 0 {
		return 1
	}
	return 0
}
