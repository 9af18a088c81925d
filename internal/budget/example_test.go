package budget_test

import (
	"fmt"

	"kith.example/kith.git/internal/budget"
)

func ExampleNew() {
	var size budget.Size
	fmt.Println(size.Set("64MiB"))
	_, err := budget.New(int64(size), 0, "")
	fmt.Println(err)

	// A small budget has no room for many threads.
	b, _ := budget.New(budget.Least, 64, "")
	fmt.Println(b.Threads, "threads share", budget.Size(b.Working()))
	// Output:
	// <nil>
	// --memory 64 MiB is too small; the least that works is 128 MiB
	// 2 threads share 72 MiB
}
