// Package explain says why a node has its label in a kept run.
//
// An explanation is a list of parts that add up to the result. Where messages were
// passed, the parts are the base rate, the prior and the message of each link,
// replayed from the run's trace. Where a classifier decided, they are its columns.
// It reads only the chunks of the store that hold the node, its edges and its neighbours.
package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/pipeline/history"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/store"
)

// Options says what to explain.
type Options struct {
	Node    string
	Against string // the class to weigh the label against; empty for the runner-up
	Top     int    // neighbours
}

// Explanation is why a node has its label.
type Explanation struct {
	Node          string             `json:"node"`
	Run           int                `json:"run"`
	Method        string             `json:"method"`
	Label         string             `json:"label"`
	Source        string             `json:"source"`
	Probabilities map[string]float32 `json:"probabilities"`
	Prior         *Prior             `json:"prior"`
	Evidence      *Evidence          `json:"evidence"`
	Links         []Links            `json:"links"`
	Neighbours    []Neighbour        `json:"neighbours"`
	Features      []Feature          `json:"features"`
	Notes         []string           `json:"notes"`
}

// Prior is what the user's classifier said of a node.
type Prior struct {
	Class         string             `json:"class"`
	Probabilities map[string]float32 `json:"probabilities,omitempty"`
}

// Evidence splits the odds of a class into parts that add up to them. They are in
// bits: logarithms to base 2.
type Evidence struct {
	For     string  `json:"for"`
	Against string  `json:"against"`
	Parts   []Part  `json:"parts"`
	Total   float64 `json:"total"`
}

// Part is one term of a result.
type Part struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

func (e *Evidence) add(name string, value float64) {
	e.Parts = append(e.Parts, Part{name, value})
	e.Total += value
}

// Feature is a column that a classifier read.
type Feature struct {
	Name         string  `json:"name"`
	Contribution float64 `json:"contribution"`
	// BeforeLinks marks a column of the first classifier. Its bits went into the node's
	// own opinion, from which the beliefs started, so they are no part of the evidence.
	BeforeLinks bool `json:"before_links,omitempty"`
}

// subject is the node that is explained, as the run has it.
type subject struct {
	*Explanation
	run    *history.Run
	id     uint32
	source propagate.Source
	class  int // its label, or else its likeliest
	p      []float32
	fact   propagate.Fact // its prior
	soft   []float32
}

// Node explains a node of a run.
func Node(ctx context.Context, run *history.Run, o Options) (*Explanation, error) {
	s, err := find(run, o.Node)
	if err != nil {
		return nil, err
	}
	against := slices.IndexFunc(run.Record.Classes, func(class string) bool { return strings.EqualFold(class, o.Against) })
	if o.Against != "" && (against < 0 || against == s.class) {
		return nil, fault.Usage.Errorf("--against needs a class other than %s; the classes are %s", run.Record.Classes[s.class], strings.Join(run.Record.Classes, ", "))
	}
	if run.Inputs == nil {
		s.notef("The store has the links and priors only of the last published run and of today, so it cannot say more of run %d.", run.Number)
		return s.Explanation, nil
	}
	if err := s.readPrior(); err != nil {
		return nil, err
	}
	switch s.source {
	case propagate.FromGiven, propagate.FromAssumed:
		s.notef("The label is %s, and is kept whatever else speaks for or against it.", s.source)
	case propagate.NoEvidence:
		s.notef("No label, prior or feature reached this node, so it has the base rate.")
	}
	words, err := run.Words()
	switch {
	case err != nil:
		return nil, err
	case s.source == propagate.NoEvidence:
		return s.Explanation, s.survey(ctx, nil, o.Top)
	case words.Transcript != nil && words.Columns == nil:
		return s.Explanation, s.byMessages(ctx, words.Transcript, against, o.Top)
	case words.Columns != nil:
		return s.Explanation, s.byColumns(ctx, words, against, o.Top)
	}
	if remark := remarks[s.Method]; remark != "" {
		s.notef("%s", remark)
	}
	return s.Explanation, s.survey(ctx, nil, o.Top)
}

func (e *Explanation) notef(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

// find takes a name as it is stored, else as ingest would have stored it, else its twin.
func find(run *history.Run, text string) (*subject, error) {
	spellings := [][]byte{[]byte(text), name.Rules{}.Append(nil, []byte(text)), name.Rules{Level: name.Host}.Append(nil, []byte(text))}
	if twin, ok := name.AppendTwin(nil, spellings[2]); ok {
		spellings = append(spellings, twin)
	}
	for i, spelling := range spellings {
		id, found, err := run.Nodes.Lookup(spelling)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		s, err := read(run, id, string(spelling))
		if err != nil {
			return nil, err
		}
		if s.source == propagate.Absent {
			continue
		}
		if i >= 2 {
			s.notef("The run has no node %q; this is the host that it names, or that host's twin.", text)
		}
		return s, nil
	}
	return nil, fault.BadInput.Errorf("run %d has no node %q; name it as the labels do", run.Number, text)
}

func read(run *history.Run, id uint32, text string) (*subject, error) {
	labels, sources, err := run.PickLabels([]uint32{id})
	if err != nil {
		return nil, err
	}
	s, classes := &subject{run: run, id: id, source: sources[0], class: int(labels[0])}, run.Record.Classes
	if s.p, err = run.PickProbabilities([]uint32{id}); err != nil {
		return nil, err
	}
	if s.class < 0 {
		s.class = eval.Likeliest(s.p)
	}
	s.Explanation = &Explanation{
		Node: text, Run: run.Number, Method: run.Record.Report.Method, Label: history.ClassName(classes, labels[0]), Source: s.source.String(),
		Probabilities: byClass(classes, s.p), Links: []Links{}, Neighbours: []Neighbour{}, Features: []Feature{}, Notes: []string{},
	}
	return s, nil
}

func byClass(classes []string, p []float32) map[string]float32 {
	chances := map[string]float32{}
	for class, name := range classes {
		chances[name] = p[class]
	}
	return chances
}

func (s *subject) readPrior() error {
	classes := s.run.Record.Classes
	prior, soft := make([]store.Class, 1), make([]float32, len(classes))
	err := s.run.Inputs.Priors(s.id, prior, soft)
	switch {
	case prior[0] == store.Soft:
		s.fact.Flags, s.soft = propagate.SoftPrior, soft
		s.Prior = &Prior{classes[eval.Likeliest(soft)], byClass(classes, soft)}
	case prior[0] >= 0:
		s.fact = propagate.Fact{Flags: propagate.HardPrior, Guess: uint8(prior[0])}
		s.Prior = &Prior{Class: classes[prior[0]]}
	}
	return err
}

// remarks says what holds for the methods whose result is no sum over neighbours.
var remarks = map[string]string{
	"walk":    "The score is where a walk with restart ends: a mix of the node's own prediction and its neighbours' scores.",
	"cluster": "The label is the node's own prediction, unless its cluster as a whole was clearly of one class.",
	"rdn":     "The probabilities are a mean over many draws of the neighbours' classes.",
	"prior":   "The method uses no links, so the neighbours had no say.",
}
