package ingest

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/store"
)

// The blobs and notes that ingest keeps in a store. A blob is a series of
// records, sorted by key: two varint lengths, the key and the value.
const (
	namesBlob = "names" // the key of an id, and the key of its name
	listsBlob = "lists" // see readLists

	filesNote      = "ingest/files"       // []*File, of the last job
	listsNote      = "ingest/lists"       // []listFile
	columnsNote    = "ingest/columns"     // columnChoices
	coCitationNote = "ingest/co-citation" // the cap
	classesNote    = "ingest/classes"     // whether --classes gave them
	undirectedNote = "ingest/undirected"  // whether the links came with --undirected
	rulesNote      = "ingest/name-rules"  // the name.Rules of the links
	lastBatchNote  = "ingest/last-batch"  // the digest of the last update
)

func appendRecord(dst, key, value []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(value)))
	return append(append(dst, key...), value...)
}

// recordReader reads what appendRecord wrote.
type recordReader struct {
	key, value []byte
	err        error

	from   *bufio.Reader
	buffer []byte
}

func readRecords(from io.Reader) *recordReader {
	return &recordReader{from: bufio.NewReaderSize(from, 64<<10)}
}

// next moves to the next record. At the end, or after an error, key is nil.
func (r *recordReader) next() {
	r.key, r.value = nil, nil
	keyLen, err := binary.ReadUvarint(r.from)
	if errors.Is(err, io.EOF) {
		return
	}
	var valueLen uint64
	if err == nil {
		valueLen, err = binary.ReadUvarint(r.from)
	}
	if err == nil {
		r.buffer = slices.Grow(r.buffer[:0], int(keyLen+valueLen))[:keyLen+valueLen]
		_, err = io.ReadFull(r.from, r.buffer)
	}
	if err != nil {
		r.err = err
		return
	}
	r.key, r.value = r.buffer[:keyLen], r.buffer[keyLen:]
}

// note lists what notes hold.
type note interface {
	bool | int | string | []*File | []listFile | columnChoices | name.Rules
}

// noteOf returns a note, or the zero value if there is none. The store checks
// its manifest, so a note is as setNote wrote it.
func noteOf[T note](s *store.Snapshot, key string) (value T) {
	_ = json.Unmarshal(s.Note(key), &value)
	return value
}

func setNote[T note](tx *store.Tx, key string, value T) {
	text, _ := json.Marshal(value) // none of these types can fail
	tx.SetNote(key, text)
}
