// Package format turns users' files into batches of arcs, names, labels, priors
// and features.
//
// Each method of a Reader takes sources (files, globs, folders of parts, "-"),
// parses on every core, and calls emit from workers numbered below the budget's
// Threads, in no fixed order. A batch is reused once emit returns. Its names are
// normalised. The error for bad input is that of the first bad line.
package format

import (
	"context"
	"errors"

	"kith/internal/budget"
)

// Report says what one file held.
type Report struct {
	File     string   `json:"file"`
	Format   string   `json:"format"`
	Rows     int64    `json:"rows"`
	Comments int64    `json:"comments,omitempty"`
	Skipped  int64    `json:"skipped,omitempty"` // bad lines
	Checksum string   `json:"checksum"`          // XXH3 of the decoded content
	Notes    []string `json:"notes,omitempty"`   // what was guessed or left out
}

// Reader reads the files of one command, one call at a time.
type Reader struct{}

var errPending = errors.New("this reader is not written yet")

// NewReader checks the options.
func NewReader(Options, budget.Budget) (*Reader, error) { return &Reader{}, nil }

// Memory returns the bytes of b.Working() that a Reader needs while a call runs.
func Memory(b budget.Budget) int64 { return int64(b.Threads) * (12 << 20) }

// Close writes the rejects file, if lines were skipped.
func (r *Reader) Close() error { return nil }

// Arcs reads a graph.
func (r *Reader) Arcs(ctx context.Context, sources []string, emit func(worker int, batch *Arcs) error) ([]Report, error) {
	return nil, errPending
}

// Recrawled is Arcs, where a line with only a source gives a Lone node.
func (r *Reader) Recrawled(ctx context.Context, sources []string, emit func(worker int, batch *Arcs) error) ([]Report, error) {
	return nil, errPending
}

// Names reads ids and their names.
func (r *Reader) Names(ctx context.Context, sources []string, emit func(worker int, batch *Names) error) ([]Report, error) {
	return nil, errPending
}

// Nodes reads one node a line.
func (r *Reader) Nodes(ctx context.Context, sources []string, emit func(worker int, batch *Nodes) error) ([]Report, error) {
	return nil, errPending
}

// List reads a blocklist or an allowlist, whose entries all have one class.
func (r *Reader) List(ctx context.Context, class string, sources []string, emit func(worker int, batch *Labels) error) ([]Report, error) {
	return nil, errPending
}

// Labels reads checked labels, or the truth for eval.
func (r *Reader) Labels(ctx context.Context, sources []string, emit func(worker int, batch *Labels) error) ([]Report, error) {
	return nil, errPending
}

// Priors reads a classifier's opinions, or the predictions for eval.
func (r *Reader) Priors(ctx context.Context, sources []string, emit func(worker int, batch *Priors) error) ([]Report, error) {
	return nil, errPending
}

// Features reads feature tables.
func (r *Reader) Features(ctx context.Context, sources []string, emit func(worker int, batch *Features) error) ([]Report, error) {
	return nil, errPending
}

// ClassUse says which classes one input names.
type ClassUse struct {
	Input  string           `json:"input"`
	Counts map[string]int64 `json:"counts"` // rows by spelling, after --map-class
	// Closed says that the input lists every class there is, as p_CLASS columns do.
	Closed bool `json:"closed,omitempty"`
}

// Uses returns the ClassUse of each source read so far, in order.
func (r *Reader) Uses() []ClassUse { return nil }

// Classes is the settled set of classes.
type Classes struct {
	Names []string // sorted, each in its commonest spelling
}

// Classes settles the classes of all files read so far and of other inputs, such
// as those that a store keeps. It fails if they disagree.
func (r *Reader) Classes(others ...ClassUse) (*Classes, error) { return nil, errPending }

// Of returns the place in Names of a batch's Spelling, or -1 for NoLabel.
func (c *Classes) Of(s Spelling) int { return -1 }

// Index returns the place in Names of any spelling of a class, or -1.
func (c *Classes) Index(spelling string) int { return -1 }
