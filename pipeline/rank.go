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
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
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
	return cmp.Or(o.WalkOptions.check(), o.Output.check(), spareInputs("-o", o.Output.Path, o.Seeds))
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
