package learn

import (
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/model"
)

// structure says how freely the matrices of a model are fitted.
type structure int

const (
	oneAffinity     structure = iota // one number serves all links
	typedByLabels                    // each type has its matrix, from pairs of labels
	typedByAllSigns                  // the same, from priors too
	// With few labels hardly any link joins two, so counts can have the wrong sign
	// or none. These two assume one, for the held-back labels to judge.
	assumedAlike
	assumedUnlike
)

// estimate returns the shares' model with matrices of some structure.
func (t *Task) estimate(p *pairs, shares []float64, s structure) *model.Model {
	g, k := t.Graph, len(shares)
	m := &model.Model{Classes: t.Evidence.Classes, Shares: shares}
	var confusion model.Matrix
	if propagate.Total(p.Favoured) > 0 {
		confusion = p.confusion()
	}
	if propagate.Total(t.Evidence.Hard) > 0 {
		m.Confusion = confusion
	}
	if s == typedByLabels {
		confusion = nil
	}
	where := func(keep func(i int) bool) linkCounts {
		var types []int
		for i := range g.Types {
			if keep(i) {
				types = append(types, i)
			}
		}
		return p.table(types, confusion)
	}
	all := where(func(int) bool { return true })
	affinity := all.affinity(shares)
	switch s {
	case assumedAlike:
		affinity = usualAffinity
	case assumedUnlike:
		affinity = usualAffinity * leastAffinity(shares)
	}
	guess := copying(affinity, shares)
	m.Links = []model.Link{{Type: model.AnyType, Matrix: guess}}
	if s != typedByLabels && s != typedByAllSigns {
		return m
	}

	// Each type leans on its direction and layer, and those on all links together.
	weight := float64(4 * k * k)
	start := make(model.Matrix, k)
	for a, row := range guess {
		start[a] = product([][]float64{{shares[a]}}, [][]float64{row})[0]
	}
	pooled := all.joint(start, weight)
	m.Links[0].Matrix = centred(pooled, shares)
	for i, kind := range g.Types {
		alike := func(j int) bool {
			return g.Types[j].Direction() == kind.Direction() && g.Types[j].Layer() == kind.Layer()
		}
		joint := where(alike).joint(pooled, weight)
		if sum(where(func(j int) bool { return j != i && alike(j) }).counts) > 0 {
			joint = where(func(j int) bool { return j == i }).joint(joint, 4*weight)
		}
		m.Links = append(m.Links, model.Link{Type: g.TypeName(kind), Matrix: centred(joint, shares)})
	}
	return m
}
