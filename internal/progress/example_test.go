package progress_test

import (
	"context"
	"fmt"
	"io"

	"kith.example/kith.git/internal/progress"
)

func ExampleStart() {
	ctx := progress.With(context.Background(), progress.New(io.Discard, false))
	stage := progress.Start(ctx, "sort", 200)
	defer stage.End()
	stage.Add(50)
	fmt.Println(progress.Current(ctx))
	// Output: sort: 25%
}
