package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAWebGraphIsStoredInUnderSevenTenthsOfAByteAnArc(t *testing.T) {
	data := os.Getenv("KITH_DATA")
	if data == "" {
		t.Skip("KITH_DATA does not name the data folder")
	}
	store := filepath.Join(t.TempDir(), "store")
	if out, err := exec.CommandContext(t.Context(), "kith", "ingest", "--store", store, "--edges", data+"/cnr-2000/cnr-2000").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var size int64
	err := filepath.Walk(store, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	})
	if perArc := float64(size) / 3_216_152; err != nil || perArc > 0.7 {
		t.Errorf("%.3f bytes an arc (%v)", perArc, err)
	}
}
