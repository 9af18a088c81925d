// Package vec holds the inner loops of propagation.
//
// Each has an AVX2 form, generated from gen/, and a Go twin that gives the same
// bits: both do the same float32 operations in the same order, with no fused
// multiply-add and no approximate reciprocal. The build tag purego selects the
// twins on every processor.
//
// Logarithms are to base 2. Messages are stored times Unit, so that cutting off
// the fraction turns one into a fixed-point number that adds up exactly.
package vec

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg vec

const (
	// Unit is the stored value of a message that carries one bit of evidence.
	Unit = 1 << 24
	// TileSize is the number of positions that a uint16 can name. Tables of this
	// size need no bounds checks.
	TileSize = 1 << 16
)
