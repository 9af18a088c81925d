package analysis

import (
	"iter"
	"math"
	"slices"
)

// evolution follows the distribution of fields from round to round.
type evolution struct {
	channels     []channel
	shares, ends []float64
	even         float64 // the field at which both classes are as likely
	own          density
	// calibrated says that classes have the same degrees, so that a node's degree
	// tells nothing and its field is the true log-ratio of its atom's masses.
	calibrated bool
	fields     *fields
}

func (g Graph) evolve() *evolution {
	e := &evolution{shares: g.Model.Shares, even: logRatio(g.Model.Shares[0], g.Model.Shares[1])}
	e.channels, e.ends = g.channels()
	e.calibrated = !slices.ContainsFunc(e.channels, func(c channel) bool {
		return math.Abs(c.degree[0]-c.degree[1]) > mul(c.mean, 1e-6)
	})
	evidence := g.Evidence
	if len(evidence) == 0 {
		evidence = HardPriors(g.orNoEvidence(g.Model.Confusion))
	}
	for _, bin := range normalised(evidence) {
		e.own = append(e.own, atom{max(-Certain, min(Certain, bin.Field)), bin.Weight})
	}
	e.own = tidy(e.own)
	e.fields = newFields(e.own)
	return e
}

// hear plays one round. Senders of each class send message s with the chances
// sent[s], and over channel c it is worth values[c][s]. It returns the node error.
func (e *evolution) hear(sent [][2]float64, values [][]float64) float64 {
	arriving := make([]atom, 0, len(e.channels)*len(sent))
	for c, channel := range e.channels {
		for s, value := range values[c] {
			arriving = append(arriving, atom{value, channel.arriving(sent[s])})
		}
	}
	e.fields = newFields(tidy(compound(arriving).plus(e.own, Certain, maxBins)))
	return e.nodeError()
}

func (e *evolution) nodeError() float64 { return e.fields.wrong(e.fields.rank(e.even), e.shares) }

// worth returns, for each channel, the field that each message gives its receiver.
func (e *evolution) worth(sent [][2]float64) [][]float64 {
	values := make([][]float64, len(e.channels))
	for c, channel := range e.channels {
		values[c] = make([]float64, len(sent))
		for s := range sent {
			heard := channel.heard(sent[s])
			values[c][s] = logRatio(heard[1], heard[0])
		}
	}
	return values
}

// Beliefs returns the density evolution of belief propagation with two classes.
func (g Graph) Beliefs() iter.Seq[Errors] {
	return func(yield func(Errors) bool) {
		for e := g.evolve(); ; {
			f := e.fields
			sent, meant := make([][2]float64, len(f.at)), make([][2]float64, len(f.at))
			for i, field := range f.at {
				sent[i], meant[i] = f.between(i, i+1), [2]float64{logistic(-field), logistic(field)}
			}
			if e.calibrated {
				meant = sent // the same but for rounding, which would grow with the degree
			}
			edge := f.wrong(f.rank(e.even), e.ends)
			if !yield(Errors{Edge: edge, Node: e.hear(sent, e.worth(meant))}) {
				return
			}
		}
	}
}
