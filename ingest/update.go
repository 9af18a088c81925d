package ingest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/store"
)

// Changes is what Update applies, in the order of its fields, and then the rows of Options.
type Changes struct {
	DropNodes []string // these nodes go, with their edges and rows
	Recrawled []string // these arcs replace the out-links of their sources
	Remove    []string // these arcs go, whatever their weight
	Add       []string
	Options
	// BatchID, if not empty, is skipped when it comes again. Without one, a batch
	// is skipped if its files are those of the update before.
	BatchID string
}

// updater is a job that changes some arcs and rows.
type updater struct {
	*job
	changes                   Changes
	recrawled, removed, added *graph
	lostEdges                 bool
	linked                    marks // the nodes of the first window that still have a link; nil unless patching found them
}

var errRepeat = errors.New("the batch has been applied")

// Update applies a crawler's changes to a store, as one transaction.
func Update(ctx context.Context, b budget.Budget, s *store.Store, c Changes) (*Summary, error) {
	if len(slices.Concat(c.DropNodes, c.Recrawled, c.Remove, c.Add, c.Labels, c.Priors, c.Features)) == 0 {
		return nil, fault.Usage.Errorf("nothing to apply; give --add, --recrawled or another change")
	}
	tx := s.Begin(ctx)
	defer tx.Abort()
	u := &updater{job: newJob(ctx, b, tx, s.Snapshot(), new(Summary)), changes: c}
	defer u.close()
	u.options, u.updating = c.Options, true
	err := steps(
		u.checkBatchID, u.read, u.number, u.patch, u.unlink,
		u.lend, u.checkJoins, u.assume, u.leaveOutAnswers, u.pruneClasses, u.compact, u.commit,
	)
	if errors.Is(err, errRepeat) {
		u.summary.Skipped = true
		u.summary.count(u.old, nil)
	} else if err != nil {
		return nil, err
	}
	return u.summary, nil
}

func (u *updater) checkBatchID() error {
	switch id := u.changes.BatchID; {
	case id == "":
	case u.old.HasBatch(id):
		return errRepeat
	default:
		u.tx.AddBatch(id)
	}
	return nil
}

// checkRepeat knows a batch by what its files hold, whatever they are called.
func (u *updater) checkRepeat() error {
	var files []string
	for _, file := range u.files {
		files = append(files, file.Input+" "+file.Checksum)
	}
	slices.Sort(files)
	reading := u.options.Reading
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, files, reading.Names, reading.Undirected, reading.Columns, reading.Positive)))
	if u.changes.BatchID == "" && digest == noteOf[string](u.old, lastBatchNote) {
		return errRepeat
	}
	setNote(u.tx, lastBatchNote, digest)
	return nil
}

func (u *updater) read() error {
	u.recrawled, u.removed, u.added = newGraph("recrawled", byLinks, 0), newGraph("remove", 0, 0), newGraph("add", byLinks, byLinksFile)
	u.recrawled.lone.role, u.removed.tagged = asRecrawled, true
	var recrawled []ArcSource
	if files := u.changes.Recrawled; len(files) > 0 {
		recrawled = append(recrawled, func(ctx context.Context, r *format.Reader, emit func(int, *format.Arcs) error) ([]format.Report, error) {
			return r.Recrawled(ctx, files, emit)
		})
	}
	return u.reading(
		u.readDropped,
		func() error { return u.readGraph(u.recrawled, recrawled) },
		func() error { return u.readGraph(u.removed, arcFiles(u.changes.Remove)) },
		func() error { return u.readGraph(u.added, arcFiles(u.changes.Add)) },
		func() error { return u.readRows(nil) },
		u.checkRepeat, u.settleClasses,
	)
}

func (u *updater) readDropped() error {
	if len(u.changes.DropNodes) == 0 {
		return nil
	}
	first := len(u.sources)
	reports, err := u.reader.Nodes(u.ctx, u.changes.DropNodes, func(worker int, b *format.Nodes) error {
		return u.mentionRows(worker, first, &b.Origin, &b.Nodes, nil)
	})
	u.addFiles("drop-nodes", reports, source{role: asDropped})
	return err
}
