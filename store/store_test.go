package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"kith.example/kith.git/internal/fault"
)

// filledStore makes a small store on the real disk, where locks work, and holds it.
func filledStore(t *testing.T) (*Store, *world) {
	s, w := got(openUnsynced(t.Context(), filepath.Join(t.TempDir(), "store"), Options{Create: true}))(t), newWorld()
	t.Cleanup(func() { must(t, s.Close()) })
	w.commit(t, s, rand.New(rand.NewPCG(1, 1)), 100)
	return s, w
}

func openUnsynced(ctx context.Context, dir string, o Options) (*Store, error) {
	return open(ctx, folder{unsyncedFS{vfs.Default}, dir}, o)
}

func entries(t *testing.T, dir string) int { return len(got(os.ReadDir(dir))(t)) }

func TestOneJobAtATime(t *testing.T) {
	s, w := filledStore(t)
	s.Announce(Job{Command: "ingest", PID: 7, Progress: "sorting: 40%"})
	if _, err := Open(t.Context(), s.dir, Options{}); fault.KindOf(err) != fault.Busy || !strings.Contains(err.Error(), "sorting: 40%") {
		t.Errorf("the second job got %v", err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Open(stopped, s.dir, Options{Wait: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("a job that was stopped while it waited got %v", err)
	}
	var waiting errgroup.Group
	var next *Store
	waiting.Go(func() (err error) {
		next, err = Open(t.Context(), s.dir, Options{Wait: true})
		return err
	})
	must(t, s.Close(), waiting.Wait())
	w.check(t, next.Snapshot())
	if must(t, next.Close()); Running(s.dir) != nil {
		t.Error("a job that has ended is said to run")
	}
}

func TestFirstJobsThatFailLeaveNothing(t *testing.T) {
	parent := t.TempDir()
	var jobs errgroup.Group
	for range 4 {
		jobs.Go(func() error {
			for range 20 {
				s, err := openUnsynced(t.Context(), parent, Options{Create: true, Wait: true})
				if err != nil {
					return err
				}
				tx := s.Begin(t.Context())
				err = newWorld().change(tx, rand.New(rand.NewPCG(1, 1)), 10)
				tx.Abort()
				if err := errors.Join(err, s.Close()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, jobs.Wait(), got(Open(t.Context(), filepath.Join(parent, "new"), Options{Create: true}))(t).Close())
	if n := entries(t, parent); n != 0 {
		t.Errorf("%d entries are left", n)
	}
}

func TestReadersDuringJobs(t *testing.T) {
	s, w := filledStore(t)
	early, earlyWorld := got(Read(t.Context(), s.dir))(t), got(observe(s.Snapshot()))(t)
	must(t, s.Close())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var reading errgroup.Group
	reading.Go(func() error {
		for ctx.Err() == nil {
			r, err := Read(t.Context(), s.dir)
			if err != nil {
				return err
			}
			_, err = r.Verify(t.Context(), 2)
			if err := errors.Join(err, r.Close()); err != nil {
				return err
			}
		}
		return nil
	})
	for night := range uint64(10) {
		job := got(openUnsynced(t.Context(), s.dir, Options{}))(t)
		w.commit(t, job, rand.New(rand.NewPCG(night, 2)), 100)
		if must(t, job.Close()); night == 3 {
			earlyWorld.check(t, early.Snapshot)
			must(t, early.Close())
		}
	}
	stop()
	must(t, reading.Wait())
}

func TestOtherFoldersAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, tempDir)
	must(t, os.WriteFile(file, []byte("mine"), 0o666))
	for _, path := range []string{dir, file} {
		if _, err := Open(t.Context(), path, Options{Create: true}); fault.KindOf(err) != fault.Usage {
			t.Errorf("opening %s gave %v", path, err)
		}
	}
	if _, err := Open(t.Context(), filepath.Join(dir, "absent"), Options{}); fault.KindOf(err) != fault.Usage || entries(t, dir) != 1 {
		t.Errorf("opening an absent store gave %v, or the folder changed", err)
	}
}

func TestNewerOrDamagedStoreIsLeftAlone(t *testing.T) {
	s, _ := filledStore(t)
	must(t, s.Close())
	files := entries(t, s.path(dbDir))
	for cause, text := range map[string][]byte{"format 2": withChecksum([]byte(`{"format":2,"manifest":"other"}`)), "damaged": nil} {
		must(t, os.WriteFile(s.path(headFile), text, 0o666))
		if _, err := Open(t.Context(), s.dir, Options{Create: true}); err == nil || !strings.Contains(err.Error(), cause) || entries(t, s.path(dbDir)) != files {
			t.Errorf("got %v, want %q and no change", err, cause)
		}
	}
}

func TestTemporaryStoresAreRemoved(t *testing.T) {
	parent := t.TempDir()
	running, killed := got(OpenTemporary(t.Context(), parent, 1))(t), got(OpenTemporary(t.Context(), parent, 1))(t)
	w, r := newWorld(), rand.New(rand.NewPCG(1, 1))
	w.commit(t, running, r, 10)
	newWorld().commit(t, killed, r, 10)
	must(t, killed.marker.Close())
	must(t, got(OpenTemporary(t.Context(), parent, 1))(t).Close())
	if n := entries(t, parent); n != 1 {
		t.Errorf("%d stores are left, want the one that is held", n)
	}
	w.check(t, running.Snapshot())
	if must(t, running.Close()); entries(t, parent) != 0 {
		t.Error("Close leaves the store behind")
	}
}

func TestFewOpenFiles(t *testing.T) {
	before := entries(t, "/dev/fd")
	s, w := filledStore(t)
	for night := range uint64(70) {
		w.commit(t, s, rand.New(rand.NewPCG(night, 2)), 4)
	}
	w.check(t, s.Snapshot())
	if n := entries(t, "/dev/fd") - before; n > 24 {
		t.Errorf("a store of 70 segments keeps %d files open", n)
	}
}
