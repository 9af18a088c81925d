//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestCasesAreDistinctAndTheirInputsAreMade(t *testing.T) {
	for _, all := range [][]section{sections(), scaleSections()} {
		var cases []benchmark
		names, files := map[string]int{}, map[string]int{}
		for _, s := range all {
			cases = slices.Concat(cases, s.cases)
		}
		for _, c := range cases {
			names[c.name]++
			files[c.makes]++
		}
		for _, c := range cases {
			if c.name != "" && names[c.name] > 1 || c.makes != "" && files[c.makes] > 1 {
				t.Errorf("two cases are named %q, or make %q", c.name, c.makes)
			}
			for _, text := range placeholder.FindAllString(c.setup+c.run+c.rows, -1) {
				text = strings.Trim(text, "{}")
				if _, err := strconv.ParseFloat(text, 64); err != nil && files[text] == 0 {
					t.Errorf("no case makes %s, for %q", text, c.run)
				}
			}
		}
	}
}

func TestInputsAreMadeOnceAndFailuresStayInTheirRows(t *testing.T) {
	b := &bench{options: options{shrink: 4, tries: 2}, ctx: t.Context(), work: t.TempDir(), y: 1, results: map[string]*result{}, made: map[string]error{}}
	if diskFree(b.work) < diskReserve {
		t.Skip("the disk has less room than bench leaves free")
	}
	cases := []benchmark{
		input("size", "echo {1e3} >> log; touch size"),
		input("broken", "echo no room >&2; false | cat"),
		job("orphan", "cat {broken}", "", nil),
		job("plain", "cat {size}", "{1e3}", nil, inY(1e6), inY(0)),
		round("rounds", "cat {size}; echo >> log", pairs),
	}
	b.sections, b.memoryRate = []section{{cases: cases}}, 1
	for i, part := range []string{"broken is missing: exit status 1: no room | **failed**", "| yes; **no** |", "memory copy"} {
		if row := b.row(cases[2+i], b.result(cases[2+i].name)); !strings.Contains(row, part) {
			t.Errorf("the row %s lacks %q", row, part)
		}
	}
	log, err := os.ReadFile(filepath.Join(b.work, "log"))
	if want := "250\n" + strings.Repeat("--rounds 5 --tolerance 0\n--rounds 85 --tolerance 0\n", 2); err != nil || string(log) != want {
		t.Errorf("the commands were %q (%v), want %q", log, err, want)
	}
}
