package vec

import (
	"encoding/binary"
	"math/bits"
)

// The functions here work on messages of one bit, packed from the low bit of
// each byte up.

// Tally counts the ones that each node receives. Only the low bytes are touched
// often, and they fit in the first-level cache.
type Tally struct {
	low  [TileSize]uint8
	high [TileSize]uint32
}

// Take returns the count of the node at a position, which has received at most so many
// messages, and resets it.
func (t *Tally) Take(position uint16, messages uint32) int64 {
	n := int64(t.low[position])
	if t.low[position] = 0; messages > 255 {
		n, t.high[position] = n|int64(t.high[position])<<8, 0
	}
	return n
}

// Count adds each one among the messages to the node at its position.
func (t *Tally) Count(at []uint16, in []byte) {
	if words := len(at) / 64; useAVX2 && words > 0 {
		countAVX2(&t.low[0], &at[0], &in[:8*words][0], words)
		at, in = at[64*words:], in[8*words:]
	}
	for ; len(at) >= 64; at, in = at[64:], in[8:] {
		t.countWord(at, binary.LittleEndian.Uint64(in))
	}
	var word uint64
	for i := range (len(at) + 7) / 8 {
		word |= uint64(in[i]) << (8 * i)
	}
	t.countWord(at, word&(1<<len(at)-1))
}

func (t *Tally) countWord(at []uint16, word uint64) {
	for ; word != 0; word &= word - 1 {
		position := at[bits.TrailingZeros64(word)]
		if t.low[position]++; t.low[position] == 0 {
			t.high[position]++
		}
	}
}

// Choice says which bit a node sends along an edge, given the bit that came in.
type Choice uint8

// The flags of a Choice. They are four places apart so that four choices pack into a byte.
const (
	OneAfterZero Choice = 0x01
	OneAfterOne  Choice = 0x10
)

// Choose computes one-bit messages from the choice of the node at each position.
func Choose(out, in []byte, at []uint16, choices *[TileSize]Choice) {
	out, in = out[:(len(at)+7)/8], in[:(len(at)+7)/8]
	i := 0
	if useAVX2 && len(at) >= 32 {
		chooseAVX2(&out[0], &in[0], &at[0], len(at)&^31, (*uint8)(&choices[0]))
		i = len(at) &^ 31 / 8
	}
	for ; i < len(out); i++ {
		var tail [8]uint16
		p := &tail
		if rest := at[8*i:]; len(rest) >= 8 {
			p = (*[8]uint16)(rest)
		} else {
			copy(tail[:], rest)
		}
		x := byte(choices[p[0]] | choices[p[1]]<<1 | choices[p[2]]<<2 | choices[p[3]]<<3)
		y := byte(choices[p[4]] | choices[p[5]]<<1 | choices[p[6]]<<2 | choices[p[7]]<<3)
		out[i] = (x&15|y<<4)&^in[i] | (x>>4|y&0xf0)&in[i]
	}
}
