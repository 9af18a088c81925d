package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// restless is a job whose links mostly join unlike nodes, so that it never
// settles: a round too many or too few shows in its output.
func restless(rounds int) string {
	return fmt.Sprint("patient-kith propagate --method bp --homophily 0.1 --prior-error 0.3 --tolerance 0 --threads 1 --rounds ", rounds)
}

func newRestlessRig(t *testing.T) folder {
	f := newFolder(t)
	f.run("kith generate --nodes 3000 --degree 10 --out g && kith ingest --store s --edges g/edges.tsv --priors g/priors.tsv")
	return f
}

// await reports whether status shows a job on the store s at a stage before the job ends.
func (f folder) await(job *running, stage string) bool {
	f.t.Helper()
	for held := regexp.MustCompile(`(?s)held by +\S*kith propagate.*` + stage); !held.MatchString(f.run("kith status --store s")); {
		select {
		case <-job.ended:
			return false
		case <-time.After(50 * time.Millisecond):
		}
	}
	return true
}

// startEndless returns once a job that never ends is in its rounds.
func (f folder) startEndless() *running {
	f.t.Helper()
	job := f.start(restless(1e9) + " --store s -o out.tsv")
	if !f.await(job, `pass messages: \d+%`) {
		f.t.Fatal(job.end())
	}
	return job
}

// interrupt leaves the store s with a job that was stopped between its first and
// last rounds, and returns its command. A job that gets away is tried again with more rounds.
func (f folder) interrupt() string {
	f.t.Helper()
	for rounds := 1000; rounds < 1e7; rounds *= 2 {
		f.run("rm -rf s && cp -R unbroken s && echo old | tee old.tsv >out.tsv")
		job := f.start(restless(rounds) + " --store s -o out.tsv")
		if f.await(job, `pass messages: [1-9]\d*%`) {
			_ = job.Process.Signal(syscall.SIGINT) // it may just have ended
		}
		code, output := job.end()
		saved, _ := filepath.Glob(filepath.Join(f.dir, "s/cache/checkpoint-*/*-0"))
		if code == 130 && len(saved) > 0 {
			return restless(rounds)
		} else if code != 130 && code != 0 {
			f.t.Fatalf("exit code %d\n%s", code, output)
		}
	}
	f.t.Fatal("no interrupted job left a checkpoint")
	return ""
}

func (f folder) stop(job *running, signal syscall.Signal, want int) {
	f.t.Helper()
	check(f.t, job.Process.Signal(signal))
	if code, output := job.end(); code != want || !strings.Contains(output, "stopped by a signal") {
		f.t.Fatalf("after the signal %q: exit code %d, want %d\n%s", signal, code, want, output)
	}
}

func TestSignalAndResume(t *testing.T) {
	f := newRestlessRig(t)
	f.run("mv s unbroken")
	job := f.interrupt()
	f.run(job + " --store unbroken -o want.tsv")
	f.run("cmp out.tsv old.tsv && mv s stopped")

	for _, c := range []struct {
		name, prepare, flags, says string
		damage, same               bool
	}{
		{name: "the same command", says: "resuming after round", same: true},
		{name: "another budget", flags: "--memory 128MiB", says: "resuming after round|starting from round 0", same: true},
		{name: "a damaged checkpoint", damage: true, says: "checkpoint is damaged", same: true},
		{name: "other settings", flags: "--prior-error 0.2"},
		{name: "other inputs", prepare: "kith ingest --store s --priors g/truth.tsv"},
	} {
		f.run("rm -rf s && cp -R stopped s\n" + c.prepare)
		if c.damage {
			f.flipBit(strings.Fields(f.run("ls -S s/cache/checkpoint-*/*"))[0])
		}
		output := f.run(job + " --store s -o out.tsv 2>&1 " + c.flags)
		if !regexp.MustCompile(c.says).MatchString(output) || !c.same && strings.Contains(output, "resuming") {
			t.Errorf("with %s it printed:\n%s", c.name, output)
		}
		if same := f.run("cat out.tsv") == f.run("cat want.tsv"); same != c.same {
			t.Errorf("with %s, the same bytes as an unbroken job: %t", c.name, same)
		}
	}
}

func TestSignalRemovesATemporaryStore(t *testing.T) {
	f := newRestlessRig(t)
	f.run("mkdir spill && mkfifo edges")
	job := f.start(strings.Replace(restless(1e9), "propagate", "run", 1) + " --edges edges --priors g/priors.tsv --temp-dir spill -o out.tsv")
	f.run("cat g/edges.tsv >edges")
	f.stop(job, syscall.SIGTERM, 143)
	if left := f.run("ls -A spill; ls -A"); left != "edges\ng\ns\nspill\n" {
		t.Errorf("the job left files behind: %q", left)
	}
}

func TestTwoJobsOnOneStore(t *testing.T) {
	f := newRestlessRig(t)
	first := f.startEndless()
	if code, output := f.start(restless(1) + " --store s -o out.tsv").end(); code != 4 || !strings.Contains(output, "held by kith propagate") {
		t.Errorf("the second job: exit code %d, want 4\n%s", code, output)
	}
	f.stop(first, syscall.SIGTERM, 143)

	// A job that is killed leaves no lock.
	first = f.startEndless()
	waiting := f.start(restless(1) + " --store s -o out.tsv --wait")
	f.run("kith export --store s -o arcs.tsv && test ! -e out.tsv")
	check(t, first.Process.Kill())
	if code, output := waiting.end(); code != 0 {
		t.Errorf("the job that waited: exit code %d\n%s", code, output)
	}
	f.run("test -s out.tsv")
}
