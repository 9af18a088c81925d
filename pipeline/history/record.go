package history

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/ingest"
	"kith.example/kith.git/learn"
	"kith.example/kith.git/propagate/model"
)

// Record is all of a run that does not grow with the graph.
type Record struct {
	Settings Settings `json:"settings"`
	Inputs   Inputs   `json:"inputs"`
	// Report has the model, the held-back scores and the course of the rounds.
	Report  learn.Report `json:"report"`
	Classes []string     `json:"classes"`
	// Positive is the class that --top ranks by, or -1.
	Positive int `json:"positive"`
	// Labels counts the nodes of each class.
	Labels []int64 `json:"labels"`
	// AUC is on held-back labels. In a warm run it is that of the fit, unless a gate had it measured.
	AUC  eval.Score `json:"auc"`
	Warm *Warm      `json:"warm,omitempty"` // under --warm
	// Changes compares the run with the last one that was published before it.
	Changes *Changes `json:"changes,omitempty"`
	// Missed lists the gates that the run missed. It was published if they were accepted.
	Missed []string `json:"gates_missed,omitempty"`
}

// Settings are the user's choices that a run's labels depend on.
type Settings struct {
	Method   string        `json:"method"`
	Learning learn.Options `json:"options"`
	// Model is a checksum of the model, if the user gave one.
	Model string `json:"given_model,omitempty"`
}

// NewSettings returns the settings of a run. The model is nil unless the user gave one.
func NewSettings(method string, o learn.Options, given *model.Model) (Settings, error) {
	s := Settings{Method: method, Learning: o}
	if given == nil {
		return s, nil
	}
	text, err := json.Marshal(given)
	s.Model = fmt.Sprintf("%016x", xxh3.Hash(text))
	return s, err
}

// Warm tells what became of a warm start.
type Warm struct {
	FittedIn int    `json:"model_of_run,omitempty"` // if its model was reused
	Refitted bool   `json:"refitted"`               // because the data drifted
	Cold     string `json:"cold_because,omitempty"`
	// Whole says why a run that could start from the last went over the whole graph, and was not Revised.
	Whole   string   `json:"whole_graph_because,omitempty"`
	Revised *Revised `json:"revised,omitempty"`
}

// Revised tells how much of the graph a run worked on.
type Revised struct {
	Run   int `json:"from_run"`
	Nodes int `json:"nodes"`
	Links int `json:"links"`
}

func (w Warm) String() string {
	var parts []string
	switch {
	case w.FittedIn > 0:
		parts = append(parts, fmt.Sprintf("reused the model of run %d; the data have not drifted", w.FittedIn))
	case w.Refitted:
		parts = append(parts, "refitted: "+w.Cold)
	case w.Cold != "":
		parts = append(parts, "started cold: "+w.Cold)
	}
	if r := w.Revised; r != nil {
		parts = append(parts, fmt.Sprintf("revised run %d at %d nodes, along %d links", r.Run, r.Nodes, r.Links))
	} else if w.Whole != "" {
		parts = append(parts, "went over the whole graph, since "+w.Whole)
	}
	return strings.Join(parts, "; ")
}

// Inputs describes what a run was made from.
type Inputs struct {
	Nodes int64 `json:"nodes"`
	Arcs  int64 `json:"arcs"`
	// Files are those of the last ingest or update, with their checksums.
	Files []*ingest.File `json:"files"`
}

func decode(number int, text json.RawMessage) (r Record, err error) {
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("the record of run %d cannot be read: %w", number, err)
	}
	return r, nil
}
