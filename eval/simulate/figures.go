package simulate

import (
	"context"
	"fmt"
	"math"

	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// Figure is a table of errors and the plot that shows it.
type Figure struct {
	Name    string      `json:"name"`
	Title   string      `json:"title"`
	Columns []string    `json:"columns"`
	Rows    [][]float64 `json:"rows"`
	// The plot has the columns Lines over the column X, with a colour for each
	// value of the column Group, if that is not negative.
	X, Group int   `json:"-"`
	Lines    []int `json:"-"`
	LogX     bool  `json:"-"`
}

// Lab runs the experiments of figures, each only once.
type Lab struct {
	// Base gives the nodes, degree, graphs, rounds and seed. Each figure sets the model.
	Base  Experiment
	Space *shard.Space
	done  map[string]outcome
}

// outcome is an experiment with its results for the two codes of the paper.
type outcome struct {
	Experiment
	bp, smp Result
}

// analysisRounds is enough for the recursion to converge.
const analysisRounds = 25

func (o outcome) limit(ctx context.Context) float64 {
	predicted := o.Predict(ctx, propagate.SMP, analysisRounds).EdgeError
	return predicted[len(predicted)-1]
}

// Drawing is a figure that can be drawn.
type Drawing struct {
	Name string
	draw func(context.Context, *Lab) (*Figure, error)
}

// Drawings lists the figures of the paper, and those that it only describes.
var Drawings = []Drawing{{"2", figure2}, {"3", figure3}, {"4", figure4}, {"classes", manyClasses}, {"growth", growth}}

// Draw runs what a figure needs.
func (l *Lab) Draw(ctx context.Context, d Drawing) (*Figure, error) {
	f, err := d.draw(ctx, l)
	if err != nil {
		return nil, err
	}
	f.Name = "figure-" + d.Name
	return f, ctx.Err()
}

// each runs some experiments and hands on their outcomes in order.
func (l *Lab) each(ctx context.Context, experiments []Experiment, visit func(outcome)) error {
	stage := progress.Start(ctx, "simulate", int64(len(experiments)))
	defer stage.End()
	if l.done == nil {
		l.done = map[string]outcome{}
	}
	for _, x := range experiments {
		key := fmt.Sprint(*x.Model, x.Nodes, x.Graphs, x.Rounds)
		if _, ok := l.done[key]; !ok {
			results, err := x.Run(progress.With(ctx, nil), l.Space, propagate.BP, propagate.SMP)
			if err != nil {
				return err
			}
			l.done[key] = outcome{x, results[0], results[1]}
		}
		visit(l.done[key])
		stage.Add(1)
	}
	return nil
}

// grid returns an experiment for each prior error and homophily, both in percent.
func (l *Lab) grid(build func(homophily, priorError float64) *model.Model, priorErrors, homophilies []float64) (experiments []Experiment) {
	for _, priorError := range priorErrors {
		for _, homophily := range homophilies {
			x := l.Base
			x.Model = build(homophily/100, priorError/100)
			experiments = append(experiments, x)
		}
	}
	return experiments
}

func twoClasses(homophily, priorError float64) *model.Model {
	return model.Symmetric([]string{"green", "red"}, homophily, priorError)
}

func (l *Lab) paperGrid() []Experiment {
	return l.grid(twoClasses, []float64{10, 20, 30, 40}, []float64{50, 55, 60, 65, 70, 75, 80, 85, 90})
}

// point returns the prior error and the homophily, then more numbers.
func (o outcome) point(more ...float64) []float64 {
	tidy := func(x float64) float64 { return math.Round(x*1e6) / 1e6 }
	return append([]float64{tidy(1 - o.Model.Confusion[0][0]), tidy(o.Model.Links[0].Matrix[0][0])}, more...)
}

func figure2(ctx context.Context, l *Lab) (*Figure, error) {
	f := &Figure{
		Title:   "Belief propagation and simple message passing, at the best round",
		Columns: []string{"prior_error", "homophily", "bp_edge", "smp_edge", "bp_node", "smp_node", "bp_node_stopped", "smp_node_stopped"},
		X:       1, Lines: []int{2, 3},
	}
	return f, l.each(ctx, l.paperGrid(), func(o outcome) {
		f.Rows = append(f.Rows, o.point(o.bp.Best.Edge, o.smp.Best.Edge, o.bp.Best.Node, o.smp.Best.Node, o.bp.Stopped, o.smp.Stopped))
	})
}

func figure3(ctx context.Context, l *Lab) (*Figure, error) {
	f := &Figure{
		Title:   "Simple message passing: analysis and simulation",
		Columns: []string{"prior_error", "homophily", "analysis", "smp_edge", "smp_node"},
		X:       1, Lines: []int{2, 3},
	}
	return f, l.each(ctx, l.paperGrid(), func(o outcome) {
		f.Rows = append(f.Rows, o.point(o.limit(ctx), o.smp.Best.Edge, o.smp.Best.Node))
	})
}

func figure4(ctx context.Context, l *Lab) (*Figure, error) {
	f := &Figure{
		Title:   "Error by round, where short cycles spoil the analysis",
		Columns: []string{"prior_error", "homophily", "round", "analysis", "smp_edge", "smp_node", "smp_edge_best"},
		X:       2, Group: 1, Lines: []int{3, 4},
	}
	return f, l.each(ctx, l.grid(twoClasses, []float64{45}, []float64{60, 65, 70, 75, 80}), func(o outcome) {
		for round, predicted := range o.Predict(ctx, propagate.SMP, o.Rounds).EdgeError {
			f.Rows = append(f.Rows, o.point(float64(round), predicted, o.smp.ByRound[round].Edge, o.smp.ByRound[round].Node, o.smp.Best.Edge))
		}
	})
}

func manyClasses(ctx context.Context, l *Lab) (*Figure, error) {
	f := &Figure{
		Title:   "Eight classes at the leaves of a tree, at the best round",
		Columns: []string{"prior_error", "homophily", "analysis", "bp_edge", "smp_edge", "bp_node", "smp_node"},
		X:       1, Lines: []int{2, 3, 4},
	}
	tree := func(homophily, priorError float64) *model.Model { return model.Tree(3, homophily, priorError) }
	return f, l.each(ctx, l.grid(tree, []float64{20, 50}, []float64{20, 30, 40, 50, 60}), func(o outcome) {
		f.Rows = append(f.Rows, o.point(o.limit(ctx), o.bp.Best.Edge, o.smp.Best.Edge, o.bp.Best.Node, o.smp.Best.Node))
	})
}

// Growth is how many times larger than the others the graphs of the figure "growth" get.
const Growth = 256

func growth(ctx context.Context, l *Lab) (*Figure, error) {
	f := &Figure{
		Title:   "The gap to the analysis closes as the graph grows",
		Columns: []string{"prior_error", "homophily", "nodes", "graphs", "analysis", "bp_edge", "smp_edge", "bp_node", "smp_node"},
		X:       2, Group: -1, Lines: []int{4, 5, 6}, LogX: true,
	}
	var experiments []Experiment
	for scale := 1; scale <= Growth; scale *= 4 {
		x := l.Base
		x.Model, x.Nodes, x.Graphs = twoClasses(0.7, 0.45), x.Nodes*scale, max(x.Graphs/scale, min(x.Graphs, 4))
		experiments = append(experiments, x)
	}
	return f, l.each(ctx, experiments, func(o outcome) {
		f.Rows = append(f.Rows, o.point(float64(o.Nodes), float64(o.Graphs), o.limit(ctx), o.bp.Best.Edge, o.smp.Best.Edge, o.bp.Best.Node, o.smp.Best.Node))
	})
}

// Rounds runs the base experiment under its own model, and lists its errors by
// round beside the analysis.
func (l *Lab) Rounds(ctx context.Context, codes ...propagate.Code) (*Figure, error) {
	defer progress.Start(ctx, "simulate", 0).End()
	x := l.Base
	results, err := x.Run(progress.With(ctx, nil), l.Space, codes...)
	if err != nil {
		return nil, err
	}
	f := &Figure{Name: "rounds", Title: "Error by round", Columns: []string{"round"}, Rows: make([][]float64, x.Rounds+1), Group: -1}
	for round := range f.Rows {
		f.Rows[round] = []float64{float64(round)}
	}
	for i, code := range codes {
		name, r := code.Name(), results[i]
		add := func(column string, value func(round int) float64) {
			f.Columns = append(f.Columns, name+column)
			for round := range f.Rows {
				f.Rows[round] = append(f.Rows[round], value(round))
			}
		}
		if predicted := x.Predict(ctx, code, x.Rounds); predicted != nil && ctx.Err() == nil {
			f.Lines = append(f.Lines, len(f.Columns))
			add("_analysis", func(round int) float64 { return predicted.EdgeError[round] })
		}
		f.Lines = append(f.Lines, len(f.Columns))
		add("_edge", func(round int) float64 { return r.ByRound[round].Edge })
		add("_node", func(round int) float64 { return r.ByRound[round].Node })
		f.Title += fmt.Sprintf("\n%s: edge error %.4f and node error %.4f at the best round; node error %.4f where kith stops", name, r.Best.Edge, r.Best.Node, r.Stopped)
	}
	return f, ctx.Err()
}
