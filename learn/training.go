package learn

import (
	"fmt"
	"math"
	"strings"

	"kith.example/kith.git/eval"
)

// Training tells what a method that trains classifiers chose, and why.
type Training struct {
	Reason  string `json:"reason,omitempty"`
	Learner string `json:"learner,omitempty"`
	Rows    int    `json:"rows,omitempty"`
	// Signals has the share of each in the last classifier.
	Signals  []Share     `json:"signals,omitempty"`
	Dropped  []string    `json:"dropped,omitempty"`
	Compared []Candidate `json:"compared,omitempty"`
	Coverage *Coverage   `json:"scarce_features,omitempty"`
	Error    *Errors     `json:"standard_errors,omitempty"`
}

// Candidate is how one way to label did on the held-back labels.
type Candidate struct {
	Name string `json:"name"`
	Scores
}

// Errors are the standard errors of the scores to expect.
type Errors struct {
	Accuracy eval.Score `json:"accuracy"`
	AUC      eval.Score `json:"auc"` // with two classes
}

func errorsOf(s eval.Sample) *Errors {
	right := float64(s.Tally().Accuracy())
	e := &Errors{eval.Score(math.Sqrt(right * (1 - right) / float64(len(s.Truth)))), eval.Undefined()}
	if s.Classes == 2 {
		e.AUC = s.Rank(1, 1).AUCError
	}
	return e
}

func (s *stacker) compared(name string, unseen verdict) {
	if scores := s.lesson.scores(unseen); scores != nil {
		s.training.Compared = append(s.training.Compared, Candidate{name, *scores})
	}
}

// print adds the lines of a summary.
func (t *Training) print(fit *Fit, line func(title, format string, args ...any)) {
	if t.Reason != "" {
		line("why", "%s", t.Reason)
	}
	if t.Learner != "" {
		var shares []string
		for _, share := range t.Signals {
			shares = append(shares, fmt.Sprintf("%s %.0f%%", share.Name, 100*share.Value))
		}
		line("learner", "%s, trained on %d nodes", t.Learner, t.Rows)
		line("signals", "%s", strings.Join(shares, ", "))
	}
	if t.Dropped != nil {
		line("dropped", "%s, which do not repay their sweeps", strings.Join(t.Dropped, ", "))
	}
	for _, c := range t.Compared {
		line("compared", "%s: %s", c.Name, c.Scores)
	}
	if t.Coverage != nil {
		line("warning", "%s", t.Coverage)
	}
	switch {
	case fit == nil:
	case fit.Scores == nil:
		line("expect", "no score: checked labels are too few to hold any back")
	case t.Error == nil:
		line("expect", "AUC %s, from the positives against the unlabelled nodes", fit.Scores.AUC)
	default:
		line("expect", "%s, from %d held-back labels (standard errors: accuracy %s, AUC %s)", fit.Scores, fit.HeldBack, t.Error.Accuracy, t.Error.AUC)
	}
}
