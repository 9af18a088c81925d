package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// folder is where a test runs the real program, through the shell.
type folder struct {
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) shell(lines string) *exec.Cmd {
	command := exec.Command("sh", "-ec", lines)
	command.Dir = f.dir
	return command
}

// run returns the standard output of lines that must succeed.
func (f folder) run(lines string) string {
	f.t.Helper()
	var stderr strings.Builder
	command := f.shell(lines)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s%s", lines, err, stdout, &stderr)
	}
	return string(stdout)
}

// running is a command in the background. It does not outlive its test.
type running struct {
	*exec.Cmd
	output strings.Builder
	ended  chan struct{}
}

func (f folder) start(line string) *running {
	f.t.Helper()
	job := &running{Cmd: f.shell("exec " + line), ended: make(chan struct{})}
	job.Stdout, job.Stderr = &job.output, &job.output
	check(f.t, job.Start())
	go func() {
		_ = job.Wait()
		close(job.ended)
	}()
	f.t.Cleanup(func() {
		_ = job.Process.Kill()
		job.end()
	})
	return job
}

// end waits for the command. The exit code of one that was killed is -1.
func (job *running) end() (code int, output string) {
	<-job.ended
	return job.ProcessState.ExitCode(), job.output.String()
}

// flipBit damages the middle of a file.
func (f folder) flipBit(file string) {
	f.t.Helper()
	path := filepath.Join(f.dir, file)
	data, err := os.ReadFile(path)
	check(f.t, err)
	data[len(data)/2] ^= 4
	check(f.t, os.WriteFile(path, data, 0o666))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
