package ingest

import (
	"fmt"
	"strings"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/store"
)

// Totals counts what a store holds.
type Totals struct {
	Nodes    int64 `json:"nodes"`
	Arcs     int64 `json:"arcs"` // distinct, loops included
	Loops    int64 `json:"loops"`
	Labels   int64 `json:"labels"`
	Assumed  int64 `json:"assumed"`
	Priors   int64 `json:"priors"`
	Features int   `json:"features"` // columns
}

// TotalsOf counts what a store holds.
func TotalsOf(s *store.Snapshot) Totals {
	c, schema := s.Counts(), s.Schema()
	return Totals{
		Nodes: c.Nodes, Arcs: c.Arcs, Loops: c.Loops, Labels: sum(c.Given), Assumed: sum(c.Assumed),
		Priors: sum(c.HardPriors) + c.SoftPriors, Features: len(schema.Dense) + schema.Sparse,
	}
}

// FilesOf returns the files that the last ingest or update of a store read.
func FilesOf(s *store.Snapshot) []*File { return append([]*File{}, noteOf[[]*File](s, filesNote)...) }

// Summary describes the store after a job, and what the job read.
type Summary struct {
	Totals
	Classes []string `json:"classes"`
	Files   []*File  `json:"files"`

	Repeated    int64    `json:"repeated_arcs,omitempty"`    // rows that added their weight to an earlier one's
	BothWays    int64    `json:"listed_both_ways,omitempty"` // undirected edges
	SharedNames int64    `json:"shared_names,omitempty"`     // ids whose name another id has
	Twins       int64    `json:"twins,omitempty"`            // labels that went to a www twin
	Ties        int64    `json:"list_ties,omitempty"`        // nodes on which lists disagree
	LeftOut     []string `json:"left_out,omitempty"`         // feature columns that hold the answer
	ArcsAdded   int64    `json:"arcs_added,omitempty"`
	ArcsRemoved int64    `json:"arcs_removed,omitempty"`
	Compacted   bool     `json:"compacted,omitempty"`
	Skipped     bool     `json:"skipped,omitempty"` // the batch had been applied
	Notes       []string `json:"notes,omitempty"`

	hasGraph bool
}

// File says what one file held.
type File struct {
	Input string `json:"input"` // its flag
	format.Report
	// Matched counts the rows whose node is in the graph, the entries that cover a
	// node, or the arcs to remove that were there.
	Matched int64 `json:"matched"`
}

func sum(counts []int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (s *Summary) count(now *store.Snapshot, files []*File) {
	s.Totals, s.Classes, s.Files = TotalsOf(now), append([]string{}, now.Classes()...), append([]*File{}, files...)
}

func (s *Summary) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// mostListed is how many files of one input are listed one by one.
const mostListed = 5

func (s *Summary) String() string {
	var text strings.Builder
	if s.Skipped {
		text.WriteString("skipped: this batch has been applied already\n")
	}
	text.WriteString(s.fileTable())
	for _, remark := range []struct {
		count int64
		what  string
	}{
		{s.ArcsAdded, "arcs added"},
		{s.ArcsRemoved, "arcs removed"},
		{s.Repeated, "repeated arcs, whose weights were added"},
		{s.BothWays, "undirected edges listed both ways, each kept once"},
		{s.SharedNames, "ids merged with another of the same name"},
		{s.Twins, "labels that went to a www twin"},
		{s.Ties, "nodes left unlabelled by a tie between lists"},
	} {
		if remark.count > 0 {
			fmt.Fprintf(&text, "%s: %d\n", remark.what, remark.count)
		}
	}
	for _, column := range s.LeftOut {
		fmt.Fprintf(&text, "left out the column %q, which gives the labels away; --keep-column keeps it\n", column)
	}
	for _, note := range s.Notes {
		fmt.Fprintln(&text, note)
	}
	if s.Compacted {
		text.WriteString("compacted the store\n")
	}
	fmt.Fprintf(&text, "%d nodes, %d arcs (%d loops), %d labels, %d assumed, %d priors, %d features", s.Nodes, s.Arcs, s.Loops, s.Labels, s.Assumed, s.Priors, s.Features)
	if len(s.Classes) > 0 {
		fmt.Fprintf(&text, "; classes %s", strings.Join(s.Classes, ", "))
	}
	return text.String() + "\n"
}

func (s *Summary) fileTable() string {
	w := table.NewAligned()
	for files := s.Files; len(files) > 0; {
		total, n := File{Input: files[0].Input}, 0
		for ; n < len(files) && files[n].Input == total.Input; n++ {
			total.Rows, total.Matched, total.Skipped = total.Rows+files[n].Rows, total.Matched+files[n].Matched, total.Skipped+files[n].Skipped
		}
		listed := files[:n]
		if n > mostListed {
			total.File, total.Notes = fmt.Sprintf("%d files", n), files[0].Notes
			listed = []*File{&total}
		}
		for _, f := range listed {
			fmt.Fprintf(w, "%s\t%s\t%d rows, %d matched", f.Input, f.File, f.Rows, f.Matched)
			if f.Skipped > 0 {
				fmt.Fprintf(w, ", %d bad lines skipped", f.Skipped)
			}
			fmt.Fprintln(w, strings.Join(append([]string{""}, f.Notes...), "; "))
		}
		files = files[n:]
	}
	return w.String()
}

// oneIf turns a condition into a count.
func oneIf(is bool) int64 {
	if is {
		return 1
	}
	return 0
}
