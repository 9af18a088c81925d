package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// WalkOptions are the settings that all ranks share.
type WalkOptions struct {
	Damping, Tolerance float64
	Rounds             int // at most; zero leaves that to the tolerance
	Weighted           bool
}

func (o WalkOptions) check() error {
	switch {
	case !(o.Damping >= 0 && o.Damping < 1):
		return fault.Usage.Errorf("--damping is the chance of following a link; give at least 0 and less than 1, such as 0.85")
	case !(o.Tolerance >= 0 && o.Tolerance < 1):
		return fault.Usage.Errorf("--tolerance must be at least 0 and less than 1")
	case o.Rounds < 0:
		return fault.Usage.Errorf("--rounds must be 1 or more")
	}
	return nil
}

// RankOptions says which rank to compute, and what to write.
type RankOptions struct {
	WalkOptions
	Method   string
	Truncate int
	Seeds    []string // files; without them the labels give the seeds
	Output   OutputOptions
}

// RankSummary is what rank did.
type RankSummary struct {
	Method    string `json:"method"`
	Nodes     int64  `json:"nodes"`
	Seeds     int64  `json:"seeds"`
	Rounds    int    `json:"rounds"`
	Converged bool   `json:"converged"`
	Output    string `json:"output"`
	Written   int64  `json:"rows_written"`
}

func (s RankSummary) String() string {
	stop := "the last round"
	if s.Converged {
		stop = "converged"
	}
	return fmt.Sprintf("method      %s\nrestarts at %d nodes\nrounds      %d (%s)\nwrote       %d of %d nodes to %s\n",
		s.Method, s.Seeds, s.Rounds, stop, s.Written, s.Nodes, s.Output)
}

// rankMethod is a way to walk, with the labels that it starts from, if any.
type rankMethod struct {
	along links.Side
	seeds func(bad int) links.Seeds
}

var rankMethods = map[string]rankMethod{
	"pagerank":      {links.Forwards, nil},
	"trustrank":     {links.Forwards, links.Trusted},
	"antitrustrank": {links.Backwards, links.Distrusted},
}

func (o RankOptions) check() error {
	if _, ok := rankMethods[o.Method]; !ok {
		return fault.Usage.Errorf("there is no rank %q; choose from pagerank, trustrank, antitrustrank", o.Method)
	}
	if o.Truncate < 0 {
		return fault.Usage.Errorf("--truncate must be 0 or more")
	}
	return cmp.Or(o.WalkOptions.check(), o.Output.check())
}

// Rank scores every node of a store by a walk with restart.
func Rank(ctx context.Context, b budget.Budget, s StoreOptions, o RankOptions) (summary RankSummary, err error) {
	o.Method = strings.ReplaceAll(strings.ToLower(o.Method), "-", "")
	if err := o.check(); err != nil {
		return summary, err
	}
	h, err := hold(ctx, b, s, "rank", needExisting)
	if err != nil {
		return summary, err
	}
	defer h.release()
	counts := h.Snapshot().Counts()
	e, err := h.openEngine(ctx, demand{width: 1, bits: 32, weighted: o.Weighted && counts.Weighted})
	if err != nil {
		return summary, err
	}
	defer e.close()
	from, err := o.seeds(ctx, e)
	if err != nil {
		return summary, err
	}

	walk := links.Walk{
		Arcs: links.Arcs{Only: links.Hyperlinks, Weighted: o.Weighted}, Along: rankMethods[o.Method].along,
		Damping: o.Damping, Tolerance: o.Tolerance, Rounds: o.Rounds,
	}
	if o.Truncate > 0 {
		walk.Truncate = []int{o.Truncate}
	}
	if walk.Checkpoint, err = e.checkpoint("rank", fmt.Sprint(o.Method, o.WalkOptions, from.key)); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, walk.Checkpoint.Close(err == nil)) }()
	scores, err := walk.Run(ctx, e.Graph, from.restart)
	if err != nil {
		return summary, err
	}
	ranks := scores.Column
	if o.Truncate > 0 {
		ranks = scores.Truncated[0]
	}
	if !scores.Converged && o.Rounds > 0 && o.Tolerance > 0 {
		progress.Notef(ctx, "the scores have not converged after %d rounds; raise --rounds", o.Rounds)
	}
	summary = RankSummary{Method: o.Method, Nodes: counts.Nodes, Seeds: from.count, Rounds: scores.Rounds, Converged: scores.Converged, Output: o.Output.Path}
	summary.Written, err = e.write(ctx, numberTable([]string{"score"}, []shard.Column[float32]{ranks}, 0), o.Output)
	return summary, err
}

