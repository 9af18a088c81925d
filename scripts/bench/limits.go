//go:build linux

package main

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"kith.example/kith.git/internal/parallel"
)

// A limit returns how long the machine takes for the part of a case that no program can avoid.
type limit func(b *bench, r *result) (seconds float64, what string, err error)

// traffic is the bytes that a round has to read and write, for each arc.
type traffic struct{ read, written float64 }

// messages is the traffic of messages of so many bits. Each end of an arc reads its
// position and a message, and writes one. A node, of which there is one for ten
// arcs, reads its prior and its belief, and writes the belief.
func messages(bits float64) traffic { return traffic{2*(2+bits/8) + 0.8, 2*bits/8 + 0.4} }

// pairs is the traffic of a round that reads both ends of each arc and sends no messages.
var pairs = messages(0)

func (t traffic) inMemory(b *bench, r *result) (float64, string, error) {
	return (t.read + t.written) / 2 * r.rows / b.memoryRate, "memory copy", nil
}

func (t traffic) onDisk(b *bench, r *result) (float64, string, error) {
	seconds, err := directCopy(b.work, t.read*r.rows, t.written*r.rows)
	return seconds, "direct copy", err
}

// writing is the limit of a command that only has to move its bytes to and from the device.
func writing(b *bench, r *result) (float64, string, error) {
	return (r.read + r.written) / b.diskRate, "disk", nil
}

// reading is the limit of a command that reads some files: one core reads and decompresses them.
func reading(pattern string) limit {
	return func(b *bench, _ *result) (float64, string, error) {
		paths, err := b.files(pattern)
		start, what := time.Now(), "reading"
		for i := 0; i < len(paths) && err == nil; i++ {
			open := decoders[filepath.Ext(paths[i])]
			if open != nil {
				what = "decompression"
			}
			err = drain(paths[i], open)
		}
		return time.Since(start).Seconds(), what, err
	}
}

type decoder func(io.Reader) (io.Reader, error)

var decoders = map[string]decoder{
	".gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	".bz2": func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	".xz":  func(r io.Reader) (io.Reader, error) { return xz.NewReader(bufio.NewReader(r)) },
}

func drain(path string, open decoder) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text := io.Reader(file)
	if open != nil {
		if text, err = open(text); err != nil {
			return err
		}
	}
	for buffer := make([]byte, 256<<10); err == nil; {
		_, err = text.Read(buffer)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// memoryRate is the bytes that all cores together copy in a second.
func memoryRate() float64 {
	cores := runtime.NumCPU()
	size := 512 << 20 / cores
	from, to, best := bytes.Repeat([]byte{1}, cores*size), make([]byte, cores*size), math.Inf(1)
	for range 4 {
		start := time.Now()
		_ = parallel.Each(context.Background(), cores, cores, func(_, i int) error {
			copy(to[i*size:][:size], from[i*size:])
			return nil
		})
		best = min(best, time.Since(start).Seconds())
	}
	return float64(len(to)) / best
}

// directCopy times reading and writing so many bytes past the kernel's cache, with
// several large requests under way. It goes round a file of at most 2 GiB.
func directCopy(dir string, read, written float64) (seconds float64, err error) {
	const block, workers, maxBlocks = 4 << 20, 8, 512
	file, err := os.OpenFile(filepath.Join(dir, "direct"), os.O_RDWR|os.O_CREATE|syscall.O_DIRECT, 0o666)
	if err != nil {
		return 0, fmt.Errorf("%w; --dir has to be on a disk that allows direct I/O", err)
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	buffers, err := allocate(workers * block)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, syscall.Munmap(buffers)) }()
	_, _ = rand.NewChaCha8([32]byte{}).Read(buffers) // a device may skip zeros

	blocks := int(math.Ceil((read + written) / block))
	span := min(blocks, maxBlocks)
	pass := func(blocks int, writeShare float64) error {
		err := parallel.Each(context.Background(), workers, blocks, func(worker, i int) (err error) {
			buffer, at := buffers[worker*block:][:block], int64(i%span)*block
			if int(float64(i+1)*writeShare) > int(float64(i)*writeShare) {
				_, err = file.WriteAt(buffer, at)
			} else {
				_, err = file.ReadAt(buffer, at)
			}
			return err
		})
		return errors.Join(err, file.Sync())
	}
	if err := pass(span, 1); err != nil {
		return 0, err
	}
	start := time.Now()
	err = pass(blocks, written/(read+written))
	return time.Since(start).Seconds(), err
}
