package pipeline

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate/analysis"
	"kith.example/kith.git/propagate/model"
)

// The limits of Analyze. A round's work grows with the degree and the classes.
const (
	maxAnalyzedRounds = 1000
	maxAnalyzedVotes  = 1e6 // degree times classes
)

// AnalyzeOptions describes a random graph and a method to predict on it.
type AnalyzeOptions struct {
	Recipe     model.Recipe
	Degree     float64           // shared evenly among the model's types of link
	Links      map[string]string // the mean count of each type, in place of Degree
	LabelShare float64
	Method     string
	Bits       int
	Rounds     int
	Nodes      int64 // zero if unknown
}

// Analyze predicts the errors of a method, round by round.
func Analyze(ctx context.Context, o AnalyzeOptions) (*analysis.Report, error) {
	m, err := o.Recipe.Build()
	if err != nil {
		return nil, err
	}
	g := analysis.Graph{Model: m}
	if g.Links, err = o.links(m); err != nil {
		return nil, err
	}
	degree := 0.0
	for _, links := range g.Links {
		degree += links.Mean
	}
	if err := o.check(m, degree); err != nil {
		return nil, err
	}
	if o.LabelShare > 0 {
		if m.Confusion != nil {
			g.Evidence = analysis.HardPriors(m.Confusion)
		}
		g.Evidence = analysis.WithLabels(g.Evidence, o.LabelShare)
	}

	report := g.Report(ctx, o.Rounds, map[string]int{"smp": 1, "quantized": o.Bits, "bp": analysis.Floats}[o.Method])
	if o.Nodes > 0 {
		report.MarkUnsafe(o.Nodes, degree)
	}
	return report, ctx.Err()
}

func (o AnalyzeOptions) links(m *model.Model) (links []analysis.Links, err error) {
	for _, linkType := range slices.Sorted(maps.Keys(o.Links)) {
		mean, err := strconv.ParseFloat(o.Links[linkType], 64)
		if err != nil || !(mean >= 0) {
			return nil, fault.Usage.Errorf("--links gives %q the count %q; write it as in out=8,in=8,mutual=4", linkType, o.Links[linkType])
		}
		if m.Matrix(linkType) == nil {
			return nil, fault.Usage.Errorf("--links names %q, and the model has no matrix of that type", linkType)
		}
		links = append(links, analysis.Links{Type: linkType, Mean: mean})
	}
	if links == nil {
		for _, link := range m.Links {
			links = append(links, analysis.Links{Type: link.Type, Mean: o.Degree / float64(len(m.Links))})
		}
	}
	return links, nil
}

func (o AnalyzeOptions) check(m *model.Model, degree float64) error {
	k := len(m.Classes)
	switch limit := int(maxAnalyzedVotes) / k; {
	case !slices.Contains([]string{"smp", "bp", "quantized"}, o.Method):
		return fault.Usage.Errorf("there is no analysis of %q; choose --method smp, bp or quantized", o.Method)
	case !slices.Contains([]int{2, 3, 4, 8}, o.Bits):
		return fault.Usage.Errorf("--bits takes 2, 3, 4 or 8; one bit is --method smp")
	case o.Rounds < 0 || o.Rounds > maxAnalyzedRounds:
		return fault.Usage.Errorf("--rounds takes a number from 0 to %d", maxAnalyzedRounds)
	case !(degree >= 0 && degree <= float64(limit)):
		return fault.Usage.Errorf("with %d classes the degree must be from 0 to %d", k, limit)
	case !(o.LabelShare >= 0 && o.LabelShare <= 1):
		return fault.Usage.Errorf("--label-share takes a number from 0 to 1")
	case k > 2 && (o.Method != "smp" || o.LabelShare > 0):
		return fault.Usage.Errorf("with more than two classes only --method smp can be analysed, and without --label-share")
	case m.Confusion == nil && o.LabelShare == 0:
		return fault.At(o.Recipe.File, 0, `the model has no "confusion" matrix, so no node has evidence; add one, or give --label-share`)
	}
	return nil
}
