package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
)

func commit(t *testing.T, s *Store, change func(*Tx) error) *Snapshot {
	t.Helper()
	tx := s.Begin(t.Context())
	defer tx.Abort()
	must(t, change(tx), tx.Commit())
	return s.Snapshot()
}

func prints(t *testing.T, want string, values ...any) {
	t.Helper()
	if got := fmt.Sprintln(values...); got != want+"\n" {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestColumnsFollowTheirClasses(t *testing.T) {
	s := memoryStore(t)
	commit(t, s, func(tx *Tx) error {
		tx.SetClasses([]string{"Spam", "nonspam", "normal", "parked"}, nil)
		priors, given, assumed := tx.WriteColumn(Priors), tx.WriteColumn(GivenLabels), tx.WriteColumn(AssumedLabels)
		priors.Floats(0, []float32{0.5, 0.25, 0.25, 0})
		priors.Class(1, 0)
		priors.Class(2, 3)
		given.Class(0, 1)
		assumed.Class(0, 0)
		assumed.Class(2, 0)
		return errors.Join(priors.Close(), given.Close(), assumed.Close())
	})
	check := func(snapshot *Snapshot, want string) {
		t.Helper()
		priors, p, labels, sources := make([]Class, 4), make([]float32, 12), make([]Class, 4), make([]Source, 4)
		must(t, snapshot.Priors(0, priors, p), snapshot.Labels(0, labels, sources))
		prints(t, want, priors, p[:3], labels, sources)
	}
	check(commit(t, s, func(tx *Tx) error {
		tx.SetClasses([]string{"adult", "normal", "spam"}, map[string]string{"Spam": "spam", "nonspam": "normal"})
		return nil
	}), "[-2 2 -1 -1] [0 0.5 0.5] [1 -1 2 -1] [1 0 2 0]")
	check(commit(t, s, func(tx *Tx) error { // the prior of node 2 does not come back with its class
		tx.SetClasses([]string{"normal", "parked", "spam"}, nil)
		return nil
	}), "[-2 2 -1 -1] [0.5 0 0.5] [0 -1 2 -1] [1 0 2 0]")
	check(commit(t, s, func(tx *Tx) error { // this patch is folded into rows of the older list
		tx.SetClasses([]string{"adult", "normal", "spam"}, nil)
		priors := tx.PatchColumn(Priors)
		priors.Class(3, 0)
		return errors.Join(priors.Close(), tx.WriteColumn(GivenLabels).Close())
	}), "[-2 2 -1 0] [0 0.5 0.5] [2 -1 2 -1] [2 0 2 0]")
}

func TestFeaturesGainColumns(t *testing.T) {
	s := memoryStore(t)
	commit(t, s, func(tx *Tx) error {
		tx.SetSchema(Schema{Dense: []Feature{{Name: "words"}}, Sparse: 1000})
		w := tx.WriteColumn(Features)
		w.Features(3, FeatureRow{[]float32{7}, []uint32{0, 999}, []float32{1, 2}})
		return w.Close()
	})
	snapshot := commit(t, s, func(tx *Tx) error {
		tx.SetSchema(Schema{Dense: []Feature{{Name: "words"}, {"tld", []string{"com", "org"}}}, Sparse: 1000})
		w := tx.PatchColumn(Features)
		w.Features(1, FeatureRow{Dense: []float32{5, 1}})
		return w.Close()
	})
	var rows []string
	must(t, snapshot.Features(0, 10, func(id uint32, row FeatureRow) error {
		rows = append(rows, fmt.Sprint(id, row))
		return nil
	}))
	prints(t, "[1 {[5 1] [] []} 3 {[7 NaN] [0 999] [1 2]}]", rows)
}

func TestLongBlob(t *testing.T) {
	data := make([]byte, 3*chunkBytes+5)
	got(rand.NewChaCha8([32]byte{}).Read(data))(t)
	snapshot := commit(t, memoryStore(t), func(tx *Tx) error {
		w := tx.WriteBlob("table")
		got(w.Write(data[:10]))(t)
		got(w.Write(data[10:]))(t)
		return errors.Join(w.Close(), tx.WriteBlob("empty").Close())
	})
	if !bytes.Equal(got(io.ReadAll(snapshot.Blob("table")))(t), data) || !slices.Equal(snapshot.Blobs(), []string{"table"}) {
		t.Errorf("the blobs %q come back changed", snapshot.Blobs())
	}
}

func TestDigestsFollowTheData(t *testing.T) {
	a, b := memoryStore(t), memoryStore(t)
	newWorld().commit(t, b, rand.New(rand.NewPCG(9, 9)), 50)
	commit(t, b, func(tx *Tx) error { tx.Reset(); return nil })
	for _, s := range []*Store{a, b} {
		newWorld().commit(t, s, rand.New(rand.NewPCG(1, 1)), 100)
	}
	if a.Snapshot().Digest() != b.Snapshot().Digest() {
		t.Error("the same data has two digests")
	}
	relabelled := commit(t, b, func(tx *Tx) error { return tx.WriteColumn(GivenLabels).Close() })
	if relabelled.EdgeDigest() != a.Snapshot().EdgeDigest() || relabelled.Digest() == a.Snapshot().Digest() {
		t.Error("new labels must change Digest, and not EdgeDigest")
	}
}

func TestRunsAndRollback(t *testing.T) {
	s, w, r := memoryStore(t), newWorld(), rand.New(rand.NewPCG(1, 1))
	keep := func(score float32, published bool) {
		commit(t, s, func(tx *Tx) error {
			scores := tx.WriteColumn("scores")
			scores.Floats(1, []float32{score})
			must(t, scores.Close())
			_, err := tx.KeepRun([]byte(`{"method":"bp"}`), published, "scores")
			return err
		})
	}
	w.commit(t, s, r, 100)
	good := s.Snapshot().Digest()
	keep(0.25, true)
	keep(0.5, true)
	commit(t, s, func(tx *Tx) error {
		tx.Reset()
		tx.AddBatch("tuesday")
		return newWorld().change(tx, r, 10)
	})
	keep(0.75, false)
	keep(1, false)
	commit(t, s, func(tx *Tx) error { prints(t, "[1 3]", tx.Prune(1)); return nil })
	must(t, s.Close())

	s = got(open(t.Context(), s.folder, Options{}))(t)
	defer s.Close()
	run, scores := got(s.Snapshot().Run(2))(t), make([]float32, 3)
	must(t, run.Floats("scores", 0, 1, scores))
	prints(t, "[NaN 0.5 NaN] true false true", scores, slices.Equal(got(observe(run))(t).Names, w.Names), s.Snapshot().Extends(run), s.Snapshot().HasBatch("tuesday"))
	back := commit(t, s, func(tx *Tx) error {
		run, err := tx.Rollback()
		prints(t, `2 true {"method":"bp"}`, run.Number, run.Digest == good, string(run.Record))
		return err
	})
	w.check(t, back)
	prints(t, "true false 2", back.Digest() == good, back.HasBatch("tuesday"), len(back.Runs()))
}

func TestWrongTransactionsChangeNothing(t *testing.T) {
	s, w := memoryStore(t), newWorld()
	w.commit(t, s, rand.New(rand.NewPCG(1, 1)), 100)
	for title, change := range map[string]func(*Tx, context.CancelFunc){
		"an edge twice": func(tx *Tx, _ context.CancelFunc) {
			edges := tx.WriteEdges(Links)
			_ = edges.Append([]curve.Key{curve.Arc(1, 2), curve.Arc(2, 1)}, nil)
			_ = edges.Close()
		},
		"a row twice": func(tx *Tx, _ context.CancelFunc) {
			named := tx.WriteColumn(Named)
			named.Named(1, 1)
			named.Named(1, 1)
			_ = named.Close()
		},
		"names out of order": func(tx *Tx, _ context.CancelFunc) {
			names := tx.WriteNames()
			_ = names.Append(&name.List{Refs: []name.Ref{2}})
			_ = names.Append(&name.List{Refs: []name.Ref{1}})
			_ = names.Close()
		},
		"a writer left open": func(tx *Tx, _ context.CancelFunc) { _, _ = tx.WriteBlob("long").Write(make([]byte, 2*chunkBytes)) },
		"a signal":           func(_ *Tx, stop context.CancelFunc) { stop() },
	} {
		ctx, stop := context.WithCancel(t.Context())
		tx := s.Begin(ctx)
		tx.Reset()
		if change(tx, stop); tx.Commit() == nil || len(got(s.fs.List(s.TempDir()))(t)) > 0 {
			t.Errorf("%s: the commit works, or leaves files", title)
		}
		stop()
		w.check(t, s.Snapshot())
	}
}
