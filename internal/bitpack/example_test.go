package bitpack_test

import (
	"fmt"

	"kith.example/kith.git/internal/bitpack"
)

func Example() {
	const width = 12
	numbers := []uint64{0x123, 0x456, 0x789}
	size := bitpack.Size(len(numbers), width)
	packed := make([]byte, size+bitpack.Padding)
	bitpack.Put(packed, numbers, width)
	fmt.Printf("% x\n%x\n", packed[:size], bitpack.Get(packed, 1*width, 1<<width-1))
	// Output:
	// 23 61 45 89 07
	// 456
}
