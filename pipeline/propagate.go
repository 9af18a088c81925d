package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kith/internal/budget"
	"kith/internal/fault"
	"kith/learn"
	"kith/propagate"
	"kith/propagate/model"
)

// PropagateOptions says how to label a graph, and what to write.
type PropagateOptions struct {
	Method     string
	Learning   learn.Options
	Model      model.Choice
	SaveModel  string
	Output     OutputOptions
	TopClasses int
}

// PropagateSummary is what propagate did.
type PropagateSummary struct {
	Nodes   int64  `json:"nodes"`
	Output  string `json:"output"`
	Written int64  `json:"rows_written"`
	learn.Report
}

func (s PropagateSummary) String() string {
	return fmt.Sprintf("%s%-11s %d of %d nodes to %s\n", s.Report, "wrote", s.Written, s.Nodes, s.Output)
}

// check refuses wrong usage before any work is done.
func (o PropagateOptions) check() error {
	if _, err := learn.MethodNamed(o.Method); err != nil {
		return err
	}
	if o.TopClasses < 0 {
		return fault.Usage.Errorf("--top-classes must be 1 or more")
	}
	if o.SaveModel != "" {
		if err := checkTarget("--save-model", o.SaveModel); err != nil {
			return err
		}
	}
	return cmp.Or(o.Output.check(), o.Model.Check(), o.Learning.Check())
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
	task := &learn.Task{Options: o.Learning, Snapshot: h.Snapshot()}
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
	settings, err := json.Marshal(struct {
		Method   string
		Learning learn.Options
		Model    *model.Model
	}{method.Name, o.Learning, task.Model})
	if err != nil {
		return summary, err
	}
	if task.Checkpoint, err = e.checkpoint("propagate", string(settings)); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, task.Checkpoint.Close(err == nil)) }()

	result, err := method.Run(ctx, task)
	if err != nil {
		return summary, err
	}
	positive, err := positiveOf(classes, o.Output.Reading.Positive, func(class int) float64 { return result.BaseRates[classes[class]] })
	if err != nil {
		return summary, err
	}
	summary = PropagateSummary{Nodes: task.Evidence.Nodes, Output: o.Output.Path, Report: result.Report}
	if summary.Written, err = e.write(ctx, labelTable(result.Predictions, o.TopClasses, positive), o.Output); err != nil {
		return summary, err
	}
	if o.SaveModel != "" {
		err = result.Model.Save(o.SaveModel)
	}
	return summary, err
}

// positiveOf returns the class that is named, else spam, else the rarer of two, else -1.
func positiveOf(classes []string, named string, share func(class int) float64) (int, error) {
	class := slices.IndexFunc(classes, func(c string) bool { return strings.EqualFold(c, cmp.Or(named, "spam")) })
	switch {
	case class < 0 && named != "":
		return 0, fault.Usage.Errorf("--positive names the class %q; the classes are %s", named, strings.Join(classes, ", "))
	case class >= 0 || len(classes) != 2:
		return class, nil
	case share(0) < share(1):
		return 0, nil
	}
	return 1, nil
}
