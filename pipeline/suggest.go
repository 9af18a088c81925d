package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/eval/report"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// The kinds of suggestion.
const (
	unlabelledKind = "unlabelled"
	disputedKind   = "disputed"
)

// SuggestOptions says what to suggest, and where to write it.
type SuggestOptions struct {
	Top     int      // nodes of each kind
	Only    string   // one kind, or empty for both
	Nodes   []string // files that list the nodes that may be suggested
	Reading format.Options
	Output  string
}

// Suggestion is a node that is worth checking.
type Suggestion struct {
	Node  string `json:"node"`
	Label string `json:"label,omitempty"` // that was given or assumed
	// Predicted is the node's likeliest class, without its label if it has one.
	Predicted   string  `json:"predicted"`
	Probability float32 `json:"probability"`
	// Score is the gain from an unlabelled node as a share of the largest, and
	// for a disputed one the probability that its label is wrong.
	Score float32 `json:"score"`
}

// Suggestions is what to check next, the most useful first.
type Suggestions struct {
	Run        int          `json:"run"`
	Unlabelled []Suggestion `json:"unlabelled"`
	Disputed   []Suggestion `json:"disputed"`
	options    SuggestOptions
}

func (o SuggestOptions) check() error {
	if !slices.Contains([]string{"", unlabelledKind, disputedKind}, o.Only) {
		return fault.Usage.Errorf("--only must be %s or %s", unlabelledKind, disputedKind)
	}
	if slices.Contains(o.Nodes, "-") && o.Only == "" {
		return fault.Usage.Errorf("--nodes is read for each kind of suggestion, so standard input needs --only")
	}
	if o.Output != "" {
		if err := checkTarget("-o", o.Output); err != nil {
			return err
		}
	}
	return checkListed(o.Top)
}

// adviser is the graph of a kept run, laid out within the budget.
type adviser struct {
	SuggestOptions
	budget budget.Budget
	run    *history.Run
	task   *learn.Task
}

// Suggest lists the nodes whose labels would help most, and the labels that the
// graph most disagrees with. It works while a job runs.
func Suggest(ctx context.Context, b budget.Budget, kept RunOptions, o SuggestOptions) (s Suggestions, err error) {
	if err := o.check(); err != nil {
		return s, err
	}
	r, run, err := kept.open(ctx, &b)
	if err != nil {
		return s, err
	}
	defer r.Close()
	if run.Inputs == nil {
		return s, fault.Usage.Errorf("the store no longer has the links of run %d; leave out --run to take the last published one", run.Number)
	}
	space := shard.NewSpace(b)
	defer space.Close()
	t := &learn.Task{Options: run.Record.Settings.Learning, Snapshot: run.Inputs}
	if run.HasBeliefs() {
		t.Model = run.Record.Report.Model
	}
	// The cached layout is a running job's to change, so this one is built afresh.
	if t.Graph, err = (propagate.StoredGraph{Snapshot: run.Inputs, Width: propagate.Width(len(run.Record.Classes))}).Open(ctx, space); err != nil {
		return s, err
	}
	if t.Evidence, err = propagate.StoredEvidence(ctx, t.Graph, run.Inputs); err != nil {
		return s, err
	}
	a := adviser{o, b, run, t}
	s = Suggestions{run.Number, []Suggestion{}, []Suggestion{}, o}
	if o.Only != disputedKind {
		if s.Unlabelled, err = a.unlabelled(ctx); err != nil {
			return s, err
		}
	}
	if o.Only != unlabelledKind && propagate.Total(t.Evidence.Given)+propagate.Total(t.Evidence.Assumed) > 0 {
		if s.Disputed, err = a.disputed(ctx); err != nil {
			return s, err
		}
	}
	return s, s.write()
}

// highest returns the nodes of a selection, the highest score first, but for those whose score is negative.
func (o OutputOptions) highest(ctx context.Context, b budget.Budget, heap int64, s *store.Snapshot, scores func([]uint32) ([]float32, error)) (top nodeRows, err error) {
	if o.Top == 0 {
		return top, nil
	}
	for batch, err := range o.selectNodes(ctx, b, heap/2, liveNodes(s), nodeTable{scores: scores}) {
		if err != nil {
			return top, err
		}
		values, err := scores(batch.ids)
		if err != nil {
			return top, err
		}
		for i, score := range values {
			if score >= 0 {
				top.add(batch, i)
			}
		}
	}
	return top, nil
}

// highest scores each node from its fact and its row of a column.
func (a adviser) highest(ctx context.Context, n int, column shard.Column[float32], score func(propagate.Fact, []float32) float32) (nodeRows, error) {
	selection := OutputOptions{Nodes: a.Nodes, Reading: a.Reading, Top: int64(n)}
	return selection.highest(ctx, a.budget, a.task.Graph.Space().Heap(), a.run.Nodes, func(ids []uint32) ([]float32, error) {
		facts, err := a.task.Evidence.Facts.Pick(nil, 0, ids)
		if err != nil {
			return nil, err
		}
		rows, err := column.Pick(nil, 0, ids)
		if err != nil {
			return nil, err
		}
		for i, fact := range facts {
			rows[i] = score(fact, rows[i*column.Width():][:column.Width()])
		}
		return rows[:len(ids)], nil
	})
}

