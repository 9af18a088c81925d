package history

import (
	"encoding/json"
	"fmt"

	"kith/ingest"
	"kith/learn"
	"kith/propagate/model"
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
	// Changes compares the run with the last one that was published before it.
	Changes *Changes `json:"changes,omitempty"`
	// Missed lists the gates that the run missed. It was published if they were accepted.
	Missed []string `json:"gates_missed,omitempty"`
}

// Settings are the user's choices that a run's labels depend on.
type Settings struct {
	Method   string        `json:"method"`
	Learning learn.Options `json:"options"`
	Model    *model.Model  `json:"model,omitempty"` // if the user gave one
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
