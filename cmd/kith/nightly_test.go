package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const nightlyScripts = "../../scripts/nightly"

// installed returns a file of scripts/nightly with its paths pointed at the repository and a folder.
func installed(t *testing.T, name, home string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(nightlyScripts, name))
	check(t, err)
	scripts, err := filepath.Abs(nightlyScripts)
	check(t, err)
	return strings.NewReplacer("/usr/local/bin/kith-nightly", scripts+"/kith-nightly", "/var/lib/kith", home).Replace(string(text))
}

// TestScheduledNights runs what cron and systemd would, through a good night and a broken one.
func TestScheduledNights(t *testing.T) {
	for name, job := range map[string]*regexp.Regexp{
		"crontab":              regexp.MustCompile(`(?m)^()(?:[\d*]+ ){5}kith (.+)$`),
		"kith-nightly.service": regexp.MustCompile(`(?m)^Environment=(.+)\nExecStart=(.+)$`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			check(t, os.CopyFS(filepath.Join(home, "examples"), os.DirFS("../../examples")))
			check(t, os.WriteFile(filepath.Join(home, "kith.toml"), []byte(installed(t, "kith.toml", home)), 0o666))
			shell := func(want int, commands string) string {
				t.Helper()
				sh := exec.Command("sh", "-ec", commands)
				sh.Dir = home
				output, err := sh.CombinedOutput()
				if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || sh.ProcessState.ExitCode() != want {
					t.Fatalf("%s: %v, want exit code %d\n%s", commands, err, want, output)
				}
				return string(output)
			}
			parts := job.FindStringSubmatch(installed(t, name, home))
			if parts == nil {
				t.Fatal("the file starts no job")
			}
			night := "cd /; " + parts[1] + " " + parts[2]

			shell(0, "kith ingest --config kith.toml --edges examples/edges.tsv --labels examples/checked.tsv")
			shell(0, night)
			shell(0, "mkdir inbox; cp -r examples/night inbox/1; rm inbox/1/priors.tsv inbox/1/features.tsv; cp labels.tsv first.tsv")
			shell(0, "gzip inbox/1/recrawled.tsv; echo a b > inbox/1/links.tsv")
			if output := shell(3, night); !strings.Contains(output, "inbox/1/links.tsv: a batch holds only") {
				t.Errorf("a night with a strange file printed %q", output)
			}
			shell(0, "rm inbox/1/links.tsv")
			if output := shell(0, night); name == "crontab" && output != "" || name != "crontab" && !strings.Contains(output, `"msg":"done"`) {
				t.Errorf("a good night printed %q", output)
			}
			shell(0, `test -d applied/1; kith status --store web.kith --json | grep -q recrawled.tsv.gz
				if cmp -s labels.tsv first.tsv; then exit 1; fi; cp labels.tsv second.tsv
				mkdir inbox/2; sed 's/normal$/x/; s/spam$/normal/; s/x$/spam/' examples/checked.tsv > inbox/2/checked.tsv`)
			for range 2 {
				if output := shell(5, night); !strings.Contains(output, "kith rollback") {
					t.Errorf("a broken night printed %q", output)
				}
			}
			shell(0, `cmp labels.tsv second.tsv; grep -q 'exit_code.* 5$' propagate.prom; kith rollback --config kith.toml; rm -r inbox/2`)
			shell(0, night)
			shell(0, "cmp labels.tsv second.tsv")
		})
	}
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	dir, args := t.TempDir(), []string{"verify", "--man=no"}
	for _, name := range []string{"kith-nightly.service", "kith-nightly.timer"} {
		args = append(args, filepath.Join(dir, name))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(installed(t, name, dir)), 0o644))
	}
	// It only warns of a key that it does not know.
	if output, err := exec.Command("systemd-analyze", args...).CombinedOutput(); err != nil || strings.Contains(string(output), "kith-nightly") {
		t.Errorf("%v\n%s", err, output)
	}
}
