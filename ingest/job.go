package ingest

import (
	"context"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/extsort"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/store"
)

// job is one pass of the four steps over a transaction.
//
// Its memory comes in eighths. While it reads, mentions take two, the bitmap of
// numbers and its drafts two, and arcs and the dictionary four; without numbers the
// dictionary has six. The slots take one once the dictionary is gone.
type job struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	budget  budget.Budget
	eighth  int64 // of the memory
	tx      *store.Tx
	old     *store.Snapshot // the store before the job
	reader  *format.Reader
	options Options
	summary *Summary

	// replaced holds the inputs that the job replaces whole.
	replaced store.Inputs
	// renumber says that all nodes get new ids, and updating that rows overwrite rows.
	renumber, updating bool
	// lostPriors says that priors went with their class. Only renumbering finds the
	// nodes that nothing else names.
	lostPriors bool

	sources  []*source
	files    []*File
	scribes  []scribe // by worker
	mentions *extsort.Records
	spool    spool
	slots    slots
	links    *graph // nil unless the job replaces the links
	numbered numbered
	ids      int64    // how many there are, once the nodes are numbered
	oldSlot  uint64   // the slot of the old store's id 0
	carried  []string // the layers that are kept and have to be renumbered

	classes  *format.Classes // nil if the job leaves them as they are
	features featureTables
	lists    []listFile
	newLists []*File                  // by the place in lists, if the job read them
	strays   *extsort.Records         // labels outside the graph, which a www twin may borrow
	cuts     *extsort.Numbers[uint64] // nodes that lose their links; see cut

	closers []func()
}

func newJob(ctx context.Context, b budget.Budget, tx *store.Tx, old *store.Snapshot, summary *Summary) *job {
	ctx, fail := context.WithCancelCause(ctx)
	j := &job{
		ctx: ctx, fail: fail, budget: b, eighth: (b.Working() - format.Memory(b)) / 8, tx: tx, old: old, summary: summary,
		scribes: make([]scribe, b.Threads), lists: noteOf[[]listFile](old, listsNote),
	}
	j.spool.budget, j.slots.budget = b, b
	j.closers = append(j.closers, j.spool.close, j.slots.close)
	j.mentions, j.strays = j.newRecords(2*j.eighth), j.newRecords(j.eighth/4)
	j.slots.filled, j.cuts = newNumbers[extsort.Pair](j, j.eighth), newNumbers[uint64](j, j.eighth/2)
	return j
}

// newRecords returns a sorter that is closed with the job at the latest.
func (j *job) newRecords(memory int64) *extsort.Records {
	s := extsort.NewRecords(j.ctx, j.budget, memory)
	j.closers = append(j.closers, s.Close)
	return s
}

// newNumbers returns a sorter that is closed with the job at the latest.
func newNumbers[T extsort.Item](j *job, memory int64) *extsort.Numbers[T] {
	s := extsort.NewNumbers[T](j.ctx, j.budget, memory)
	j.closers = append(j.closers, s.Close)
	return s
}

func (j *job) close() {
	j.fail(nil)
	for _, release := range j.closers {
		release()
	}
}

// steps runs functions until one fails.
func steps(each ...func() error) error {
	for _, step := range each {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// together runs functions at the same time. The first to fail stops the job.
func (j *job) together(each ...func() error) error {
	_ = parallel.Each(j.ctx, j.budget.Threads, len(each), func(_, i int) error {
		if err := each[i](); err != nil {
			j.fail(err)
		}
		return nil
	})
	return context.Cause(j.ctx)
}

// compact numbers the nodes afresh once many ids are dead or out of order.
func (j *job) compact() error {
	now, err := j.tx.Snapshot()
	if err != nil || j.renumber {
		return err
	}
	// Nodes that have lent their labels stay dead, however often they are renumbered.
	futile := now.InOrder() && now.Counts().Nodes >= j.old.Counts().Nodes
	if due := j.lostPriors || now.Crowded() && !futile; !due {
		return nil
	}
	j.summary.Compacted = true
	c := newJob(j.ctx, j.budget, j.tx, now, new(Summary))
	defer c.close()
	c.renumber = true
	return steps(c.carry, c.number, c.carryLayers, c.lend, c.assume, func() error { return c.coCite(noteOf[int](now, coCitationNote)) })
}

// commit checks the result and makes it durable.
func (j *job) commit() error {
	now, err := j.tx.Snapshot()
	if err != nil {
		return err
	}
	j.summary.count(now, j.files)
	setNote(j.tx, filesNote, j.files)
	if err := j.checkShrinking(now); err != nil {
		return err
	}
	if approve := j.options.Approve; approve != nil {
		if err := approve(now); err != nil {
			return err
		}
	}
	return j.tx.Commit()
}
