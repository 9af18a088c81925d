package ingest

import (
	"os"
	"path/filepath"
	"slices"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
)

// An arc takes from a few bits to 30 bytes on its way to the store, by the graph's
// locality and its names, and no size of a file tells which. So a job is refused
// at once only if it cannot fit at best, and otherwise by the rate of its first spills.

// freeDisk is a variable so that a test can have a small disk.
var freeDisk = budget.FreeDisk

// checkDisk refuses a graph whose files are too large for the disk even if its
// arcs compress as well as a web crawl's do.
func checkDisk(dir string, sources []string) error {
	var least int64
	for _, source := range sources {
		paths, _ := table.Expand(source) // the reader says what is wrong with a source
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				shrinks := int64(100) // at best, from the file to the store
				if slices.Contains([]string{".gz", ".zst", ".bz2", ".xz", ".parquet", ".graph"}, filepath.Ext(path)) {
					shrinks = 10
				}
				least += info.Size() / shrinks
			}
		}
	}
	free, err := freeDisk(dir)
	if err != nil || least <= free {
		return err
	}
	return fault.Failure.Errorf("these edges need at least %s of disk, and the store's has %s free", budget.Size(least), budget.Size(free))
}

const (
	// leastShare of the files must be read before their spills tell the rate.
	leastShare = 0.02
	// slack allows for later parts that spill less.
	slack = 1.2
)

// spilled returns the bytes that the job has spilled while reading.
func (r *graphReader) spilled() int64 {
	bytes := r.mentions.Disk() + r.spool.size()
	if r.g.direct != nil {
		bytes += r.g.direct.disk()
	}
	return bytes
}

// checkSpills refuses to read on if the rest of the files would fill the disk. A
// pipe has no size, and is read until it ends or the disk is full.
func (r *graphReader) checkSpills() error {
	share, written := progress.Share(r.ctx), float64(r.spilled()-r.spilledBefore)
	if share < leastShare || written <= 0 {
		return nil
	}
	free, err := freeDisk(r.budget.TempDir)
	if err != nil || written/share-written <= slack*float64(free) {
		return err
	}
	return fault.Failure.Errorf("reading --%s would spill about %s to %s, which has room for %s; free some, name a larger disk with --temp-dir, or raise --memory",
		r.g.flag, budget.Size(written/share), r.budget.TempDir, budget.Size(free+int64(written)))
}
