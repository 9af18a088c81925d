package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// manualShell comes before the commands of a page. Any command that fails ends
// the page, in a pipe too, unless it was only cut short by a reader such as head.
// The test binary stands in for what go would build, and the packages of other go
// commands must exist.
const manualShell = `set -o pipefail
trap 'code=$?; [ $code = 141 ] || { echo "exit code $code from: $BASH_COMMAND"; exit $code; }' ERR
go() {
	if [ "$1 $2" = "run ./cmd/kith" ]; then kith "${@:3}"; else command go list -C "$ROOT" "${@: -1}"; fi
}
`

var (
	shellBlock = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```$")
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	return append(pages, "../../README.md")
}

// TestManual runs the sh blocks of each page in order, as from the repository's root.
func TestManual(t *testing.T) {
	root, err := filepath.Abs("../..")
	check(t, err)
	for _, page := range manualPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			check(t, err)
			var commands strings.Builder
			for _, block := range shellBlock.FindAllSubmatch(text, -1) {
				commands.Write(block[1])
			}
			shell := exec.Command("bash", "-c", manualShell+commands.String())
			shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "ROOT="+root)
			for _, folder := range []string{"examples", "scripts"} {
				check(t, os.CopyFS(filepath.Join(shell.Dir, folder), os.DirFS(filepath.Join(root, folder))))
			}
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestLinksOfTheManual(t *testing.T) {
	for _, page := range manualPages(t) {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("a link in %s leads nowhere: %v", filepath.Base(page), err)
			}
		}
	}
}
