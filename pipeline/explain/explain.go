// Package explain says why a node has its label in a kept run.
//
// An explanation is a list of parts that add up to the result. Where messages were
// passed, the parts are the base rate, the prior and the message of each link,
// replayed from the run's trace. Where a classifier decided, they are its columns.
// It reads only the chunks of the store that hold the node, its edges and its neighbours.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/exact"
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

// byMessages splits the odds of the label against a rival, or with -1 against the runner-up.
func (s *subject) byMessages(ctx context.Context, t *propagate.Transcript, rival, top int) error {
	classes := s.run.Record.Classes
	own, heard := make([]float32, propagate.Width(len(classes))), make([]float32, propagate.Width(len(classes)))
	row, err := s.run.PickTrace(t, []uint32{s.id})
	if err = errors.Join(err, s.run.Beliefs(s.id, own, heard)); err != nil {
		return err
	}
	if rival < 0 {
		least := math.Inf(1)
		for class := range classes {
			r := t.Replay(row, s.class, class)
			if lead := r.Base() + r.Prior(s.fact, s.soft) + r.Heard(heard); class != s.class && lead < least {
				rival, least = class, lead
			}
		}
	}
	r := t.Replay(row, s.class, rival)
	if err := s.survey(ctx, r, top); err != nil {
		return err
	}
	if len(s.Links) == 0 && slices.Equal(s.p, s.soft) {
		s.notef("A node without links keeps its prior.")
		return nil
	}
	e := &Evidence{For: classes[s.class], Against: classes[rival]}
	s.Evidence = e
	if e.add("base rate", r.Base()); s.Prior != nil {
		e.add("prior", r.Prior(s.fact, s.soft))
	}
	remainder := r.Heard(heard)
	for _, links := range s.Links {
		e.add(links.Type+" links", *links.Contribution)
		remainder -= *links.Contribution
	}
	// Each message was rounded on its way, so even an exact replay leaves a trifle.
	if e.add(remainderPart, remainder); !t.Exact() && math.Abs(remainder) >= trifle {
		s.notef("The run keeps only its last rounds. The remainder is what the earlier ones would add to the links' parts.")
	}
	if t.Code == propagate.SMP {
		s.notef("Each neighbour sent one vote, which counts as much as its type of link is worth.")
	}
	return nil
}

// remarks says what holds for the methods whose result is no sum over neighbours.
var remarks = map[string]string{
	"walk":    "The score is where a walk with restart ends: a mix of the node's own prediction and its neighbours' scores.",
	"cluster": "The label is the node's own prediction, unless its cluster as a whole was clearly of one class.",
	"rdn":     "The probabilities are a mean over many draws of the neighbours' classes.",
	"prior":   "The method uses no links, so the neighbours had no say.",
}

// byColumns splits the odds that a classifier gave the node's likeliest class.
func (s *subject) byColumns(ctx context.Context, words history.Words, rival, top int) error {
	classes, likeliest := s.run.Record.Classes, eval.Likeliest(s.p)
	others := func(class int) float32 {
		if class == likeliest {
			return -1
		}
		return s.p[class]
	}
	runnerUp, rest := 0, 0.0
	for class := range classes {
		if rest += float64(max(others(class), 0)); others(class) > others(runnerUp) {
			runnerUp = class
		}
	}
	if rival < 0 || rival == likeliest {
		rival = runnerUp
	}
	var replay *propagate.Replay
	if t := words.Transcript; t != nil {
		row, err := s.run.PickTrace(t, []uint32{s.id})
		if err != nil {
			return err
		}
		replay = t.Replay(row, likeliest, rival)
	}
	if err := s.survey(ctx, replay, top); err != nil {
		return err
	}
	switch {
	case len(s.Links) == 0:
	case replay != nil:
		s.notef("A neighbour's bits are its message for %s against %s. They reach the label through the columns of beliefs.", classes[likeliest], classes[rival])
	default:
		s.notef("%s", cmp.Or(remarks[s.Method], "The neighbours count together, through the columns that average over them."))
	}
	if s.source != propagate.Predicted || slices.Equal(s.p, s.soft) {
		return nil
	}
	reasons, err := s.run.Reasons(s.id)
	const leastChance = 1e-18
	rate := s.run.Record.Report.BaseRates[classes[likeliest]]
	e := &Evidence{For: classes[likeliest], Against: "the other classes"}
	if s.Evidence = e; len(classes) == 2 {
		e.Against = classes[runnerUp]
	}
	e.add("base rate", exact.Log2(max(rate, leastChance)/max(1-rate, leastChance)))
	for _, reason := range reasons {
		f := Feature{words.Columns[reason.Column], reason.Bits(), int(reason.Column) >= words.Last}
		if s.Features = append(s.Features, f); !f.BeforeLinks {
			e.add(f.Name, f.Contribution)
		}
	}
	e.add("all other columns", exact.Log2(float64(s.p[likeliest])/max(rest, leastChance))-e.Total)
	return err
}
