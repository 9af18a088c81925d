// Package sealed keeps a Go value in a small file that can be rebuilt, such as
// the index of a cache. A checksum and a key make sure that a damaged or
// outdated file is never believed.
package sealed

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"os"

	"kith.example/kith.git/internal/safefile"
)

// A file is a checksum of the rest, a digest of the key, and the value as a gob.

// ErrDamaged says that a file is not as it was written.
var ErrDamaged = errors.New("the file fails its checksum")

func digest(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

// Write replaces the file at path with a value that belongs to key.
func Write[T any](path, key string, value *T) error {
	body := bytes.NewBuffer(digest([]byte(key)))
	if err := gob.NewEncoder(body).Encode(value); err != nil {
		return err
	}
	return safefile.WriteFile(path, append(digest(body.Bytes()), body.Bytes()...))
}

// Read returns the value at path, or nil unless it is whole and belongs to key.
func Read[T any](path, key string) *T {
	value, owner, err := read[T](path)
	if err != nil || !bytes.Equal(owner, digest([]byte(key))) {
		return nil
	}
	return value
}

// Inspect returns the value at path whatever its key, to check what it describes.
func Inspect[T any](path string) (*T, error) {
	value, _, err := read[T](path)
	return value, err
}

func read[T any](path string) (value *T, owner []byte, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	value = new(T)
	if len(data) < 2*sha256.Size || !bytes.Equal(data[:sha256.Size], digest(data[sha256.Size:])) ||
		gob.NewDecoder(bytes.NewReader(data[2*sha256.Size:])).Decode(value) != nil {
		return nil, nil, ErrDamaged
	}
	return value, data[sha256.Size : 2*sha256.Size], nil
}
