package parallel_test

import (
	"context"
	"errors"
	"fmt"

	"kith.example/kith.git/internal/parallel"
)

func ExampleOrdered() {
	var squares [3]int // by worker
	err := parallel.Ordered(context.Background(), len(squares), 100,
		func(worker, i int) error {
			squares[worker] = i * i
			return nil
		},
		func(worker, _ int) error {
			if squares[worker] > 10 {
				return errors.New("enough")
			}
			fmt.Print(squares[worker], " ")
			return nil
		})
	fmt.Println(err)
	// Output: 0 1 4 9 enough
}
