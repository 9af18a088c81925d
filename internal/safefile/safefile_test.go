package safefile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/safefile"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "labels.tsv")
	fmt.Println(safefile.WriteFile(path, []byte("old")))

	f, _ := safefile.Create(path)
	fmt.Fprint(f, "half of the new")
	f.Discard()
	text, _ := os.ReadFile(path)
	fmt.Println(string(text))
	// Output:
	// <nil>
	// old
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheDraftOfAKilledJobIsCleared(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, ".out.kith-draft"), []byte("left behind"), 0o600))
	must(t, safefile.WriteFile(filepath.Join(dir, "out"), []byte("new")))
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(filepath.Join(dir, "out")); len(entries) != 1 || string(text) != "new" {
		t.Errorf("the folder has %v and the file %q", entries, text)
	}
}

func TestASecondWriterIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	first, err := safefile.Create(path)
	must(t, err)
	if _, err := safefile.Create(path); fault.KindOf(err) != fault.Busy {
		t.Errorf("got %v", err)
	}
	must(t, first.Commit())
}

func TestLinksAndModesAreKept(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.Symlink("target", link))
	must(t, safefile.WriteFile(link, []byte("one")))
	must(t, os.Chmod(target, 0o640))
	must(t, safefile.WriteFile(link, []byte("two")))
	info, err := os.Stat(target)
	must(t, err)
	to, _ := os.Readlink(link)
	if text, _ := os.ReadFile(target); to != "target" || string(text) != "two" || info.Mode().Perm() != 0o640 {
		t.Errorf("the link goes to %q, which has %q and mode %v", to, text, info.Mode())
	}
}

func TestAPipeIsWrittenInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, unix.Mkfifo(path, 0o600))
	read := make(chan []byte)
	go func() {
		text, _ := os.ReadFile(path)
		read <- text
	}()
	must(t, safefile.WriteFile(path, []byte("through")))
	if text := <-read; string(text) != "through" {
		t.Errorf("got %q", text)
	}
}

func TestAFolderIsNoTarget(t *testing.T) {
	if _, err := safefile.Create(t.TempDir()); fault.KindOf(err) != fault.Usage {
		t.Errorf("got %v", err)
	}
}

func TestLongFileIsWhole(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "long"), bytes.Repeat([]byte("0123456"), 10<<20)
	if err := safefile.WriteFile(path, want); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d bytes came back as %d: %v", len(want), len(got), err)
	}
}
