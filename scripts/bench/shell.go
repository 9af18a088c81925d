//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// diskReserve is the space that no case may take.
const diskReserve = 10e9

// usage is what a command took. Its sizes are in bytes.
type usage struct {
	seconds       float64
	peak          float64 // the resident set of its largest process
	read, written float64 // from and to the device
	remarks       string  // its standard error
}

// shell runs lines of bash in the folder of the cases, and returns what they print.
func (b *bench) shell(lines string) (usage, []byte, error) {
	lines, err := b.expand(lines)
	if err != nil {
		return usage{}, nil, err
	}
	ctx, cancel := context.WithCancelCause(b.ctx)
	defer cancel(nil)
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", lines)
	command.Dir, command.Env, command.Stdout, command.Stderr = b.work, b.env, &stdout, &stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }

	// A child's peak starts at that of its parent, so ours goes back to what is in use.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return usage{}, nil, err
	}
	go b.watch(ctx, cancel, b.ballast)
	start := time.Now()
	err = command.Run()
	seconds := time.Since(start).Seconds()
	if ctx.Err() != nil {
		return usage{}, nil, context.Cause(ctx)
	}
	if err != nil {
		said := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return usage{}, nil, fmt.Errorf("%w: %s", err, strings.Join(said[max(len(said)-2, 0):], " "))
	}
	const block = 512
	u := command.ProcessState.SysUsage().(*syscall.Rusage)
	return usage{seconds, float64(u.Maxrss << 10), float64(u.Inblock * block), float64(u.Oublock * block), stderr.String()}, stdout.Bytes(), nil
}

// watch stops a command that fills the disk, or whose ballast is gone.
func (b *bench) watch(ctx context.Context, cancel context.CancelCauseFunc, held *ballast) {
	var gone <-chan struct{}
	if held != nil {
		gone = held.gone
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-gone:
			cancel(errors.New("the ballast was killed; raise --leave"))
		case <-time.After(100 * time.Millisecond):
			if diskFree(b.work) < diskReserve {
				cancel(fmt.Errorf("stopped, to leave %.0f GB of disk free", diskReserve/1e9))
			}
		}
	}
}

func diskFree(dir string) float64 {
	var fs syscall.Statfs_t
	_ = syscall.Statfs(dir, &fs) // a disk that does not answer counts as full
	return float64(fs.Bavail) * float64(fs.Bsize)
}
