// Package raw sees the memory of a slice as values of another type, without a
// copy. Neither type may hold pointers. The byte order is the machine's, so
// this suits spills and caches, and not the store.
package raw

import "unsafe"

// As returns the whole values of type To that the memory of a slice holds.
func As[To, From any](values []From) []To {
	var (
		from From
		to   To
	)
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// Bytes returns the memory of a slice.
func Bytes[T any](values []T) []byte { return As[byte](values) }

// Size returns the bytes that one T takes.
func Size[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}
