package learn

import (
	"context"
	"fmt"
	"math"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/internal/parallel"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// settings are the choices that only a run can judge.
type settings struct {
	Structure                    structure
	Strength, Decay, PriorWeight float64
	Recentre                     bool
}

// trial is how some settings did on the held-back nodes.
type trial struct {
	Settings settings
	Rounds   []roundScore // from round 1
	Best     int          // the round to stop after
	Losses   []float32    // of each node, in that round
	Sample   eval.Sample  // of the round that the run will stop after
}

type roundScore struct {
	Loss        float64 // mean, in bits
	Calibration *model.Calibration
	Scores      Scores
}

// lead returns by how many standard errors the losses of a lie below those of b.
func lead(a, b []float32) float64 {
	var total, squares float64
	for i := range a {
		gain := float64(b[i] - a[i])
		total, squares = total+gain, squares+float64(gain*gain)
	}
	return total / math.Sqrt(max(squares-total*total/float64(len(a)), 0)+1e-12)
}

// fold is one run of every trial: some nodes hidden, and the counts without them.
type fold struct {
	nodes  []uint32
	hidden propagate.Hidden
	pairs  *pairs
	models map[structure]*model.Model
}

// judge scores settings on held-back nodes.
type judge struct {
	*Task
	code   propagate.Code
	shares []float64
	kind   propagate.Flags
	folds  []fold
	truth  []int32 // of the nodes of all folds in turn, if they are labels
	blank  scored  // their targets and weights
}

func (t *Task) model(base *model.Model, s settings) *model.Model {
	m := *base
	m.Tuning = &model.Tuning{Strength: s.Strength, Decay: s.Decay, Recentre: s.Recentre, PriorWeight: s.PriorWeight}
	if t.Evidence.SoftPriors > 0 {
		m.Tuning.PriorShares = t.priorShares()
	}
	return &m
}

// run returns what the held-back nodes heard in each round. The first fold goes
// on while its loss falls, and the others for as many rounds.
func (j *judge) run(ctx context.Context, s settings) (byRound []scored, err error) {
	const leastRounds, mostRounds, patience, leastGain = 5, 30, 2, 0.002
	for i := range j.folds {
		f := &j.folds[i]
		if f.models[s.Structure] == nil {
			f.models[s.Structure] = j.estimate(f.pairs, j.shares, s.Structure)
		}
		var (
			own         []float32
			least       = math.Inf(1)
			lastGain    int
			calibration *model.Calibration
		)
		watch := func(round int, b *propagate.Beliefs) (stop bool, err error) {
			if round == 0 {
				own, err = b.Own.Pick(nil, 0, f.nodes)
				return false, err
			}
			if i == 0 {
				byRound = append(byRound, j.blank)
			}
			r := &byRound[round-1]
			r.own = append(r.own, own...)
			if r.heard, err = b.Heard.Pick(r.heard, 0, f.nodes); i > 0 || err != nil {
				return false, err
			}
			first := *r
			first.weights = first.weights[:len(f.nodes)]
			calibration = j.calibrate(&first, calibration)
			if loss := sum(first.losses(calibration)); loss < least-leastGain*math.Abs(loss) {
				least, lastGain = loss, round
			}
			return round >= max(leastRounds, lastGain+patience), nil
		}
		run := propagate.Settings{Model: j.model(f.models[s.Structure], s), Code: j.code, Rounds: len(byRound), Hidden: f.hidden, Watch: watch}
		if i == 0 {
			run.Rounds = mostRounds
		}
		beliefs, err := propagate.Infer(ctx, j.Graph, j.Evidence, run)
		if err != nil {
			return nil, err
		}
		if err := beliefs.Close(); err != nil {
			return nil, err
		}
	}
	return byRound, nil
}

// calibrate fits to labels. Hidden priors are too noisy to calibrate on.
func (j *judge) calibrate(s *scored, start *model.Calibration) *model.Calibration {
	if j.kind != propagate.Given {
		return asIs(j.shares)
	}
	return s.calibrate(j.shares, start)
}

func (j *judge) try(ctx context.Context, s settings) (trial, error) {
	return propagate.Remember(j.Checkpoint, fmt.Sprint("trial ", j.code, s), func() (trial, error) {
		byRound, err := j.run(ctx, s)
		if err != nil {
			return trial{}, err
		}
		t, losses := trial{Settings: s, Rounds: make([]roundScore, len(byRound)), Best: 1}, make([][]float32, len(byRound))
		err = parallel.Each(ctx, j.Graph.Space().Workers(), len(byRound), func(_, i int) error {
			calibration := j.calibrate(&byRound[i], nil)
			each := byRound[i].losses(calibration)
			t.Rounds[i] = roundScore{sum(each) / sum(j.blank.weights), calibration, scoresOf(j.sample(&byRound[i], calibration))}
			for _, loss := range each {
				losses[i] = append(losses[i], float32(loss))
			}
			return nil
		})
		if err != nil {
			return trial{}, err
		}
		t.Best = bestRound(t.Rounds)
		// Later rounds reach more nodes, so they get the benefit of the doubt.
		for best := t.Best; t.Best < len(losses) && lead(losses[best-1], losses[t.Best]) < 0.5; {
			t.Best++
		}
		last := j.lastRound(t) - 1
		t.Losses, t.Sample = losses[t.Best-1], j.sample(&byRound[last], t.Rounds[last].Calibration)
		return t, nil
	})
}

func bestRound(rounds []roundScore) int {
	best := 0
	for i, r := range rounds {
		if r.Loss < rounds[best].Loss {
			best = i
		}
	}
	return best + 1
}

// lastRound returns the round to stop after: the best, unless the user chose another.
func (j *judge) lastRound(t trial) int {
	if j.Rounds >= 0 && (j.Tolerance == 0 || j.Rounds < t.Best) {
		return min(max(j.Rounds, 1), len(t.Rounds))
	}
	return t.Best
}

// sample returns what a round predicts for the held-back nodes, if they have labels.
func (j *judge) sample(s *scored, c *model.Calibration) eval.Sample {
	sample, p := eval.Sample{Classes: len(j.shares), Truth: j.truth}, make([]float64, len(j.shares))
	for node := range j.truth {
		s.believe(p, c, node)
		for _, chance := range p {
			sample.P = append(sample.P, float32(chance))
		}
		sample.Weights = append(sample.Weights, float32(s.weights[node]))
	}
	return sample
}
