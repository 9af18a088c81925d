// Package safefile writes files that appear whole or not at all.
//
// The bytes go to a draft, .NAME.kith-draft, beside the target. Commit syncs the
// draft, renames it over the target and syncs the folder. A writer holds a lock
// on its draft, so the next writer of the same target can tell what a killed
// process left behind, and removes it. A symbolic link is followed and kept.
// "-", pipes and devices cannot be replaced and are written in place.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/fault"
)

const (
	draftSuffix = ".kith-draft"
	maxDraftLen = 200 // of the target's name, so that the draft's fits in 255 bytes
	maxLinks    = 40
)

// File is a file being written.
type File struct {
	// KeepCached suits a file that is about to be read. Otherwise only the tail of a long one
	// stays in the kernel's cache, so that it displaces nothing and Commit has little to wait for.
	KeepCached bool

	file          *os.File
	path          string // as the user gave it
	target        string // what the draft replaces; empty when writing in place
	closed        bool
	size, retired int64 // the bytes written, and those of them that have left the cache
}

// Create starts a file. Nothing changes at path before Commit. Callers defer Discard.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *File) open() error {
	switch f.path {
	case "-", "/dev/stdout":
		f.file = os.Stdout
		return nil
	case "/dev/stderr":
		f.file = os.Stderr
		return nil
	}
	old, err := os.Stat(f.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && old.IsDir(), strings.HasSuffix(f.path, "/"):
		return fault.Usage.Errorf("it is a folder; name a file")
	case err == nil && (!old.Mode().IsRegular() || strings.HasPrefix(f.path, "/dev/fd/")):
		f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	if f.target, err = followLinks(f.path); err != nil {
		return err
	}
	dir, base := filepath.Split(f.target)
	if f.file, err = claim(dir + "." + base[:min(len(base), maxDraftLen)] + draftSuffix); err != nil {
		return err
	}
	if old != nil {
		_ = f.file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return nil
}

// followLinks differs from filepath.EvalSymlinks in that the last link may dangle.
func followLinks(path string) (string, error) {
	for range maxLinks {
		if info, _ := os.Lstat(path); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		to, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(to) {
			dir, _ := filepath.Split(path)
			to = dir + to
		}
		path = to
	}
	return "", unix.ELOOP
}

// claim creates and locks a draft. Only the holder of a draft's lock renames or removes it.
func claim(draft string) (*os.File, error) {
	for {
		file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		fresh := err == nil
		if errors.Is(err, fs.ErrExist) {
			if file, err = os.OpenFile(draft, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0); errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			_ = file.Close()
			return nil, fault.Busy.Errorf("another job is writing it")
		}
		held, err := file.Stat()
		if named, _ := os.Lstat(draft); err == nil && named != nil && os.SameFile(held, named) {
			if fresh {
				return file, nil
			}
			err = os.Remove(draft)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
}

func (f *File) Write(p []byte) (int, error) {
	const step, tail = 8 << 20, 48 << 20
	n, err := f.file.Write(p)
	for f.size += int64(n); err == nil && f.target != "" && !f.KeepCached && f.size >= f.retired+tail; f.retired += step {
		err = retire(f.file, f.retired, step)
	}
	return n, f.explain(err)
}

// Commit makes the file durable and puts it in place.
func (f *File) Commit() error {
	defer f.Discard()
	if f.target == "" {
		return nil
	}
	if err := f.file.Sync(); err != nil {
		return f.explain(err)
	}
	if err := os.Rename(f.file.Name(), f.target); err != nil {
		return f.explain(err)
	}
	dir, _ := filepath.Split(f.target)
	f.target = ""
	return f.explain(SyncDir(dir + "."))
}

// Discard drops what was written, unless it was committed.
func (f *File) Discard() {
	if f.closed || f.file == os.Stdout || f.file == os.Stderr {
		return
	}
	f.closed = true
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
	_ = f.file.Close()
}

// explain names the user's path, and not the draft's.
func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

// WriteFile replaces the file at path with data.
func WriteFile(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// Replaces reports whether writing path would replace one of some files, under whatever name.
func Replaces(path string, files []string) bool {
	target, err := os.Stat(path)
	return err == nil && target.Mode().IsRegular() && slices.ContainsFunc(files, func(file string) bool {
		other, err := os.Stat(file)
		return err == nil && os.SameFile(target, other)
	})
}

// SyncDir makes the entries of a folder durable, where its file system can.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	return nil
}
