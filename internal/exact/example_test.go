package exact_test

import (
	"fmt"

	"kith.example/kith.git/internal/exact"
)

func ExamplePow() {
	fmt.Printf("%.12f\n", exact.Pow(2, 0.5))
	// Output: 1.414213562373
}
