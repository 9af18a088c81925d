package learn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/store"
)

// Method is one way to label a graph.
type Method struct {
	Name string
	// Bits returns the size of the largest message that the method sends.
	Bits func(o Options, classes int) int
	Run  func(ctx context.Context, t *Task) (*Result, error)
	// NoModel says that the method can neither take a model nor save one.
	NoModel bool
}

// The methods that train classifiers.
const (
	autoMethod  = "auto"
	priorMethod = "prior"
	stackMethod = "stack"
	rdnMethod   = "rdn"
)

// methods lists every method; the first is the default.
var methods = []Method{
	trainer(autoMethod, (*Task).auto),
	passing("bp", func(Options) propagate.Code { return propagate.BP }),
	passing("smp", func(Options) propagate.Code { return propagate.SMP }),
	passing("quantized", func(o Options) propagate.Code { return propagate.Code(o.Bits) }),
	trainer(stackMethod, (*Task).stacked),
	trainer(rdnMethod, (*Task).dependencyNetwork),
	smoother("walk", (*stacker).walked),
	smoother("cluster", (*stacker).clustered),
	trainer(priorMethod, (*Task).prior),
}

// MethodNames returns the names of the methods, the default first.
func MethodNames() (names []string) {
	for _, m := range methods {
		names = append(names, m.Name)
	}
	return names
}

// MethodNamed finds a method.
func MethodNamed(name string) (Method, error) {
	i := slices.Index(MethodNames(), strings.ToLower(name))
	if i < 0 {
		return Method{}, fault.Usage.Errorf("there is no method %q; choose from %s", name, strings.Join(MethodNames(), ", "))
	}
	return methods[i], nil
}

// Options are the user's choices that a result depends on.
type Options struct {
	Bits      int // of a quantized message
	Rounds    int // at most; negative for the default
	Tolerance float64
	BaseRates map[string]float64 // by class, as the user spelled it
	Seed      uint64
	Learner   string  // one of LearnerNames, or empty for the first
	Passes    int     // of stacking
	Cost      float64 // of missing a positive node, in false alarms; zero for none
	Positive  string  // the class as the user named it, if at all
	Walk      WalkChoice
	// ClusterThresholds is nil, or the low and the high predicted share at which a piece takes a class.
	ClusterThresholds *[2]float64
}

// DefaultOptions returns the options of a user who chooses nothing.
func DefaultOptions() Options {
	return Options{Bits: 4, Rounds: -1, Tolerance: propagate.DefaultTolerance, BaseRates: map[string]float64{}, Seed: 1, Passes: 2}
}

// Check refuses options that no method can follow.
func (o Options) Check() error {
	switch {
	case !slices.Contains(quantizedBits, o.Bits):
		return fault.Usage.Errorf("--bits must be 2, 3, 4 or 8")
	case !(o.Tolerance >= 0 && o.Tolerance <= 1):
		return fault.Usage.Errorf("--tolerance must be from 0 to 1")
	case o.Learner != "" && !slices.Contains(LearnerNames, o.Learner):
		return fault.Usage.Errorf("there is no learner %q; choose from %s", o.Learner, strings.Join(LearnerNames, ", "))
	case o.Passes < 1 || o.Passes > mostPasses:
		return fault.Usage.Errorf("--passes must be from 1 to %d", mostPasses)
	case o.Cost != 0 && !(o.Cost >= 1e-6 && o.Cost <= 1e6):
		return fault.Usage.Errorf("--cost must be from 0.000001 to 1000000")
	}
	return o.Walk.check()
}

// Task is a graph to label.
type Task struct {
	Options
	Snapshot   *store.Snapshot
	Graph      *propagate.Graph
	Evidence   *propagate.Evidence
	Model      *model.Model // nil to fit one
	Checkpoint *propagate.Checkpoint
	Traced     bool // the beliefs of the result are to have a trace
	// CourseRounds is as in propagate.Trace, for an answer that comes straight from beliefs.
	CourseRounds int
}

// Result is what a method found.
type Result struct {
	*propagate.Predictions
	Report
	Beliefs *propagate.Beliefs // if the predictions come straight from them

	stacker   *stacker            // if trained classifiers gave the answer
	heldBack  *eval.Sample        // if the method predicted labels that it held back
	reapplied *model.Model        // if it came from an earlier run
	standIns  *propagate.Evidence // if the priors were too good
}

// Close frees the columns. Closing their space does that too.
func (r *Result) Close() error {
	err := r.Predictions.Close()
	if r.Beliefs != nil {
		err = errors.Join(err, r.Beliefs.Close())
	}
	if r.stacker != nil {
		err = errors.Join(err, r.stacker.close())
	}
	if r.standIns != nil {
		err = errors.Join(err, r.standIns.Close())
	}
	return err
}
