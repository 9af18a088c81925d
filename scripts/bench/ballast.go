//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// ballast is a process that holds memory, so that the kernel cannot cache a graph.
type ballast struct {
	leash io.Closer // its standard input, so that it never outlives bench
	gone  chan struct{}
}

func startBallast(leave float64) (*ballast, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, "--leave", fmt.Sprint(leave), "ballast")
	command.Stderr = os.Stderr
	leash, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	b := &ballast{leash, make(chan struct{})}
	_, err = ready.Read(make([]byte, 1))
	go func() {
		_ = command.Wait() // watch reports an early end
		close(b.gone)
	}()
	if err != nil {
		return nil, fmt.Errorf("the ballast did not start: %w", err)
	}
	return b, nil
}

func (b *ballast) stop() {
	_ = b.leash.Close()
	<-b.gone
}

// holdMemory is the ballast process. It leaves so many GiB available, prints a
// line, and waits for the end of its input.
func holdMemory(leave float64) error {
	if err := os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0); err != nil {
		return err
	}
	const step = 64 << 20
	for memoryAvailable() > leave*(1<<30)+step/2 {
		if _, err := allocate(step); err != nil {
			return err
		}
	}
	fmt.Println()
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// allocate returns memory that is resident and starts on a page.
func allocate(size int) ([]byte, error) {
	return syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_POPULATE)
}

// memoryAvailable is in bytes, and 0 if the kernel does not say.
func memoryAvailable() float64 {
	text, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(text), "MemAvailable:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024
}
