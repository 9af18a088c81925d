package pipeline

import (
	"context"
	"fmt"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/eval/match"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/table"
)

// EvalSummary holds the scores of some predictions.
type EvalSummary struct {
	match.Counts
	Accuracy eval.Score `json:"accuracy"`
	MacroF1  eval.Score `json:"macro_f1"`
	*PositiveScores
	LogLoss          eval.Score      `json:"log_loss"`
	CalibrationError eval.Score      `json:"calibration_error"`
	Classes          []ClassScores   `json:"classes"`
	Confusion        [][]float64     `json:"confusion"` // by true class, then predicted class
	Files            []format.Report `json:"files"`
}

// PositiveScores are the scores of the positive class, where there is one.
type PositiveScores struct {
	Positive string `json:"positive"`
	eval.ClassScores
	eval.Ranked
	AtPrecision float64 `json:"at_precision"`
}

// ClassScores are the scores of a class, with its name.
type ClassScores struct {
	Class string `json:"class"`
	eval.ClassScores
}

// Eval scores predictions against the truth.
func Eval(ctx context.Context, b budget.Budget, o match.Options) (*EvalSummary, error) {
	if len(o.Predictions) == 0 || len(o.Truth) == 0 {
		return nil, fault.Usage.Errorf("eval needs both --predictions and --truth")
	}
	if !(o.Precision > 0 && o.Precision <= 1) {
		return nil, fault.Usage.Errorf("--at-precision must be above 0 and at most 1, as in 0.9")
	}
	r, err := match.Score(ctx, b, o)
	if err != nil {
		return nil, err
	}
	s := &EvalSummary{
		Counts: r.Counts, Accuracy: r.Tally.Accuracy(), MacroF1: r.Tally.MacroF1(), LogLoss: r.Tally.LogLoss(),
		CalibrationError: r.Tally.CalibrationError(), Confusion: r.Tally.Confusion(), Files: r.Files,
	}
	for class, scores := range r.Tally.Classes() {
		s.Classes = append(s.Classes, ClassScores{r.Classes[class], scores})
		if class == r.Positive {
			s.PositiveScores = &PositiveScores{r.Classes[class], scores, r.Ranked, o.Precision}
		}
	}
	return s, nil
}

func (s *EvalSummary) String() string {
	w := table.NewAligned()
	fmt.Fprintf(w, "nodes\t%d\n", s.Nodes)
	for _, count := range []struct {
		what  string
		nodes int64
	}{
		{"  reached by no evidence", s.Unreached}, {"  abstained on", s.Abstained}, {"  matched by www twin", s.Twins},
		{"skipped as given", s.Given}, {"skipped as assumed", s.Assumed}, {"skipped as undecided", s.Undecided},
	} {
		if count.nodes > 0 {
			fmt.Fprintf(w, "%s\t%d\n", count.what, count.nodes)
		}
	}
	fmt.Fprintf(w, "accuracy\t%v\nmacro F1\t%v\n", s.Accuracy, s.MacroF1)
	if p := s.PositiveScores; p != nil {
		fmt.Fprintf(w, "positive class\t%s\nAUC\t%v (standard error %v)\nF1\t%v\naverage precision\t%v\n",
			p.Positive, p.AUC, p.AUCError, p.F1, p.AveragePrecision)
		fmt.Fprintf(w, "recall at precision %g\t%v", p.AtPrecision, p.Ranked.Recall)
		if p.Threshold.Defined() {
			fmt.Fprintf(w, " (threshold %v)", float32(p.Threshold)) // in full, since it may be typed in
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "log loss\t%v\ncalibration error\t%v\n", s.LogLoss, s.CalibrationError)
	fmt.Fprint(w, "\nclass\tnodes\tprecision\trecall\tF1\tfalse-positive rate\n")
	for _, c := range s.Classes {
		fmt.Fprintf(w, "%s\t%.0f\t%v\t%v\t%v\t%v\n", c.Class, c.Support, c.Precision, c.Recall, c.F1, c.FalsePositiveRate)
	}
	if widest := 20; len(s.Classes) > widest {
		fmt.Fprint(w, "\nThe confusion matrix is too wide to print; --json has it.\n")
	} else {
		fmt.Fprint(w, "\ntrue \\ predicted")
		for _, c := range s.Classes {
			fmt.Fprintf(w, "\t%s", c.Class)
		}
		for class, row := range s.Confusion {
			fmt.Fprintf(w, "\n%s", s.Classes[class].Class)
			for _, nodes := range row {
				fmt.Fprintf(w, "\t%.0f", nodes)
			}
		}
		fmt.Fprintln(w)
	}
	return w.String()
}
