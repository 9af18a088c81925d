package learn

import (
	"fmt"
	"strings"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// Report tells the user what a method did.
type Report struct {
	Method     string             `json:"method"`
	BaseRates  map[string]float64 `json:"base_rates"`
	Rounds     int                `json:"rounds"`
	Stop       string             `json:"stop"`
	DampedFrom int                `json:"damped_from,omitempty"`
	Changes    []float32          `json:"change_by_round,omitempty"`
	Fit        *Fit               `json:"fit,omitempty"`
	Training   *Training          `json:"training,omitempty"`
	TooGood    *TooGood           `json:"priors_too_good,omitempty"`
	Walk       *WalkChoice        `json:"walk,omitempty"`
	Cluster    *Clustering        `json:"cluster,omitempty"`
	Rule       *Rule              `json:"rule,omitempty"`
	// Model lacks the trained classifiers; Result.Trained has them.
	Model *model.Model `json:"model,omitempty"`
}

// Fit tells how a model was fitted.
type Fit struct {
	SharesFrom string `json:"base_rates_source"`
	// ChosenOn is "labels" or "priors", or empty if too few of either left the settings at their defaults.
	ChosenOn string  `json:"chosen_on,omitempty"`
	HeldBack int     `json:"held_back"`
	Trials   int     `json:"trials"`
	Scores   *Scores `json:"scores,omitempty"`

	structure structure
	// ByRound has the scores after each round from 1, and Sample what Scores were taken from.
	ByRound []Scores    `json:"scores_by_round,omitempty"`
	Sample  eval.Sample `json:"-"`
}

// Scores says how well held-back labels were predicted.
type Scores struct {
	Accuracy eval.Score `json:"accuracy"`
	MacroF1  eval.Score `json:"macro_f1"`
	AUC      eval.Score `json:"auc"`
	LogLoss  eval.Score `json:"log_loss"`
}

func scoresOf(sample eval.Sample) Scores {
	tally := sample.Tally()
	return Scores{tally.Accuracy(), tally.MacroF1(), sample.AUC(), tally.LogLoss()}
}

func (s Scores) String() string {
	return fmt.Sprintf("accuracy %s, macro F1 %s, AUC %s, log loss %s", s.Accuracy, s.MacroF1, s.AUC, s.LogLoss)
}

func (r *Report) describe(m *model.Model, outcome propagate.Outcome, roundChosen bool) {
	r.Model, r.Rounds, r.DampedFrom, r.Stop = m, outcome.Rounds, outcome.DampedFrom, outcome.Stop.String()
	r.Changes = outcome.Changes
	if roundChosen && outcome.Stop == propagate.OutOfRounds {
		r.Stop = "the round chosen on held-back nodes"
	}
	r.BaseRates = map[string]float64{}
	for class, share := range m.Shares {
		r.BaseRates[m.Classes[class]] = share
	}
}

func (r Report) String() string {
	var b strings.Builder
	line := func(title, format string, args ...any) {
		fmt.Fprintf(&b, "%-11s %s\n", title, fmt.Sprintf(format, args...))
	}
	m, source := r.Model, "from the model"
	if r.Fit != nil {
		source = r.Fit.SharesFrom
	}
	line("method", "%s", r.Method)
	line("base rate", "%s (%s)", byClass(m.Classes, func(class int) float64 { return m.Shares[class] }), source)
	if r.Fit != nil && (r.Training == nil || r.Method == propagate.BP.String()) {
		for _, link := range m.Links {
			line("homophily", "%s: %s", link.Type, byClass(m.Classes, func(class int) float64 { return link.Matrix[class][class] }))
		}
		if m.Confusion != nil {
			line("prior error", "%s", byClass(m.Classes, func(class int) float64 { return 1 - m.Confusion[class][class] }))
		}
		t := m.Tuning
		line("tempering", "%g / degree^%g, priors weighed %g, recentred %t", t.Strength, t.Decay, t.PriorWeight, t.Recentre)
		switch {
		case r.Training != nil:
		case r.Fit.ChosenOn == "":
			line("held back", "nothing: too few labels, so these are the default settings")
		case r.Fit.Scores == nil:
			line("held back", "%d priors, which chose among %d settings; without labels there is no score", r.Fit.HeldBack, r.Fit.Trials)
		default:
			line("held back", "%d labels, which chose among %d settings: %s", r.Fit.HeldBack, r.Fit.Trials, r.Fit.Scores)
		}
	}
	if r.Walk != nil {
		line("walk", "%s", r.Walk)
	}
	if r.Cluster != nil {
		line("pieces", "%s", r.Cluster.describe(m.Classes))
	}
	if r.Training != nil {
		r.Training.print(r.Fit, line)
	}
	if r.TooGood != nil {
		line("warning", "%s", r.TooGood)
	}
	if r.Training == nil || r.Rounds > 0 {
		line("rounds", "%d (%s)", r.Rounds, r.Stop)
	}
	if r.Rule != nil {
		line("rule", "%s", r.Rule)
	}
	if r.DampedFrom > 0 {
		line("damped", "from round %d, since the beliefs oscillated", r.DampedFrom)
	}
	return b.String()
}

// byClass lists a number for each class, or for the first few of many.
func byClass(classes []string, value func(class int) float64) string {
	const most = 8
	var parts []string
	for class, name := range classes[:min(len(classes), most)] {
		parts = append(parts, fmt.Sprintf("%s %.3g", name, value(class)))
	}
	if len(classes) > most {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ", ")
}
