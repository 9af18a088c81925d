package format

import (
	"fmt"
	"strings"
	"testing"

	"kith.example/kith.git/internal/table"
)

func TestLIBSVMRowHasALimit(t *testing.T) {
	var pairs []byte
	for i := range table.MaxColumns {
		pairs = fmt.Appendf(pairs, "%d:1 ", i+1)
	}
	var b Features
	if err := b.addPairs(pairs, nil); err != nil {
		t.Errorf("a row at the limit gives %v", err)
	}
	if err := b.addPairs(append(pairs, "999999:1"...), nil); err == nil || !strings.Contains(err.Error(), "limit of 131072 values") {
		t.Errorf("a row past the limit gives %v", err)
	}
}
