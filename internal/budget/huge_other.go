//go:build !linux

package budget

// Huge asks for huge pages, which only Linux offers.
func Huge([]byte) {}
