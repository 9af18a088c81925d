package format

import (
	"strings"
	"testing"
)

// The files hold a few invented rows, as Spark 4.1 and DuckDB 1.5 wrote them.
func TestParquetOfOtherWriters(t *testing.T) {
	for _, c := range []struct{ kind, path, want string }{
		{"edges", "spark-edges", "1>9007199254740993*2.5 2>1 3>1"}, // with INT96 times, a null weight and an empty part
		{"priors", "spark-priors.zstd.parquet", "1,normal:0.25,spam:0.75 NA,normal:1,spam:0"},
		{"edges", "duckdb-edges.parquet", "18446744073709551615>a b*2.5 7>#c"},
		{"features", "duckdb-features.parquet", "1,ok:1,x:NaN,tld=uk 2,ok:0,x:0.5,tld=com"},
	} {
		if got, err := newListing(t, Options{}, 2).list(c.kind, "testdata/"+c.path); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.path, got, err, c.want)
		}
	}
	if _, err := newListing(t, Options{}, 1).list("edges", "testdata/duckdb-lists.parquet"); err == nil || !strings.Contains(err.Error(), `"dst" holds lists`) {
		t.Errorf("lists of targets give %v", err)
	}
}
