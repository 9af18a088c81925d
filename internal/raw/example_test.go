package raw_test

import (
	"fmt"

	"kith.example/kith.git/internal/raw"
)

func Example() {
	numbers := []uint32{1, 2, 3, 4, 5}
	pairs := raw.As[[2]uint32](numbers)
	pairs[1][0] = 9
	fmt.Println(numbers, pairs, len(raw.Bytes(numbers)))
	// Output: [1 2 9 4 5] [[1 2] [9 4]] 20
}
