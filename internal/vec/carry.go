package vec

// The functions here carry nodes' values along edges unchanged.

// Gather copies the value of the node at each position.
func Gather[T any](out []T, at []uint16, table *[TileSize]T) {
	out, _ = out[:len(at)], table[0]
	for ; len(at) >= 4 && len(out) >= 4; at, out = at[4:], out[4:] {
		out[0], out[1], out[2], out[3] = table[at[0]], table[at[1]], table[at[2]], table[at[3]]
	}
	for i, position := range at {
		out[i] = table[position]
	}
}

// AccumulatePairs is Accumulate for rows of two.
func AccumulatePairs(sums *[TileSize][2]int64, at []uint16, in [][2]float32) {
	in, _ = in[:len(at)], sums[0]
	for i, position := range at {
		sums[position][0] += int64(in[i][0])
		sums[position][1] += int64(in[i][1])
	}
}

// AccumulateRows is Accumulate for rows of Lanes. Unlike AddRows, it takes any
// message that fits an int64.
func AccumulateRows(sums *[TileSize][Lanes]int64, at []uint16, in [][Lanes]float32) {
	in, _ = in[:len(at)], sums[0]
	for i, position := range at {
		sum, message := &sums[position], &in[i]
		sum[0] += int64(message[0])
		sum[1] += int64(message[1])
		sum[2] += int64(message[2])
		sum[3] += int64(message[3])
	}
}
