package propagate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kith.example/kith.git/propagate/model"
)

func TestStoppedRunsResumeToTheSameBits(t *testing.T) {
	p, m := planted(1, 2, 3000, 20000, 0.7, 0.3), model.Symmetric(classNames(2), 0.7, 0.3)
	m.Tuning = &model.Tuning{Strength: 2, Decay: 0.25, Recentre: true}
	crash := errors.New("crash")
	for _, code := range []Code{BP, SMP} {
		// run goes on from the checkpoint in dir, and returns the first round that it ran.
		run := func(dir, key string, stop func(context.CancelFunc) error) (first int, heard []float32) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			g, e := p.open(t, 2)
			checkpoint := must(OpenCheckpoint(dir, key))
			first = -1
			beliefs, err := Infer(ctx, g, e, Settings{Model: m, Code: code, Rounds: 7, Tolerance: 1e-9, Checkpoint: checkpoint, Watch: func(round int, _ *Beliefs) (bool, error) {
				if first < 0 {
					first = round
				}
				switch {
				case stop != nil && round == 1:
					checkpoint.due = time.Now() // so the next round is saved
				case stop != nil && round == 4:
					return false, stop(cancel)
				}
				return false, nil
			}})
			if (err != nil) != (stop != nil) {
				t.Fatal(err)
			}
			if err != nil {
				return first, nil
			}
			return first, all(beliefs.Heard, len(p.facts))
		}
		_, want := run(t.TempDir(), "job", nil)
		signal := func(cancel context.CancelFunc) error { cancel(); return nil }
		for name, c := range map[string]struct {
			stop    func(context.CancelFunc) error
			key     string
			damaged bool
			first   int
		}{
			"signal":         {signal, "job", false, 5},
			"crash":          {func(context.CancelFunc) error { return crash }, "job", false, 3},
			"other settings": {signal, "another job", false, 0},
			"damage":         {signal, "job", true, 0},
		} {
			dir := t.TempDir()
			run(dir, "job", c.stop)
			for _, path := range must(filepath.Glob(dir + "/*-1")) {
				if data := must(os.ReadFile(path)); c.damaged {
					data[9] ^= 4
					must(0, os.WriteFile(path, data, 0o666))
				}
			}
			if first, got := run(dir, c.key, nil); first != c.first || !slices.Equal(got, want) {
				t.Errorf("%s after %s: began with round %d, want %d; same result: %t", code, name, first, c.first, slices.Equal(got, want))
			}
		}
	}
}

func TestFinishedStepsAreRemembered(t *testing.T) {
	dir, calls := t.TempDir(), 0
	for _, succeeded := range []bool{false, true, true} {
		c := must(OpenCheckpoint(dir, "job"))
		if got := must(Remember(c, "step", func() (int, error) { calls++; return 42, nil })); got != 42 {
			t.Errorf("got %d", got)
		}
		must(0, c.Close(succeeded))
	}
	if calls != 2 {
		t.Errorf("the step ran %d times, want once before the success and once after", calls)
	}
}
