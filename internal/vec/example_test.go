package vec_test

import (
	"fmt"

	"kith.example/kith.git/internal/vec"
)

func ExampleRelay() {
	// A node that is sure of class 1, and one that knows nothing.
	senders := &[vec.TileSize]vec.Sender{{Field: 50}, {Field: 0}}
	out := make([]float32, 2)
	vec.Relay(out, []float32{0, 0}, []uint16{0, 1}, senders, vec.NewLink([2][2]float64{{0.8, 0.2}, {0.2, 0.8}}))
	fmt.Println(out[0]/vec.Unit, "and", out[1]/vec.Unit, "bits")
	// Output: 2 and 0 bits
}
