package table

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kith.example/kith.git/internal/fault"
)

// Stdin is the source that stands for standard input.
const Stdin = "-"

// Expand returns the files of a source: a file, a glob, a folder of parts at any
// depth, or Stdin. A name that exists is never taken for a glob.
func Expand(source string) ([]string, error) {
	if source == Stdin {
		return []string{source}, nil
	}
	info, err := os.Stat(source)
	if err == nil && !info.IsDir() {
		return []string{source}, nil
	}
	paths := []string{source}
	if err != nil {
		if !strings.ContainsAny(source, "*?[") {
			return nil, cannotOpen(source, err)
		}
		if paths, err = filepath.Glob(source); err != nil {
			return nil, fault.At(source, 0, "no such file, and not a valid pattern")
		}
	}
	var files []string
	for _, path := range paths {
		if path == source || isPart(filepath.Base(path)) {
			if files, err = appendParts(files, path, 0); err != nil {
				return nil, err
			}
		}
	}
	if len(files) == 0 {
		return nil, fault.At(source, 0, "no data files are there")
	}
	return files, nil
}

// maxDepth stops a symbolic link from leading round in a circle.
const maxDepth = 16

func appendParts(files []string, path string, depth int) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, cannotOpen(path, err)
	case !info.IsDir():
		return append(files, path), nil
	case depth == maxDepth:
		return nil, fault.At(path, 0, "folders are nested more than %d deep", maxDepth)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, cannotOpen(path, err)
	}
	for _, entry := range entries {
		if isPart(entry.Name()) {
			if files, err = appendParts(files, filepath.Join(path, entry.Name()), depth+1); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// isPart is false for what Hadoop, editors, desktops and WebGraph leave beside data.
func isPart(base string) bool {
	base = strings.ToLower(base)
	switch filepath.Ext(base) {
	case ".crc", ".md5", ".sha256", ".properties", ".offsets", ".obl":
		return false
	}
	stem, _, _ := strings.Cut(base, ".")
	return stem != "" && stem[0] != '_' && stem != "readme" && stem != "license" &&
		base != "thumbs.db" && base != "desktop.ini" && !strings.HasSuffix(base, "~") && !strings.HasSuffix(base, "_$folder$")
}

func cannotOpen(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fault.At(path, 0, "%w", err)
}