func (a adviser) unlabelled(ctx context.Context) ([]Suggestion, error) {
	gains, err := a.task.Gains(ctx, a.run.Probabilities)
	if err != nil {
		return nil, err
	}
	// Their number is fixed, so that a shorter list is the start of a longer one.
	const candidates = 4 * mostListed
	top, err := a.highest(ctx, candidates, gains.Column, func(fact propagate.Fact, gain []float32) float32 {
		if fact.Flags&propagate.Labelled != 0 {
			return -1
		}
		return gain[0]
	})
	if err != nil {
		return nil, err
	}
	choices, err := gains.Choose(ctx, top.ids, a.Top)
	if err != nil {
		return nil, err
	}
	rising := slices.Sorted(slices.Values(top.ids))
	p, err := a.run.PickProbabilities(rising)
	if err != nil {
		return nil, err
	}
	list, k := []Suggestion{}, len(a.run.Record.Classes)
	for _, c := range choices {
		row, _ := slices.BinarySearch(rising, top.ids[c.Place])
		list = append(list, a.suggestion(top.names.At(c.Place), p[row*k:][:k], c.Gain/cmp.Or(choices[0].Gain, 1)))
	}
	return list, gains.Close()
}

func (a adviser) suggestion(node string, p []float32, score float32) Suggestion {
	class := eval.Likeliest(p)
	return Suggestion{Node: node, Predicted: a.run.Record.Classes[class], Probability: p[class], Score: score}
}

func (a adviser) disputed(ctx context.Context) ([]Suggestion, error) {
	opinions, err := a.task.SecondOpinions(ctx)
	if err != nil {
		return nil, err
	}
	// Odds keep apart the labels whose chance of being wrong rounds to one.
	top, err := a.highest(ctx, a.Top, opinions, func(fact propagate.Fact, p []float32) float32 {
		if slices.Max(p) > p[fact.Label] {
			return 1 / max(p[fact.Label], 1e-30)
		}
		return -1
	})
	if err != nil {
		return nil, err
	}
	facts, err := a.task.Evidence.Facts.Pick(nil, 0, top.ids)
	if err != nil {
		return nil, err
	}
	p, err := opinions.Pick(nil, 0, top.ids)
	if err != nil {
		return nil, err
	}
	list, k := []Suggestion{}, opinions.Width()
	for i, fact := range facts {
		row := p[i*k:][:k]
		list = append(list, a.suggestion(top.names.At(i), row, 1-row[fact.Label]))
		list[i].Label = a.run.Record.Classes[fact.Label]
	}
	return list, nil
}

var suggestionColumns = []table.Column{
	{Name: "node", Type: table.Text}, {Name: "kind", Type: table.Text}, {Name: "label", Type: table.Text},
	{Name: "predicted", Type: table.Text}, {Name: "probability", Type: table.Float}, {Name: "score", Type: table.Float},
}

func (s Suggestions) write() error {
	if s.options.Output == "" {
		return nil
	}
	w, err := table.Create(s.options.Output, suggestionColumns, table.WithHeader)
	if err != nil {
		return err
	}
	defer w.Discard()
	block := w.NewBlock()
	for _, node := range slices.Concat(s.Unlabelled, s.Disputed) {
		kind := disputedKind
		if node.Label == "" {
			kind = unlabelledKind
		}
		for _, text := range []string{node.Node, kind, cmp.Or(node.Label, "?"), node.Predicted} {
			block.String(text)
		}
		block.Float(node.Probability)
		block.Float(node.Score)
	}
	if err := w.Append(block); err != nil {
		return err
	}
	return w.Commit()
}

func (s Suggestions) String() string {
	if s.options.Output != "" {
		return ""
	}
	w := table.NewAligned()
	list := func(kind, title string, nodes []Suggestion) {
		if cmp.Or(s.options.Only, kind) != kind {
			return
		}
		if len(nodes) == 0 {
			fmt.Fprintf(w, "%s: none.\n\n", title)
			return
		}
		fmt.Fprintf(w, "%s:\nnode\tlabel\tpredicted\tprobability\tscore\n", title)
		for _, n := range nodes {
			fmt.Fprintf(w, "%s\t%s\t%s\t%.4f\t%.4f\n", report.Text(n.Node), report.Text(cmp.Or(n.Label, "?")), report.Text(n.Predicted), n.Probability, n.Score)
		}
		fmt.Fprintln(w)
	}
	list(unlabelledKind, "Nodes whose labels would help most", s.Unlabelled)
	list(disputedKind, "Labels that the graph disagrees with", s.Disputed)
	return strings.TrimSuffix(w.String(), "\n")
}
