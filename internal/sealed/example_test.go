package sealed_test

import (
	"fmt"
	"os"
	"path/filepath"

	"kith.example/kith.git/internal/sealed"
)

func Example() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "index")
	fmt.Println(sealed.Write(path, "monday", new(42)))
	fmt.Println(*sealed.Read[int](path, "monday"), sealed.Read[int](path, "tuesday"))

	data, _ := os.ReadFile(path)
	data[len(data)-1] ^= 2
	fmt.Println(os.WriteFile(path, data, 0o600), sealed.Read[int](path, "monday"))
	// Output:
	// <nil>
	// 42 <nil>
	// <nil> <nil>
}
