package store

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

const testDir = "/store"

// nightlyJob opens the store, commits change number night and closes it.
func nightlyJob(t *testing.T, fs vfs.FS, night uint64) error {
	s, err := open(t.Context(), folder{fs, testDir}, Options{Create: true, Threads: 1})
	if err != nil {
		return err
	}
	defer s.Close()
	w, err := observe(s.Snapshot())
	if err != nil {
		return err
	}
	tx := s.Begin(t.Context())
	defer tx.Abort()
	if err := w.change(tx, rand.New(rand.NewPCG(night, 0)), 30); err != nil {
		return err
	}
	return tx.Commit()
}

// inspect verifies and reads the store as another process would.
func inspect(t *testing.T, fs vfs.FS) (*world, error) {
	f := folder{fs, testDir}
	if exists, err := f.isStore(); !exists {
		return newWorld(), err
	}
	r, err := read(t.Context(), f)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if _, err := r.Verify(t.Context(), 1); err != nil {
		return nil, err
	}
	return observe(r.Snapshot)
}

// story is one job on a disk, with what the store holds before and after it.
type story struct {
	disk          *vfs.MemFS
	night         uint64
	before, after *world
}

func eachStory(t *testing.T, test func(*testing.T, story)) {
	disk := vfs.NewCrashableMem()
	for night, title := range []string{"first ingest", "update"} {
		s := story{disk: synced(disk), night: uint64(night), before: got(inspect(t, disk))(t)}
		must(t, nightlyJob(t, disk, s.night))
		if s.after = got(inspect(t, synced(disk)))(t); s.after.equal(s.before) {
			t.Fatal("the job changed nothing")
		}
		t.Run(title, func(t *testing.T) { test(t, s) })
	}
}

// stride is the step between the faults that a test tries: it tries all unless it must be short.
func stride() int {
	if testing.Short() {
		return 5
	}
	return 1
}

func synced(disk *vfs.MemFS) *vfs.MemFS { return disk.CrashClone(vfs.CrashCloneCfg{}) }

// recovers checks that the store is as before or as after, and that the next job
// works and leaves no garbage. It reports whether the change had been made.
func (s story) recovers(t *testing.T, disk vfs.FS, when string) (committed bool) {
	t.Helper()
	w, err := inspect(t, disk)
	if err != nil || !w.equal(s.before) && !w.equal(s.after) {
		t.Fatalf("%s the store is neither as before nor as after: %v", when, err)
	}
	if committed = w.equal(s.after); !committed {
		if err := nightlyJob(t, disk, s.night); err != nil {
			t.Fatalf("%s the job cannot be repeated: %v", when, err)
		}
	}
	next, err := open(t.Context(), folder{disk, testDir}, Options{})
	if err != nil {
		t.Fatalf("%s the store does not open: %v", when, err)
	}
	defer next.Close()
	files := append(got(disk.List(next.path(dbDir)))(t), got(disk.List(next.TempDir()))(t)...)
	tables := slices.DeleteFunc(files, func(name string) bool { return !strings.HasSuffix(name, ".sst") && !strings.HasSuffix(name, ".set") })
	if want := len(next.current.manifest.sets()) + 1; len(tables) != want || !s.after.equal(got(observe(next.Snapshot()))(t)) {
		t.Fatalf("%s the next job finds wrong data, or %d tables for %d sets", when, len(tables), want)
	}
	return committed
}

func TestPowerCutAtEveryWrite(t *testing.T) {
	eachStory(t, func(t *testing.T, s story) {
		var mutex sync.Mutex
		cuts, writes := map[string]*vfs.MemFS{}, 0
		r := rand.New(rand.NewPCG(1, 1))
		must(t, nightlyJob(t, errorfs.Wrap(s.disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			mutex.Lock()
			defer mutex.Unlock()
			if op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
				return nil
			}
			if writes++; writes%stride() == 0 {
				for _, kept := range []int{0, 50, 100} { // all is kept when only the process dies
					when := fmt.Sprintf("after a cut at write %d (%s) that keeps %d%%", writes, op.Path, kept)
					cuts[when] = s.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: r})
				}
			}
			return nil
		})), s.night))
		if testing.Short() { // the last cut may have come before the commit
			cuts["after a cut at the end"] = synced(s.disk)
		}
		outcomes := map[bool]int{}
		for when, disk := range cuts {
			outcomes[s.recovers(t, disk, when)]++
		}
		if outcomes[true] == 0 || outcomes[false] == 0 {
			t.Errorf("the cuts do not span the commit: %v", outcomes)
		}
	})
}

func TestErrorAtEveryWrite(t *testing.T) {
	eachStory(t, func(t *testing.T, s story) {
		for _, lasting := range []bool{false, true} {
			for n, reached := int64(1), true; reached; n += int64(stride()) {
				var writes atomic.Int64
				disk := synced(s.disk)
				err := nightlyJob(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
					if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
						if i := writes.Add(1); i == n || lasting && i > n {
							return syscall.ENOSPC
						}
					}
					return nil
				})), s.night)
				reached = writes.Load() >= n
				when := fmt.Sprintf("after write %d failed (lasting: %t) with %v", n, lasting, err)
				if err != nil && (errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), syscall.ENOSPC.Error())) {
					t.Fatalf("%s the cause is lost", when)
				}
				if err == nil && !s.after.equal(got(inspect(t, synced(disk)))(t)) {
					t.Fatalf("%s the commit is not durable", when)
				}
				s.recovers(t, disk, when)
			}
		}
	})
}

func TestDamageIsNamed(t *testing.T) {
	disk := vfs.NewCrashableMem()
	must(t, nightlyJob(t, disk, 0), nightlyJob(t, disk, 1))
	want, r := got(inspect(t, disk))(t), rand.New(rand.NewPCG(1, 1))
	paths := []string{testDir + "/" + headFile}
	for _, name := range got(disk.List(testDir + "/" + dbDir))(t) {
		paths = append(paths, testDir+"/"+dbDir+"/"+name)
	}
	slices.Sort(paths)
	for _, path := range paths {
		whole := got(io.ReadAll(got(disk.Open(path))(t)))(t)
		versions := [][]byte{nil, whole[:len(whole)/2]} // removed, cut short
		for range min(len(whole), 30/stride()) {
			flipped := slices.Clone(whole)
			flipped[r.IntN(len(whole))] ^= 1 << r.IntN(8)
			versions = append(versions, flipped)
		}
		for i, version := range versions {
			broken := synced(disk)
			if broken.Remove(path) != nil {
				break // Pebble had not synced it, and so does not need it
			}
			if i > 0 {
				file := got(broken.Create(path, vfs.WriteCategoryUnspecified))(t)
				got(file.Write(slices.Clone(version)))(t)
			}
			w, err := inspect(t, broken)
			checked := strings.HasSuffix(path, ".sst") || strings.HasSuffix(path, headFile)
			if err == nil && (!w.equal(want) || checked && i < 2) || err != nil && !errors.Is(err, ErrDamaged) {
				t.Errorf("%s, version %d: wrong data, or damage that is not named: %v", path, i, err)
			}
		}
	}
}
