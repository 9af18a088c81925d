package explain

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"kith.example/kith.git/eval/report"
	"kith.example/kith.git/internal/table"
)

const (
	remainderPart = "remainder"
	// trifle is the least remainder that the text shows.
	trifle = 0.005
)

func (e *Explanation) String() string {
	w := table.NewAligned()
	// Names come from the web, and must not steer the terminal.
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = report.Text(cell)
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	row("node", e.Node)
	row("label", fmt.Sprintf("%s (%s): %s", e.Label, e.Source, largest(e.Probabilities, "%s %.4g")))
	if e.Prior == nil {
		row("prior", "none")
	} else {
		row("prior", cmp.Or(largest(e.Prior.Probabilities, "%s %.4g"), e.Prior.Class))
	}
	row("run", fmt.Sprintf("%d (%s)", e.Run, e.Method))
	if v := e.Evidence; v != nil {
		row()
		row(fmt.Sprintf("For %s against %s, in bits; each bit doubles the odds:", v.For, v.Against))
		for _, part := range v.Parts {
			if part.Name != remainderPart || math.Abs(part.Value) >= trifle {
				row("  "+part.Name, signed(&part.Value))
			}
		}
		row("  total", signed(&v.Total))
	}
	if first := slices.IndexFunc(e.Features, func(f Feature) bool { return f.BeforeLinks }); first >= 0 {
		row()
		row("What moved its own opinion most, before the links:")
		for _, f := range e.Features[first:] {
			row("  "+f.Name, signed(&f.Contribution))
		}
	}
	adds := ""
	if len(e.Links) > 0 {
		if e.Links[0].Contribution != nil {
			adds = "   bits"
		}
		row()
		row("links", "count", "to nodes labelled")
		for _, l := range e.Links {
			row(l.Type, fmt.Sprint(l.Count), largest(l.Labels, "%s %d"))
		}
	}
	if len(e.Neighbours) > 0 {
		row()
		row("neighbour", "link", "label", "source", "probability", adds)
		for _, n := range e.Neighbours {
			row(n.Node, n.Type, n.Label, n.Source, fmt.Sprintf("%.4f", n.Probability), signed(n.Contribution))
		}
	}
	if len(e.Notes) > 0 {
		row()
	}
	for _, note := range e.Notes {
		row(note)
	}
	return w.String()
}

func signed(x *float64) string {
	if x == nil {
		return ""
	}
	return fmt.Sprintf("%+7.3f", *x)
}

// largest lists the classes with the largest values, the largest first.
func largest[T float32 | int64](values map[string]T, format string) string {
	const most = 5
	classes := slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) })
	var parts []string
	for _, class := range classes[:min(len(classes), most)] {
		parts = append(parts, fmt.Sprintf(format, class, values[class]))
	}
	if len(classes) > most {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ", ")
}
