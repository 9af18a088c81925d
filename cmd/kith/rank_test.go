package main

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestPageRankAgreesWithGraphalytics(t *testing.T) {
	data := os.Getenv("KITH_DATA")
	if data == "" {
		t.Skip("KITH_DATA does not name the data folder")
	}
	scoresIn := func(table string) map[string]float64 {
		scores, cells := map[string]float64{}, strings.Fields(table)
		for ; len(cells) > 0; cells = cells[2:] {
			score, err := strconv.ParseFloat(cells[1], 64)
			check(t, err)
			scores[cells[0]] = score
		}
		return scores
	}
	expected, err := os.ReadFile(filepath.Join(data, "ldbc-pagerank", "dir-output"))
	check(t, err)
	want, got := scoresIn(string(expected)), scoresIn(newFolder(t).run(`
		kith ingest --store s --format adjacency --edges "$KITH_DATA/ldbc-pagerank/dir-input"
		kith rank --store s -o - | tail -n +2`))
	var worst float64
	for node, score := range want {
		worst = max(worst, math.Abs(got[node]/score-1))
	}
	if t.Logf("the largest relative error is %.1e", worst); len(got) != len(want) || !(worst <= 1e-4) {
		t.Errorf("%d scores do not match the %d expected", len(got), len(want))
	}
}
