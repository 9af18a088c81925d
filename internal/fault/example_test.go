package fault_test

import (
	"fmt"

	"kith.example/kith.git/internal/fault"
)

func ExampleAt() {
	err := fmt.Errorf("reading links: %w", fault.At("edges.tsv", 12, "a link needs two nodes"))
	fmt.Println(err)
	fmt.Println("exit code", fault.KindOf(err))
	// Output:
	// reading links: edges.tsv:12: a link needs two nodes
	// exit code 3
}
