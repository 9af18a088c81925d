package learn

import (
	"context"
	"errors"
	"fmt"
	"math"

	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// walkDirections are the ways in which predictions can travel.
var walkDirections = map[string]links.Side{"forwards": links.Forwards, "backwards": links.Backwards, "both": links.BothWays}

// WalkChoice says how predictions walk. What is left empty is chosen on held-back labels.
type WalkChoice struct {
	Direction string  `json:"direction,omitempty"`
	Damping   float64 `json:"damping,omitempty"`
}

func (c WalkChoice) String() string { return fmt.Sprintf("%s, damping %g", c.Direction, c.Damping) }

func (c WalkChoice) check() error {
	switch {
	case c.Direction != "" && walkDirections[c.Direction] == 0:
		return fault.Usage.Errorf("--direction must be forwards, backwards or both")
	case !(c.Damping >= 0 && c.Damping < 1):
		return fault.Usage.Errorf("--damping is the chance of following a link; give more than 0 and less than 1, such as 0.85")
	}
	return nil
}

// walkChoices lists what the user left open. The first serves if no labels can choose.
func (s *stacker) walkChoices() (choices []WalkChoice) {
	directions, dampings := []string{"both"}, []float64{0.6, 0.3, links.DefaultDamping}
	if s.Walk.Direction != "" {
		directions[0] = s.Walk.Direction
	} else if s.directed() {
		directions = append(directions, "forwards", "backwards")
	}
	if s.Walk.Damping != 0 {
		dampings = []float64{s.Walk.Damping}
	}
	for _, direction := range directions {
		for _, damping := range dampings {
			choices = append(choices, WalkChoice{direction, damping})
		}
	}
	return choices
}

// walked lets each class walk at random from where it is predicted, with restart, and weighs
// each node's own prediction against the share of each class in what arrives there.
func (s *stacker) walked(ctx context.Context) (*Result, error) {
	const roughly = 1e-2 // tells choices apart as well as any finer tolerance
	choices, spreads := s.walkChoices(), []spread{}
	for _, choice := range choices {
		spreads = append(spreads, s.arrivals(choice, max(s.Tolerance, roughly), nil))
	}
	found, err := s.trySpreads(ctx, spreads...)
	if err != nil {
		return nil, err
	}
	best, least := 0, math.Inf(1)
	for i, held := range found {
		if loss := s.lesson.loss(held.weighed(s.calibration(held), s.stack.Shares)); loss < least {
			best, least = i, loss
		}
	}
	var course Report
	c := s.calibration(found[best])
	r, err := s.smoothed(ctx, s.arrivals(choices[best], s.Tolerance, &course), found[best], func(n surroundings) verdict { return n.weighed(c, s.stack.Shares) })
	r.Walk, r.Rounds, r.Stop = &choices[best], course.Rounds, course.Stop
	return r, err
}

// arrivals is the spread of one walk. The last walk of a run has a course,
// in which it notes how it ended, and the checkpoint.
func (s *stacker) arrivals(choice WalkChoice, tolerance float64, course *Report) spread {
	w := links.Walk{Along: walkDirections[choice.Direction], Damping: choice.Damping, Tolerance: tolerance, Rounds: max(s.Rounds, 0), Arrivals: true}
	if s.Rounds == 0 {
		w.Damping = 0
	}
	if course != nil {
		w.Checkpoint = s.Checkpoint
	} else {
		course = new(Report)
	}
	return func(ctx context.Context, chances shard.Column[float32]) (shard.Column[float32], error) {
		scores, err := w.Run(ctx, s.Graph, chances)
		if err != nil {
			return chances, err
		}
		if course.Rounds, course.Stop = s.hops(scores.Rounds), "the last round"; scores.Converged {
			course.Stop = "converged"
		}
		shares, err := s.arrived(ctx, scores)
		return shares.Column, err
	}
}

// arrived turns the scores of a walk into the share of each class at every node, and closes them.
func (s *stacker) arrived(ctx context.Context, scores *links.Scores) (block, error) {
	// Where a hundredth of the mean arrives, it is half believed.
	faint := sum(scores.Lengths) / float64(s.Evidence.Nodes) / 100
	shares, err := s.derive(ctx, s.stack.Classes, func(row []float32, from [][]float32) {
		for class, score := range from[0] {
			row[class] = float32(float64(score) * scores.Lengths[class])
		}
		sharesAround(row, s.stack.Shares, faint)
	}, scores.Column)
	return shares, errors.Join(err, scores.Close())
}

// walkedOpinions gives what --method walk weighs against a node's own opinion: the share
// of each class in what arrives. Unlike smoothed opinions, it leaves that opinion out.
func (s *stacker) walkedOpinions(ctx context.Context, _ *stage, v view) ([]block, error) {
	chances, err := s.fromChances(ctx, s.stack.Classes, v, fromLabel|fromOpinion, func(row, p []float32) { copy(row, p) })
	if err != nil {
		return nil, err
	}
	w := links.Walk{Along: links.BothWays, Damping: links.DefaultDamping, Rounds: max(s.hops(walkRounds), 1), Arrivals: true}
	scores, err := w.Run(ctx, s.Graph, chances.Column)
	if err != nil {
		return nil, err
	}
	shares, err := s.arrived(ctx, scores)
	if err = errors.Join(err, chances.Close()); err != nil {
		return nil, err
	}
	bits, err := s.sharesOf(ctx, walkColumns, shares)
	return []block{bits}, err
}
