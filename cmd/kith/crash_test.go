package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 20, "how many jobs TestKills kills")

// crashRig is a folder with two crawls, of which a store holds one at any time.
type crashRig struct {
	t       *testing.T
	dir     string
	exports map[string]string // the crawl's file, by what export prints for it
	took    time.Duration     // an ingest
}

func newCrashRig(t *testing.T) *crashRig {
	rig, r := &crashRig{t: t, dir: t.TempDir(), exports: map[string]string{}}, rand.New(rand.NewPCG(1, 1))
	for _, crawl := range []string{"a.tsv", "b.tsv"} {
		var arcs bytes.Buffer
		for range 20_000 {
			fmt.Fprintf(&arcs, "%d\t%d\n", r.IntN(5000), r.IntN(5000))
		}
		if err := os.WriteFile(filepath.Join(rig.dir, crawl), arcs.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		rig.run("kith ingest --store s --edges " + crawl)
		rig.took = time.Since(start)
		rig.exports[rig.run("kith export --store s -o -")] = crawl
	}
	return rig
}

func (rig *crashRig) shell(line string) *exec.Cmd {
	command := exec.Command("sh", "-c", line)
	command.Dir = rig.dir
	return command
}

func (rig *crashRig) run(line string) string {
	rig.t.Helper()
	var stderr strings.Builder
	command := rig.shell(line)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		rig.t.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return string(stdout)
}

// holds returns the crawl that the store holds, whole.
func (rig *crashRig) holds() string {
	rig.t.Helper()
	crawl, ok := rig.exports[rig.run("kith verify --store s >&2 && kith export --store s -o -")]
	if !ok {
		rig.t.Fatal("the store holds neither crawl")
	}
	return crawl
}

func TestKills(t *testing.T) {
	rig, r := newCrashRig(t), rand.New(rand.NewPCG(2, 2))
	other, crawl := map[string]string{"a.tsv": "b.tsv", "b.tsv": "a.tsv"}, rig.holds()
	for range *kills {
		job := rig.shell("exec kith ingest --store s --edges " + other[crawl])
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(r.Float64() * 1.2 * float64(rig.took)))
		_ = job.Process.Kill()
		if err := job.Wait(); job.ProcessState.ExitCode() > 0 {
			t.Fatalf("a job after a kill failed: %v", err)
		}
		crawl = rig.holds()
	}
	rig.run("kith ingest --store s --edges a.tsv && kith ingest --store fresh --edges a.tsv")
	if left, fresh := rig.run("ls s/tmp; ls s/db | grep -c sst"), rig.run("ls fresh/db | grep -c sst"); left != fresh {
		t.Errorf("the kills left files behind: %q, want %q", left, fresh)
	}
}

func TestLimitsOfTheProcess(t *testing.T) {
	rig := newCrashRig(t)
	for _, blocks := range []int{0, 1, 16} {
		job := rig.shell(fmt.Sprintf("ulimit -f %d; exec kith ingest --store s --edges a.tsv", blocks))
		output, _ := job.CombinedOutput()
		if job.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte("file too large")) || rig.holds() != "b.tsv" {
			t.Errorf("with files of %d blocks: exit code %d, %s", blocks, job.ProcessState.ExitCode(), output)
		}
	}
	if rig.run("ulimit -n 64; exec kith ingest --store s --edges a.tsv --threads 32"); rig.holds() != "a.tsv" {
		t.Error("the job with 64 open files changed nothing")
	}
}
