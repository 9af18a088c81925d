package pipeline

import (
	"cmp"
	"os"
	"path/filepath"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/safefile"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

// OutputOptions says where a table of nodes goes, and which nodes it has.
type OutputOptions struct {
	Path    string
	Nodes   []string       // files that list the nodes to keep
	Reading format.Options // of those files
	Top     int64          // keep only so many, the highest score first
}

// check refuses what would otherwise fail only once the work is done.
func (o OutputOptions) check() error {
	switch {
	case o.Path == "":
		return fault.Usage.Errorf("-o needs the file to write, or - for standard output")
	case o.Top < 0:
		return fault.Usage.Errorf("--top must be 1 or more")
	}
	return cmp.Or(checkTarget("-o", o.Path), spareInputs("-o", o.Path, o.Nodes))
}

// checkTarget refuses a path that no file can be written to.
func checkTarget(flag, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fault.Usage.Errorf("%s %s is a folder; name a file", flag, path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fault.Usage.Errorf("%s %s: there is no folder %s", flag, path, filepath.Dir(path))
	}
	if store.Owns(path) {
		return fault.Usage.Errorf("%s %s is among a store's own files; name a file outside them", flag, path)
	}
	return nil
}

// spareInputs refuses an output that would replace one of the files to be read.
func spareInputs(flag, output string, sources []string) error {
	for _, source := range sources {
		files, _ := table.Expand(source) // its reader reports a source that is missing
		if safefile.Replaces(output, files) {
			return fault.Usage.Errorf("%s %s would replace an input; name another file", flag, output)
		}
	}
	return nil
}
