package vec

// Sender is what a node of a two-class model needs to send a message.
type Sender struct {
	Field  float32 // all of its evidence for class 1 against class 0, in bits
	Weight float32 // what one stored unit of an incoming message added to Field
}

// Link holds the chance that a receiver of class a has a sender of class b, at [a][b].
type Link [2][2]float32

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

// Relay computes two-class messages. With x the sender's odds once the
// incoming message is taken out, 2^(Field - Weight*in), the message is
//
//	Unit * log2((link[1][1]*x + link[1][0]) / (link[0][1]*x + link[0][0]))
//
// out and in must not overlap.
func Relay(out, in []float32, at []uint16, senders *[TileSize]Sender, link *Link) {
	out, in = out[:len(at)], in[:len(at)]
	if useAVX2 && len(at) >= 8 {
		relayAVX2(&out[0], &in[0], &at[0], len(at), &senders[0].Field, &link[0][0])
		return
	}
	for i, position := range at {
		s := senders[position]
		p, q := exp2Ratio(s.Field - float32(s.Weight*in[i]))
		out[i] = logRatio(float32(link[1][1]*p)+float32(link[1][0]*q), float32(link[0][1]*p)+float32(link[0][0]*q))
	}
}
