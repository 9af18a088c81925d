package main

import (
	"os"
	"testing"
)

// TestFormat1 uses a store that the first release wrote. Later releases may
// compute other bits, so its new labels are compared with those of a new store.
func TestFormat1(t *testing.T) {
	f := newFolder(t)
	check(t, os.CopyFS(f.dir, os.DirFS("testdata/format1")))
	f.run(`kith verify --store store
		kith export --store store -o - | cmp - arcs.tsv
		kith labels --store store -o - | cmp - kept.tsv

		sh load.sh new
		kith propagate --store new --method bp -o want.tsv
		kith propagate --store store --method bp -o - | cmp - want.tsv

		kith update --store store --remove inputs/edges.tsv --batch-id first
		kith export --store store -o - | cmp - arcs.tsv
		kith update --store store --remove inputs/added.tsv
		kith verify --store store
		test $(kith export --store store -o - | wc -l) -lt $(wc -l <arcs.tsv)`)
}
