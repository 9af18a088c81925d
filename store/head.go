package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// head is the root of a store. Its file is a line of JSON and a line with that
// line's CRC-32, in every format to come.
type head struct {
	Format   int `json:"format"`
	Manifest set `json:"manifest"` // zero until the first commit
}

func (h head) empty() bool { return h.Manifest.ID == 0 }

func withChecksum(line []byte) []byte {
	return fmt.Appendf(nil, "%s\n%08x\n", line, crc32.ChecksumIEEE(line))
}

func (f folder) readHead() (head, error) {
	var h head
	file, err := f.fs.Open(f.path(headFile))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := f.fs.Stat(f.path(dbDir)); errors.Is(err, fs.ErrNotExist) {
			return h, nil // HEAD is written before the database is made
		}
	}
	if err != nil {
		return h, f.unreadable(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1<<16))
	if err != nil {
		return h, f.unreadable(err)
	}
	line, _, _ := bytes.Cut(text, []byte("\n"))
	if !bytes.Equal(text, withChecksum(line)) {
		return h, f.damaged(errors.New(headFile + " fails its checksum"))
	}
	err = json.Unmarshal(line, &h)
	if h.Format > Format {
		return h, fmt.Errorf("the store %s has format %d, and this kith reads up to %d; use a newer kith", f.dir, h.Format, Format)
	}
	if err != nil {
		return h, f.damaged(err)
	}
	return h, nil
}

func (f folder) writeHead(manifest set) error {
	line, err := json.Marshal(head{Format, manifest})
	if err != nil {
		return err
	}
	file, err := f.fs.Create(f.path(newHeadFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(withChecksum(line))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := f.fs.Rename(f.path(newHeadFile), f.path(headFile)); err != nil {
		return err
	}
	return f.syncDir(f.dir)
}
