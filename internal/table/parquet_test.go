package table

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"kith.example/kith.git/internal/fault"
)

func TestParquetTypes(t *testing.T) {
	type row struct {
		Big   uint64
		Small uint32
		Code  int32  `parquet:",dict"`
		Host  string `parquet:",dict"`
		Price int64  `parquet:",decimal(2:10)"`
		Maybe *int64
		List  []int32
		Day   int32 `parquet:",date"`
	}
	seven, path := int64(7), filepath.Join(t.TempDir(), "x")
	must(t, parquet.WriteFile(path, []row{{math.MaxUint64, math.MaxUint32, -3, "a b", 125, nil, []int32{1, 2}, 1}, {1, 2, 4, "#c", -1, &seven, nil, 0}}))
	lines, err := readAll(path, Dialect{})
	must(t, err)
	if lines[1] != "18446744073709551615|4294967295|-3|a b|125e-2||1970-01-02" || lines[2] != "1|2|4|#c|-1e-2|7|1970-01-01" {
		t.Errorf("got %v", lines)
	}
	data, _ := os.ReadFile(path)
	must(t, os.WriteFile(path, data[:len(data)-20], 0o600))
	if _, err := readAll(path, Dialect{}); err == nil || !strings.Contains(err.Error(), "Parquet data is") {
		t.Errorf("a truncated file gives %v", err)
	}
}

func TestParquetColumnsStayInStepAcrossPagesAndGroups(t *testing.T) {
	type row struct {
		Wide  int64
		Coded int64 `parquet:",dict"`
		Short int32
		Host  string
	}
	rows, path := make([]row, 5000), filepath.Join(t.TempDir(), "x")
	for i := range rows {
		rows[i] = row{int64(i-9) * 99_991, int64(i % 7), int32(i), fmt.Sprint("h", i*i)}
	}
	must(t, parquet.WriteFile(path, rows, parquet.PageBufferSize(1000), parquet.MaxRowsPerRowGroup(1500)))
	lines, err := readAll(path, Dialect{})
	must(t, err)
	for i, r := range rows {
		if want := fmt.Sprintf("%d|%d|%d|%s", r.Wide, r.Coded, r.Short, r.Host); lines[int64(i+1)] != want || len(lines) != len(rows) {
			t.Fatalf("row %d of %d is %q, want %q", i+1, len(lines), lines[int64(i+1)], want)
		}
	}
}

func TestAParquetPageBeyondTheBudgetIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x")
	must(t, parquet.WriteFile(path, []struct{ Text []byte }{{make([]byte, 40<<20)}}, parquet.Compression(&parquet.Snappy), parquet.SkipPageBounds("Text"), parquet.SkipPageStatistics("Text")))
	if _, err := readAll(path, Dialect{}); err == nil || !strings.Contains(err.Error(), "takes 40 MiB in all, and the limit is 32") {
		t.Errorf("got %v", err)
	}
}

func FuzzParquet(f *testing.F) {
	type row struct {
		N    int64
		Host string `parquet:",dict"`
		P    *float32
	}
	var seed bytes.Buffer
	must(f, parquet.Write(&seed, []row{{1, "a", nil}, {-2, "b", new(float32)}}))
	f.Add(seed.Bytes())
	f.Add([]byte("PAR1\x15")) // too short for a footer
	path := filepath.Join(f.TempDir(), "x")
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		if _, err := readAll(path, Dialect{}); err != nil && fault.KindOf(err) != fault.BadInput {
			t.Fatal(err)
		}
	})
}
