// Package sealed keeps a Go value in a small file that can be rebuilt, such as
// the index of a cache. A checksum and a key make sure that a damaged or
// outdated file is never believed.
package sealed

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"os"

	"kith/internal/safefile"
)

func seal(key string, body []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	hash.Write(body)
	return hash.Sum(nil)
}

// Write replaces the file at path with a value that belongs to key.
func Write[T any](path, key string, value *T) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(value); err != nil {
		return err
	}
	return safefile.WriteFile(path, append(seal(key, body.Bytes()), body.Bytes()...))
}

// Read returns the value at path, or nil unless it is whole and belongs to key.
func Read[T any](path, key string) *T {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], seal(key, data[sha256.Size:])) {
		return nil
	}
	value := new(T)
	if gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(value) != nil {
		return nil
	}
	return value
}
