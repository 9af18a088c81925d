package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"kith/eval"
	"kith/ingest"
	"kith/internal/budget"
	"kith/internal/fault"
	"kith/learn"
	"kith/pipeline/history"
	"kith/propagate"
	"kith/propagate/model"
	"kith/store"
)

// PropagateOptions says how to label a graph, and what to write.
type PropagateOptions struct {
	Method    string
	Learning  learn.Options
	Decision  learn.Decision
	Model     model.Choice
	SaveModel string
	LabelOptions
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
	Changes   *history.Changes `json:"changes,omitempty"`
	Missed    []string         `json:"gates_missed,omitempty"`
	learn.Report
}

func (s PropagateSummary) String() string {
	text := s.Report.String()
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
	if o.SaveModel != "" {
		if err := checkTarget("--save-model", o.SaveModel); err != nil {
			return err
		}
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
	e, err := h.openEngine(ctx, demand{
		width: propagate.Width(len(classes)), bits: method.Bits(o.Learning, len(classes)),
		instead: func(bits int) string { return learn.MethodOf(bits, len(classes)) },
	})
	if err != nil {
		return summary, err
	}
	defer e.close()
	task.Graph = e.Graph
	if task.Evidence, err = propagate.StoredEvidence(ctx, e.Graph, e.snapshot); err != nil {
		return summary, err
	}
	record := history.Record{Settings: history.Settings{Method: method.Name, Learning: o.Learning, Model: task.Model}, Classes: classes}
	settings, err := json.Marshal(record.Settings)
	if err != nil {
		return summary, err
	}
	if task.Checkpoint, err = e.checkpoint("propagate", string(settings)); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, task.Checkpoint.Close(err == nil || fault.KindOf(err) == fault.Gate)) }()

	result, err := method.Run(ctx, task)
	if err != nil {
		return summary, err
	}
	record.Positive, err = positiveOf(classes, o.Output.Reading.Positive, func(class int) float64 { return result.BaseRates[classes[class]] })
	if err != nil {
		return summary, err
	}
	if result.Rule, err = task.Rule(ctx, o.Decision, method, result, record.Positive); err != nil {
		return summary, err
	}
	labels, err := history.Decide(ctx, e.Layout, e.snapshot, result.Predictions, result.Rule.Label)
	if err != nil {
		return summary, err
	}
	record.Report, record.Labels = result.Report, labels.Counts
	record.Inputs = history.Inputs{Nodes: task.Evidence.Nodes, Arcs: e.snapshot.LayerCounts(store.Links).Arcs, Files: ingest.FilesOf(e.snapshot)}
	summary = PropagateSummary{Nodes: task.Evidence.Nodes, Output: o.Output.Path, Labelled: map[string]int64{}, Report: result.Report}
	for class, nodes := range labels.Counts {
		summary.Labelled[classes[class]] = nodes
	}
	p := publication{Fresh: history.Fresh{Record: record, Labels: labels, Beliefs: result.Beliefs}, auc: fittedAUC(result.Fit)}
	p.beside = func() error {
		if o.SaveModel == "" {
			return nil
		}
		trained, err := result.Trained()
		if err != nil {
			return err
		}
		return trained.Save(o.SaveModel)
	}
	err = e.publish(ctx, p, o, &summary)
	return summary, err
}

func fittedAUC(fit *learn.Fit) eval.Score {
	if fit == nil || fit.Scores == nil {
		return eval.Undefined()
	}
	return fit.Scores.AUC
}

var positiveOf = learn.PositiveOf
