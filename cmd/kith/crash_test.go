package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 10, "how many jobs each test of kills kills")

// killWithin kills a job at a random moment of the time that it takes, or just after.
func (f folder) killWithin(r *rand.Rand, took time.Duration, line string) {
	f.t.Helper()
	job := f.start(line)
	time.Sleep(time.Duration(r.Float64() * 1.2 * float64(took)))
	_ = job.Process.Kill()
	if code, output := job.end(); code > 0 {
		f.t.Fatalf("a job after a kill failed with exit code %d:\n%s", code, output)
	}
}

// crashRig is a folder with two crawls, of which a store holds one at any time.
type crashRig struct {
	folder
	exports map[string]string // the crawl's file, by what export prints for it
	took    time.Duration     // an ingest
}

func newCrashRig(t *testing.T) *crashRig {
	rig, r := &crashRig{folder: newFolder(t), exports: map[string]string{}}, rand.New(rand.NewPCG(1, 1))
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

// holds returns the crawl that the store holds, whole.
func (rig *crashRig) holds() string {
	rig.t.Helper()
	crawl, ok := rig.exports[rig.run("kith verify --store s >&2 && kith export --store s -o -")]
	if !ok {
		rig.t.Fatal("the store holds neither crawl")
	}
	return crawl
}

func TestKillsOfIngest(t *testing.T) {
	rig, r := newCrashRig(t), rand.New(rand.NewPCG(2, 2))
	other, crawl := map[string]string{"a.tsv": "b.tsv", "b.tsv": "a.tsv"}, rig.holds()
	for range *kills {
		rig.killWithin(r, rig.took, "kith ingest --store s --edges "+other[crawl])
		crawl = rig.holds()
	}
	rig.run("kith ingest --store s --edges a.tsv && kith ingest --store fresh --edges a.tsv")
	if left, fresh := rig.run("ls s/tmp; ls s/db | grep -c sst"), rig.run("ls fresh/db | grep -c sst"); left != fresh {
		t.Errorf("the kills left files behind: %q, want %q", left, fresh)
	}
}

func TestLimitsOfIngest(t *testing.T) {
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

// newLabelRig returns a folder with a store s, and the output of fitting as want.tsv.
func newLabelRig(t *testing.T) folder {
	f := newFolder(t)
	f.run(`kith generate --nodes 3000 --degree 10 --label-share 0.1 --out g
		kith ingest --store s --edges g/edges.tsv --priors g/priors.tsv --labels g/labels.tsv
		cp -R s unbroken && ` + fitting + ` --store unbroken -o want.tsv`)
	return f
}

const fitting = "kith propagate --method bp"

func TestKillsOfPropagate(t *testing.T) {
	f, r := newLabelRig(t), rand.New(rand.NewPCG(3, 3))
	start := time.Now()
	f.run("cp -R s timed && " + fitting + " --store timed -o out.tsv")
	took := time.Since(start)
	for range *kills {
		f.run("echo old | tee old.tsv >out.tsv")
		if r.IntN(2) == 0 { // so that kills also fall while the graph is laid out
			f.run("rm -rf s/cache/*")
		}
		f.killWithin(r, took, fitting+" --store s -o out.tsv")
		f.run("kith verify --store s && (cmp out.tsv old.tsv || cmp out.tsv want.tsv)")
	}
	f.run(fitting + " --store s -o out.tsv && cmp out.tsv want.tsv")
	if left := f.run("ls -A s/tmp; ls -A | grep out.tsv"); left != "out.tsv\n" {
		t.Errorf("the kills left files behind: %q", left)
	}
}

func TestLimitsOfPropagate(t *testing.T) {
	f := newLabelRig(t)
	f.run("echo old | tee old.tsv >out.tsv")
	for _, blocks := range []int{0, 1, 16, 64} {
		job := f.shell(fmt.Sprintf("ulimit -f %d; exec %s --store s -o out.tsv", blocks, fitting))
		output, _ := job.CombinedOutput()
		if job.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte("file too large")) {
			t.Errorf("with files of %d blocks: exit code %d, %s", blocks, job.ProcessState.ExitCode(), output)
		}
		f.run("kith verify --store s && cmp out.tsv old.tsv")
	}
	f.run("ulimit -n 64; " + fitting + " --store s --threads 32 -o out.tsv && cmp out.tsv want.tsv")
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	f := newLabelRig(t)
	files := strings.Fields(f.run("find unbroken/cache -type f -size +0"))
	if len(files) == 0 {
		t.Fatal("the job cached nothing")
	}
	for _, file := range files {
		f.flipBit(file)
		f.run(fitting + " --store unbroken -o out.tsv && cmp out.tsv want.tsv")
		f.run(": >" + file + "; " + fitting + " --store unbroken -o out.tsv && cmp out.tsv want.tsv")
	}
}
