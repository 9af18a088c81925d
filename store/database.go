package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"golang.org/x/sys/unix"
)

// Pebble is only ever read, or opened briefly to take in or drop whole tables.
// So it has no log, flushes nothing and compacts nothing.

const (
	openTables    = 16
	closingTables = 2
	blockCache    = 2 << 20
)

func chunkKey(set uint64, chunk int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(make([]byte, 0, 12), set), uint32(chunk))
}

func (f folder) pebbleOptions() *pebble.Options {
	o := &pebble.Options{
		FS:                          pebbleFS{f.fs, make(chan struct{}, openTables+closingTables)},
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   blockCache,
		MemTableSize:                64 << 10,
		DisableWAL:                  true,
		DisableAutomaticCompactions: true,
		DisableTableStats:           true,
		Logger:                      panicLogger{},
		EventListener:               &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
	o.EnsureDefaults()
	return o
}

func (f folder) tableOptions() sstable.WriterOptions {
	o := f.pebbleOptions().MakeWriterOptions(0, sstable.TableFormatPebblev6)
	o.Compression = sstable.NoCompression
	return o
}

func (f folder) openPebble(readOnly bool) (*pebble.DB, error) {
	o := f.pebbleOptions()
	o.ReadOnly = readOnly
	o.FileCache = pebble.NewFileCache(1, openTables)
	defer o.FileCache.Unref()
	return pebble.Open(f.path(dbDir), o)
}

// panicLogger turns what Pebble holds to be fatal into a panic that change recovers.
type panicLogger struct{}

func (panicLogger) Infof(string, ...any)  {}
func (panicLogger) Errorf(string, ...any) {}
func (panicLogger) Fatalf(format string, args ...any) {
	panic(fmt.Errorf(format, args...))
}

// change opens the database for writing, while no reader is opening it. After a
// fatal error it is abandoned without Close, as in a crash.
func (f folder) change(ctx context.Context, do func(*pebble.DB) error) (err error) {
	gate, err := f.lock(ctx, gateFile, unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer gate.Close()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			panic(cause)
		case error: // from Fatalf, or from a failed sync of the folder
			err = cause
		default:
			panic(cause)
		}
	}()
	db, err := f.openPebble(false)
	if err != nil {
		return err
	}
	return errors.Join(do(db), db.Close())
}

// database reads the committed sets. It is safe for concurrent use.
type database struct {
	folder
	mutex sync.RWMutex
	db    *pebble.DB // nil in an empty store
}

// reopen makes the sets visible that were committed since the last call.
func (d *database) reopen() error {
	db, err := d.openPebble(true)
	if err != nil {
		return d.unreadable(err)
	}
	return d.swap(db)
}

func (d *database) swap(db *pebble.DB) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.db, db = db, d.db; db == nil {
		return nil
	}
	return db.Close()
}

func (d *database) chunk(set uint64, chunk int, use func([]byte) error) error {
	d.mutex.RLock()
	defer d.mutex.RUnlock()
	if d.db == nil {
		return errors.New("the store is closed")
	}
	value, closer, err := d.db.Get(chunkKey(set, chunk))
	if err == nil {
		defer closer.Close()
		err = use(value)
	}
	if err != nil {
		return d.unreadable(fmt.Errorf("set %d, chunk %d: %w", set, chunk, err))
	}
	return nil
}

// present returns the number of every set in the database, garbage included.
func (d *database) present() ([]uint64, error) {
	if d.db == nil {
		return nil, nil
	}
	levels, err := d.db.SSTables()
	var sets []uint64
	for _, tables := range levels {
		for _, table := range tables {
			sets = append(sets, binary.BigEndian.Uint64(table.Smallest.UserKey))
		}
	}
	return sets, err
}

// readTable reads a chunk from a table that Pebble has not taken in yet.
func (f folder) readTable(path string, key []byte, use func([]byte) error) error {
	file, err := f.fs.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	table, err := sstable.NewReader(context.Background(), readable, f.pebbleOptions().MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	defer table.Close()
	iterator, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return err
	}
	defer iterator.Close()
	entry := iterator.SeekGE(key, 0)
	if entry == nil {
		return errors.Join(pebble.ErrNotFound, iterator.Error())
	}
	value, _, err := entry.Value(nil)
	if err != nil {
		return err
	}
	return use(value)
}
