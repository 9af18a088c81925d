package main

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// restless is a job whose links mostly join unlike nodes, so that it never
// settles: a round too many or too few shows in its output.
func restless(rounds int) string {
	return fmt.Sprint("kith propagate --method bp --homophily 0.1 --prior-error 0.3 --tolerance 0 --threads 1 --rounds ", rounds)
}

func newRestlessRig(t *testing.T) folder {
	f := newFolder(t)
	f.run("kith generate --nodes 3000 --degree 10 --out g && kith ingest --store s --edges g/edges.tsv --priors g/priors.tsv")
	return f
}

// startRounds returns once status shows that a job on the store s is in its rounds.
func (f folder) startRounds(line string) *running {
	f.t.Helper()
	job, inRounds := f.start(line), regexp.MustCompile(`(?s)held by +kith propagate.*pass messages: \d+%`)
	for deadline := time.Now().Add(time.Minute); !inRounds.MatchString(f.run("kith status --store s")); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("status never showed the job's progress")
		}
	}
	return job
}

// stop signals a job. Only one that winds up before the program's own deadline,
// which is under two seconds, says that it stopped.
func (f folder) stop(job *running, signal syscall.Signal, want int) {
	f.t.Helper()
	check(f.t, job.Process.Signal(signal))
	if code, output := job.end(); code != want || !strings.Contains(output, "stopped by a signal") {
		f.t.Fatalf("after the signal %q: exit code %d, want %d\n%s", signal, code, want, output)
	}
}

func TestSignalAndResume(t *testing.T) {
	f := newRestlessRig(t)
	f.run("cp -R s unbroken && echo old | tee old.tsv >out.tsv")
	rounds := 500
	for ; ; rounds *= 2 { // until the job is long enough to catch on this machine
		job := f.start(restless(rounds) + " --store unbroken -o want.tsv")
		if code, output := job.end(); code != 0 {
			t.Fatal(output)
		} else if job.ProcessState.UserTime() > time.Second {
			break
		}
	}
	job := restless(rounds)
	f.stop(f.startRounds(job+" --store s -o out.tsv"), syscall.SIGINT, 130)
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
	first := f.startRounds(restless(1e9) + " --store s -o out.tsv")
	if code, output := f.start(restless(1) + " --store s -o out.tsv").end(); code != 4 || !strings.Contains(output, "held by kith propagate") {
		t.Errorf("the second job: exit code %d, want 4\n%s", code, output)
	}
	f.stop(first, syscall.SIGTERM, 143)

	// A job that is killed leaves no lock.
	first = f.startRounds(restless(1e9) + " --store s -o out.tsv")
	waiting := f.start(restless(1) + " --store s -o out.tsv --wait")
	f.run("kith export --store s -o arcs.tsv && test ! -e out.tsv")
	check(t, first.Process.Kill())
	if code, output := waiting.end(); code != 0 {
		t.Errorf("the job that waited: exit code %d\n%s", code, output)
	}
	f.run("test -s out.tsv")
}
