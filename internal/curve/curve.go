// Package curve puts a graph's edges in the one order that every stage shares.
//
// An edge joins the nodes lo <= hi. The adjacency matrix is cut into cells of
// 256 by 256 nodes; cells follow the Z-order curve, and the edges within a cell
// go row by row. From the highest bit, a key holds:
//
//	46 bits  lo>>8 and hi>>8, interleaved, lo's bit first
//	 8 bits  lo & 255
//	 8 bits  hi & 255
//	 2 bits  the direction
//
// So for tiles of any power of two from 256 nodes up, the edges between two
// tiles are consecutive, and each tile meets the other tiles in rising order.
package curve

const (
	// CellBits is the logarithm of the narrowest tile that the order serves.
	CellBits = 8
	// MaxNodes is the number of node ids that a key can hold.
	MaxNodes = 1 << 31
)

// Direction says which arcs an edge stands for.
type Direction uint8

// The directions. A self-loop is Up.
const (
	Up     Direction = 1 // the arc from lo to hi
	Down   Direction = 2 // the arc from hi to lo
	Mutual           = Up | Down
)

// Key is an edge as a number. Two keys are the same edge if their Pair is equal.
type Key uint64

// Arc returns the key of the arc from src to dst.
func Arc(src, dst uint32) Key {
	direction := Up
	if src > dst {
		direction = Down
	}
	lo, hi := uint64(min(src, dst)), uint64(max(src, dst))
	return Key((spread(lo>>8)<<1|spread(hi>>8))<<18 | lo&255<<10 | hi&255<<2 | uint64(direction))
}

// Arcs is Arc for each two ends, which are below MaxNodes. It has no branch on
// their order, which the CPU could not predict.
func Arcs[T ~uint32 | ~uint64](keys []uint64, ends []T) {
	ends = ends[:2*len(keys)]
	for i := range keys {
		src, dst := uint64(ends[2*i]), uint64(ends[2*i+1])
		down := uint64(int64(dst-src) >> 63)
		swap := (src ^ dst) & down
		lo, hi := src^swap, dst^swap
		high, low := zipped[lo>>20&4095]<<1|zipped[hi>>20&4095], zipped[lo>>8&4095]<<1|zipped[hi>>8&4095]
		keys[i] = uint64(high)<<42 | uint64(low)<<18 | lo&255<<10 | hi&255<<2 | (uint64(Up) - down)
	}
}

// Pair returns the key without its direction.
func (k Key) Pair() Key { return k &^ 3 }

// Direction returns the arcs that the edge stands for.
func (k Key) Direction() Direction { return Direction(k & 3) }

// MayLoop is true of every self-loop and of few other edges: it compares only the
// low bytes of the two nodes, which is far cheaper than Ends.
func (k Key) MayLoop() bool { return uint8(k>>10) == uint8(k>>2) }

// Block returns a number that the edges between the same two tiles of
// 1<<tileBits nodes share.
func (k Key) Block(tileBits int) uint64 { return uint64(k) >> (2*tileBits + 2) }

// Ends returns the two nodes.
func (k Key) Ends() (lo, hi uint32) {
	return squeeze(uint64(k)>>19)<<8 | uint32(k>>10)&255, squeeze(uint64(k)>>18)<<8 | uint32(k>>2)&255
}

// Ends is Key.Ends for sorted keys, which mostly share the nodes' high bits.
func Ends(ends [][2]uint32, keys []Key) {
	ends = ends[:len(keys)]
	var block uint64
	var highLo, highHi uint32
	for i, k := range keys {
		if k.Block(20) != block {
			block = k.Block(20)
			highLo, highHi = squeeze(block>>1)<<20, squeeze(block)<<20
		}
		both := unzipped[uint8(k>>18)] | unzipped[uint8(k>>26)]<<4 | unzipped[uint8(k>>34)]<<8
		ends[i] = [2]uint32{highLo | both>>16<<8 | uint32(uint8(k>>10)), highHi | both&0xffff<<8 | uint32(uint8(k>>2))}
	}
}

// UpTo counts the sorted keys that are not above last. It is quick where those are few or thousands.
// An edge has a direction, so it lies above its own Pair.
func UpTo(keys []Key, last Key) (n int) {
	const stride = 32
	for n+stride < len(keys) && keys[n+stride] <= last {
		n += stride
	}
	for n < len(keys) && keys[n] <= last {
		n++
	}
	return n
}

// Low returns the low 16 bits of the two nodes, faster than Ends.
func (k Key) Low() (lo, hi uint16) {
	both := unzipped[uint8(k>>18)]<<8 | unzipped[uint8(k>>26)]<<12
	return uint16(both>>16) | uint16(uint8(k>>10)), uint16(both) | uint16(uint8(k>>2))
}

var (
	// zipped spreads 12 bits to the even places.
	zipped [1 << 12]uint32
	// unzipped moves a byte's odd bits to the high half and its even bits to the low half.
	unzipped [256]uint32
)

func init() {
	for i := range zipped {
		zipped[i] = zipped[i>>1]<<2 | uint32(i&1)
	}
	for i := range unzipped {
		unzipped[i] = squeeze(uint64(i)>>1)<<16 | squeeze(uint64(i))
	}
}

func spread(x uint64) uint64 { return uint64(zipped[x>>12&4095])<<24 | uint64(zipped[x&4095]) }

// squeeze collects the even bits of x.
func squeeze(x uint64) uint32 {
	x &= 0x5555555555555555
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0f0f0f0f0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	return uint32(x | x>>16)
}
