package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/store"
)

// PropagateOptions says how to label a graph, and what to write.
type PropagateOptions struct {
	Method   string
	Learning learn.Options
	Decision learn.Decision
	Model    model.Choice
	LabelOptions
	Warm  bool
	Gates Gates
	Keep  int // runs
}

// PropagateSummary is what propagate did.
type PropagateSummary struct {
	Run       int              `json:"run,omitempty"` // none in a temporary store
	Published bool             `json:"published"`
	Nodes     int64            `json:"nodes"`
	Output    string           `json:"output"`
	Written   int64            `json:"rows_written"`
	Labelled  map[string]int64 `json:"nodes_by_label"`
	AUC       eval.Score       `json:"auc"` // on held-back labels
	Warm      *history.Warm    `json:"warm,omitempty"`
	Changes   *history.Changes `json:"changes,omitempty"`
	Missed    []string         `json:"gates_missed,omitempty"`
	learn.Report
}

func (s PropagateSummary) String() string {
	text := s.Report.String()
	if s.Warm != nil {
		text += fmt.Sprintf("%-11s %s\n", "warm", s.Warm)
	}
	if s.Changes != nil {
		text += fmt.Sprintf("%-11s %s, since run %d\n", "labels", s.Changes, s.Changes.Since)
	}
	if s.Run > 0 {
		text += fmt.Sprintf("%-11s as run %d\n", "kept", s.Run)
	}
	return text + fmt.Sprintf("%-11s %d of %d nodes to %s\n", "wrote", s.Written, s.Nodes, s.Output)
}

// check refuses wrong usage before any work is done.
func (o PropagateOptions) check() error {
	if m, err := learn.MethodNamed(o.Method); err != nil {
		return err
	} else if m.NoModel && (o.SaveModel != "" || o.Model != model.Choice{}) {
		return fault.Usage.Errorf("--method %s has no model to give or save; leave out --model, --save-model and --homophily", m.Name)
	}
	if o.Keep < 0 {
		return errNegativeKeep
	}
	return cmp.Or(o.LabelOptions.check(), o.Model.Check(), o.Learning.Check(), o.Decision.Check(o.Learning.Cost))
}

// Propagate labels every node of a store.
func Propagate(ctx context.Context, b budget.Budget, s StoreOptions, o PropagateOptions) (PropagateSummary, error) {
	if err := o.check(); err != nil {
		return PropagateSummary{}, err
	}
	h, err := hold(ctx, b, s, "propagate", needExisting)
	if err != nil {
		return PropagateSummary{}, err
	}
	defer h.release()
	return h.propagate(ctx, o)
}

func (h *held) propagate(ctx context.Context, o PropagateOptions) (summary PropagateSummary, err error) {
	method, err := learn.MethodNamed(o.Method)
	if err != nil {
		return summary, err
	}
	o.Learning.Positive = o.Output.Reading.Positive
	task := &learn.Task{Options: o.Learning, Snapshot: h.Snapshot(), Traced: !h.Temporary()}
	classes := task.Snapshot.Classes()
	if err := o.checkClasses(task.Snapshot, ""); err != nil {
		return summary, err
	}
	if task.Model, err = o.Model.Resolve(classes); err != nil {
		return summary, err
	}
	settings, err := history.NewSettings(method.Name, o.Learning, task.Model)
	if err != nil {
		return summary, err
	}
	from := new(start)
	if o.Warm {
		if from, err = warmStart(task.Snapshot, settings); err != nil {
			return summary, err
		}
	}
	e, err := h.openEngine(ctx, demand{
		width: propagate.Width(len(classes)), bits: method.Bits(o.Learning, len(classes)),
		instead: func(bits int) string { return learn.MethodOf(bits, len(classes)) },
	})
	if err != nil {
		return summary, err
	}
	defer e.close()
	// A course adds little to a fit, but much to bare rounds.
	if o.Warm || task.Model == nil && o.Learning.Rounds < 0 {
		task.CourseRounds = e.courseRounds
	}
	task.Graph = e.Graph
	if task.Evidence, err = propagate.StoredEvidence(ctx, e.Graph, e.snapshot); err != nil {
		return summary, err
	}
	key, err := json.Marshal(settings)
	if err != nil {
		return summary, err
	}
	baseline, _ := e.snapshot.LastPublished() // whose model a warm run may take
	if task.Checkpoint, err = e.checkpoint("propagate", fmt.Sprint(string(key), o.Warm, baseline.Number)); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, task.Checkpoint.Close(err == nil || fault.KindOf(err) == fault.Gate)) }()

	run, err := e.label(ctx, method, task, from, o)
	if err != nil {
		return summary, err
	}
	run.Record.Settings = settings
	if err := e.DropMessages(); err != nil { // the files to be written can use the room
		return summary, err
	}
	return e.publish(ctx, run, o)
}

// label makes a run.
func (e *engine) label(ctx context.Context, method learn.Method, task *learn.Task, from *start, o PropagateOptions) (run history.Fresh, err error) {
	a, err := e.solve(ctx, method, task, from)
	if err != nil {
		return run, err
	}
	classes := task.Evidence.Classes
	positive, err := learn.PositiveOf(classes, o.Output.Reading.Positive, func(class int) float64 { return a.BaseRates[classes[class]] })
	if err != nil {
		return run, err
	}
	if a.Rule, err = task.Rule(ctx, o.Decision, method, a.Result, positive); err != nil {
		return run, err
	}
	auc := a.Fit.AUC()
	if o.Gates.MinAUC != nil {
		if auc, err = task.AUC(ctx, method, a.Result); err != nil {
			return run, err
		}
	}
	labels, err := history.Decide(ctx, e.Layout, e.snapshot, a.Predictions, a.Rule.Label)
	if err != nil {
		return run, err
	}
	record := history.Record{
		Report: a.Report, Classes: classes, Positive: positive, Labels: labels.Counts, AUC: auc,
		Inputs: history.Inputs{Nodes: task.Evidence.Nodes, Arcs: e.snapshot.LayerCounts(store.Links).Arcs, Files: ingest.FilesOf(e.snapshot)},
	}
	run = history.Fresh{Record: record, Learned: a.learned, Labels: labels, Beliefs: a.Beliefs, Trace: a.Trace()}
	if o.Warm {
		run.Record.Warm = &from.Warm
	}
	if from.Revised != nil {
		run.Revised = from.last
	}
	if task.Traced {
		run.Reasons, err = a.Reasons(ctx)
	}
	return run, err
}
