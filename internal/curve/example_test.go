package curve_test

import (
	"fmt"

	"kith.example/kith.git/internal/curve"
)

func ExampleArc() {
	there, back := curve.Arc(7, 3), curve.Arc(3, 7)
	fmt.Println(there.Ends())
	fmt.Println(there == back, there.Pair() == back.Pair())
	// Output:
	// 3 7
	// false true
}