func (o RankOptions) seeds(ctx context.Context, e *engine) (from seeds, err error) {
	if len(o.Seeds) > 0 {
		return e.listedSeeds(ctx, OutputOptions{Nodes: o.Seeds, Reading: o.Output.Reading})
	}
	labelled := rankMethods[o.Method].seeds
	if labelled == nil {
		return e.liveSeeds(ctx)
	}
	bad, good, err := badClass(e.snapshot, o.Output.Reading.Positive)
	if err != nil {
		return from, err
	}
	if bad < 0 {
		return from, fault.Usage.Errorf("%s needs seeds; list them with --seeds FILE, or ingest labels and name the bad class with --positive", o.Method)
	}
	from.key, from.count = fmt.Sprint(bad), good
	if rankMethods[o.Method].along == links.Backwards {
		from.count = labelsOf(e.snapshot, bad)
	}
	if from.count == 0 {
		return from, fault.Usage.Errorf("no label is a seed of %s when %s is the bad class; list seeds with --seeds FILE", o.Method, e.snapshot.Classes()[bad])
	}
	evidence, err := propagate.StoredEvidence(ctx, e.Graph, e.snapshot)
	if err != nil {
		return from, err
	}
	from.restart, err = links.Restarts(ctx, e.Graph, evidence, labelled(bad))
	return from, errors.Join(err, evidence.Close())
}

func labelsOf(s *store.Snapshot, class int) int64 {
	return s.Counts().Given[class] + s.Counts().Assumed[class]
}

// badClass returns the positive class among a store's labels, or -1 if they do
// not tell, and the number of labels of other classes.
func badClass(s *store.Snapshot, named string) (bad int, others int64, err error) {
	labels := propagate.Total(s.Counts().Given) + propagate.Total(s.Counts().Assumed)
	bad, err = learn.PositiveOf(s.Classes(), named, func(class int) float64 { return float64(labelsOf(s, class)) })
	if err != nil || bad < 0 || labels == 0 {
		return -1, 0, err
	}
	return bad, labels - labelsOf(s, bad), nil
}

// numberTable is a table of some columns side by side, with a title for each
// lane. --top ranks by the first lane of one of them.
func numberTable(titles []string, columns []shard.Column[float32], ranked int) nodeTable {
	var t nodeTable
	for _, title := range titles {
		t.columns = append(t.columns, table.Column{Name: title, Type: table.Float})
	}
	t.cells = func(worker int, ids []uint32) (_ func(*table.Block, int), err error) {
		values := make([][]float32, len(columns))
		for i := 0; i < len(columns) && err == nil; i++ {
			values[i], err = columns[i].Pick(nil, worker, ids)
		}
		return func(b *table.Block, row int) {
			for i, c := range columns {
				for _, x := range values[i][row*c.Width():][:c.Width()] {
					b.Float(x)
				}
			}
		}, err
	}
	t.scores = func(ids []uint32) ([]float32, error) {
		values, err := columns[ranked].Pick(nil, 0, ids)
		if err != nil {
			return nil, err
		}
		for i := range ids {
			values[i] = values[i*columns[ranked].Width()]
		}
		return values[:len(ids)], nil
	}
	return t
}
