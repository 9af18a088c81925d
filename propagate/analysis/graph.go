package analysis

import (
	"slices"

	"kith.example/kith.git/propagate/model"
)

// Certain is the field of a checked label. No message is worth more.
const Certain = 32

// Graph is what the recursions need to know of a graph.
type Graph struct {
	Model *model.Model
	Links []Links
	// Evidence is the histogram of nodes' own fields, for two classes. If it is
	// empty, every node has a prior that errs as Model.Confusion says.
	Evidence []Evidence
}

// Links counts one type of link.
type Links struct {
	Type string  // as in model.Link
	Mean float64 // at a node, over all nodes
}

// Evidence is one bin of a histogram of nodes' own fields.
type Evidence struct {
	Field float64
	// Weight[a] is in proportion to the number of nodes of class a in the bin.
	// Each class is scaled to a sum of one, so counts and chances both serve.
	Weight [2]float64
}

// HardPriors returns the evidence of a classifier that names one of two classes.
func HardPriors(confusion model.Matrix) []Evidence {
	bins := make([]Evidence, 2)
	for named := range bins {
		weight := [2]float64{confusion[0][named], confusion[1][named]}
		bins[named] = Evidence{Field: logRatio(weight[1], weight[0]), Weight: weight}
	}
	return bins
}

// WithLabels returns the evidence once a share of all nodes has a checked label.
// Without priors the other nodes have no evidence.
func WithLabels(priors []Evidence, share float64) []Evidence {
	bins := normalised(priors)
	for i, bin := range bins {
		bins[i].Weight = [2]float64{mul(bin.Weight[0], 1-share), mul(bin.Weight[1], 1-share)}
	}
	return append(bins, Evidence{-Certain, [2]float64{share, 0}}, Evidence{Certain, [2]float64{0, share}})
}

// normalised scales each class to a sum of one. A class in no bin has no evidence.
func normalised(evidence []Evidence) []Evidence {
	bins := append(slices.Clone(evidence), Evidence{})
	for class := range 2 {
		total := 0.0
		for _, bin := range bins {
			total += bin.Weight[class]
		}
		if total == 0 {
			bins[len(evidence)].Weight[class], total = 1, 1
		}
		for i := range bins {
			bins[i].Weight[class] /= total
		}
	}
	return bins
}

// channel is one type of link as its receiver sees it.
type channel struct {
	matrix model.Matrix
	mean   float64   // links at a node
	degree []float64 // links at a node of each class
}

// channels returns one channel for each type of link, and each class's share of all edge ends.
func (g Graph) channels() (channels []channel, ends []float64) {
	shares := g.Model.Shares
	ends = make([]float64, len(shares))
	total := 0.0
	for _, links := range g.Links {
		total += links.Mean
	}
	for _, links := range g.Links {
		c := channel{matrix: g.orNoEvidence(g.Model.Matrix(links.Type)), mean: links.Mean, degree: make([]float64, len(shares))}
		for class, share := range g.Model.Ends(links.Type) {
			if shares[class] > 0 && total > 0 {
				c.degree[class] = min(mul(links.Mean, share/shares[class]), maxDegree)
				ends[class] += mul(share, links.Mean/total)
			}
		}
		channels = append(channels, c)
	}
	if total == 0 {
		return channels, shares
	}
	return channels, ends
}

// maxDegree bounds the work for a class so rare that the model gives it boundless degrees.
const maxDegree = 1e6

// orNoEvidence stands in for a missing matrix with one whose rows are all alike.
func (g Graph) orNoEvidence(m model.Matrix) model.Matrix {
	if m == nil {
		return slices.Repeat(model.Matrix{g.Model.Shares}, len(g.Model.Shares))
	}
	return m
}

// heard returns, for each class of receiver, the chance of a message that
// senders of the two classes send with the given chances.
func (c *channel) heard(sent [2]float64) [2]float64 {
	m := c.matrix
	return [2]float64{mul(m[0][0], sent[0]) + mul(m[0][1], sent[1]), mul(m[1][0], sent[0]) + mul(m[1][1], sent[1])}
}

// arriving returns the mean number of such messages at a node of each class.
func (c *channel) arriving(sent [2]float64) [2]float64 {
	heard := c.heard(sent)
	return [2]float64{mul(c.degree[0], heard[0]), mul(c.degree[1], heard[1])}
}
