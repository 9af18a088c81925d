package vec

import "math"

// Sender is what a node of a two-class model needs to send a message.
type Sender struct {
	Field  float32 // all of its evidence for class 1 against class 0, in bits
	Weight float32 // what one stored unit of an incoming message added to Field
}

// Accumulate adds each message to the sum of the node at its position.
func Accumulate(sums *[TileSize]int64, at []uint16, in []float32) {
	in, done := in[:len(at)], 0
	if useAVX2 && len(at) >= 8 {
		done = len(at) &^ 7
		accumulateAVX2(&sums[0], &at[0], &in[0], done)
	}
	for i := done; i < len(at); i++ {
		sums[at[i]] += int64(in[i])
	}
}

// Relay computes two-class messages: what the link makes of each sender's
// evidence once the incoming message is taken out, Field - Weight*in. out and in
// must not overlap.
func Relay(out, in []float32, at []uint16, senders *[TileSize]Sender, link *Link) {
	out, in, _, _ = out[:len(at)], in[:len(at)], senders[0], link[0]
	if useAVX2 && len(at) >= 8 {
		relayAVX2(&out[0], &in[0], &at[0], len(at), &senders[0].Field, &link[0][0])
		return
	}
	for i, position := range at {
		s := &senders[position]
		x := s.Field - float32(s.Weight*in[i])
		if x < -linkReach {
			x = -linkReach
		}
		if x > linkReach {
			x = linkReach
		}
		nearest := x + linkRound
		c, r := &link[math.Float32bits(nearest)%linkKnots], x-(nearest-linkRound)
		out[i] = float32((float32((float32(c[3]*r)+c[2])*r)+c[1])*r) + c[0]
	}
}
