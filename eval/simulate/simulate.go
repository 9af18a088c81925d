// Package simulate repeats the paper's experiments on the engine that labels
// real graphs, and sets the results beside the paper's analysis.
//
// An experiment draws random graphs from a model and runs a code on each under
// that same model. Edge error is the share of messages that name the wrong class
// for their sender, as in the paper; node error is the share of nodes whose
// likeliest class is wrong.
package simulate

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/ingest/generate"
	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/analysis"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

// Experiment describes the graphs of one point of a figure.
type Experiment struct {
	Model  *model.Model
	Nodes  int
	Degree float64
	Graphs int
	Rounds int
	Seed   uint64
}

// Result holds the errors of one code, as means over the graphs.
type Result struct {
	// ByRound[i] holds the errors once nodes have heard i rounds. Its edge error
	// is the paper's p_i.
	ByRound []analysis.Errors
	// Best holds the errors of each graph's best round, which only the truth can tell.
	Best analysis.Errors
	// Stopped is the node error where kith's stopping rule ends the run.
	Stopped float64
}

// Bytes returns the heap that a graph of the experiment takes while it is laid out.
func (x Experiment) Bytes() int64 { return int64(float64(x.Nodes) * (4*x.Degree + 1)) }

// Run returns a result for each code.
func (x Experiment) Run(ctx context.Context, space *shard.Space, codes ...propagate.Code) ([]Result, error) {
	results := make([]Result, len(codes))
	for i := range results {
		results[i].ByRound = make([]analysis.Errors, x.Rounds+1)
	}
	for graph := range x.Graphs {
		g, err := x.draw(ctx, space, x.Seed+uint64(graph)<<32)
		if err != nil {
			return nil, err
		}
		for i, code := range codes {
			if err := g.measure(ctx, code, x, &results[i]); err != nil {
				return nil, err
			}
		}
		if err := errors.Join(g.evidence.Close(), g.Close()); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// drawn is one random graph.
type drawn struct {
	*propagate.Graph
	evidence *propagate.Evidence
	truth    []uint8
}

func (x Experiment) draw(ctx context.Context, space *shard.Space, seed uint64) (*drawn, error) {
	m := x.Model
	source, err := generate.New(m.Spec(generate.Spec{Nodes: int64(x.Nodes), Degree: x.Degree, Seed: seed}))
	if err != nil {
		return nil, err
	}
	keys, some := make([]curve.Key, 0, source.Arcs()), make([]generate.Arc, 4096)
	for first := int64(0); first < source.Arcs(); first += int64(len(some)) {
		some = some[:min(int64(len(some)), source.Arcs()-first)]
		source.Fill(some, first)
		for _, arc := range some {
			keys = append(keys, curve.Arc(arc.Source, arc.Target))
		}
	}
	arcs := shard.NewArcs(keys)
	layout, err := shard.Build(ctx, space, arcs, shard.ShapeFor(x.Nodes, arcs.Edges(), propagate.Width(len(m.Classes))))
	if err != nil {
		return nil, err
	}
	g := &drawn{Graph: propagate.NewGraph(layout, nil), truth: make([]uint8, x.Nodes)}
	g.evidence, err = propagate.NewEvidence(ctx, g.Graph, m.Classes, false, func(t *shard.Tile, facts []propagate.Fact, _ []float32) error {
		for v := range facts {
			node := uint32(t.First + v)
			g.truth[node] = uint8(source.Class(node))
			facts[v] = propagate.Fact{Flags: propagate.Live | propagate.HardPrior, Guess: uint8(source.Prior(node)), Draw: uint8(name.HashNumber(uint64(node)))}
		}
		return nil
	})
	return g, err
}

// measure adds this graph's share to a result.
func (g *drawn) measure(ctx context.Context, code propagate.Code, x Experiment, r *Result) error {
	wrongEdges, nodeErrors := make([]atomic.Int64, x.Rounds+1), make([]float64, x.Rounds+1)
	run := func(s propagate.Settings) (float64, error) {
		s.Model, s.Code = x.Model, code
		beliefs, err := propagate.Infer(ctx, g.Graph, g.evidence, s)
		if err != nil {
			return 0, err
		}
		wrong, err := g.nodeError(ctx, beliefs)
		return wrong, errors.Join(err, beliefs.Close())
	}
	_, err := run(propagate.Settings{
		Rounds: x.Rounds + 1, // so that the last round sends
		Tap: func(round int, t *shard.Tile, at []uint16, classes []uint8) {
			truth, wrong := g.truth[t.First:], int64(0)
			for i, class := range classes {
				wrong += int64(min(truth[at[i]]^class, 1))
			}
			wrongEdges[round].Add(wrong)
		},
		Watch: func(round int, b *propagate.Beliefs) (_ bool, err error) {
			nodeErrors[round], err = g.nodeError(ctx, b)
			return round == x.Rounds, err
		},
	})
	if err != nil {
		return err
	}
	share, edgeErrors := 1/float64(x.Graphs), make([]float64, x.Rounds+1)
	for i := range r.ByRound {
		edgeErrors[i] = float64(wrongEdges[i].Load()) / float64(max(g.Ends(), 1))
		r.ByRound[i].Edge += float64(share * edgeErrors[i])
		r.ByRound[i].Node += float64(share * nodeErrors[i])
	}
	r.Best.Edge += float64(share * slices.Min(edgeErrors))
	r.Best.Node += float64(share * slices.Min(nodeErrors))
	stopped, err := run(propagate.Settings{Rounds: propagate.DefaultRounds, Tolerance: propagate.DefaultTolerance})
	r.Stopped += float64(share * stopped)
	return err
}

func (g *drawn) nodeError(ctx context.Context, b *propagate.Beliefs) (float64, error) {
	predictions, err := b.Predict(ctx)
	if err != nil {
		return 0, err
	}
	var wrong atomic.Int64
	k := len(predictions.Classes)
	err = g.EachTile(ctx, func(t *shard.Tile) error {
		p, here := predictions.P.Read(t), int64(0)
		for v, class := range g.truth[t.First:][:t.Len] {
			if eval.Likeliest(p[v*k:][:k]) != int(class) {
				here++
			}
		}
		wrong.Add(here)
		return nil
	})
	return float64(wrong.Load()) / float64(len(g.truth)), errors.Join(err, predictions.Close())
}

// Predict returns what the analysis says of each round, or nil where it has no
// recursion: for belief propagation among many classes.
func (x Experiment) Predict(ctx context.Context, code propagate.Code, rounds int) *analysis.Report {
	g := analysis.Graph{Model: x.Model, Links: []analysis.Links{{Type: "out", Mean: x.Degree / 2}, {Type: "in", Mean: x.Degree / 2}}}
	return g.Report(ctx, rounds, int(code))
}
